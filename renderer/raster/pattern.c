#include "renderer/raster/pattern.h"

#include "renderer/base/vec.h"

SamplePattern sample_pattern(const SamplePoint *points, int count) {
    SamplePattern pattern = {.count = count, .least = points[0], .greatest = points[0]};
    for (int i = 0; i < count; i++) {
        SamplePoint p = pattern.points[i] = points[i];
        pattern.least = (SamplePoint){MIN(pattern.least.x, p.x), MIN(pattern.least.y, p.y)};
        pattern.greatest = (SamplePoint){MAX(pattern.greatest.x, p.x), MAX(pattern.greatest.y, p.y)};
        pattern.centre_x += p.x / (256.0f * count), pattern.centre_y += p.y / (256.0f * count);
    }
    return pattern;
}

const SamplePoint *standard_samples(int count) {
    static const SamplePoint one[] = {{128, 128}}, two[] = {{64, 64}, {192, 192}};
    static const SamplePoint four[] = {{160, 32}, {32, 96}, {224, 160}, {96, 224}};
    static const SamplePoint eight[] = {{80, 48},  {208, 144}, {48, 208},  {144, 80},
                                        {16, 112}, {176, 240}, {112, 176}, {240, 16}};
    return count == 1 ? one : count == 2 ? two : count == 4 ? four : eight;
}
