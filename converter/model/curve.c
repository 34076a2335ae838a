#include "converter/model/curve.h"

double curve_evaluate(const Curve *curve, double time) {
    size_t key = 0, end = curve->key_count;
    while (end - key > 1) {
        size_t middle = key + (end - key) / 2;
        *(curve->times[middle] <= time ? &key : &end) = middle;
    }
    CurveSegment segment = curve->segments ? curve->segments[key] : (CurveSegment){};
    double from = curve->values[key * curve->stride];
    if (key + 1 == curve->key_count || time <= curve->times[key] ||
        segment.interpolation == INTERPOLATION_STEP)
        return from;
    double change = curve->values[(key + 1) * curve->stride] - from;
    double duration = curve->times[key + 1] - curve->times[key], t = (time - curve->times[key]) / duration;
    if (segment.interpolation == INTERPOLATION_LINEAR)
        return from + t * change;
    return from + t * t * (3 - 2 * t) * change +
           duration * t * (1 - t) * ((1 - t) * segment.start_slope - t * segment.end_slope);
}

bool curve_is_constant(const Curve *curve, double value) {
    for (size_t key = 0; key < curve->key_count; key++)
        if (curve->values[key * curve->stride] != value)
            return false;
    return true;
}
