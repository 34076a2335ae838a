#include "api/import/common/length_unit.h"

#include <math.h>

static const struct {
    const char *symbol;
    double meters;
} UNITS[UNIT_COUNT] = {
    [UNIT_MICROMETER] = {"um", 1e-6}, [UNIT_MILLIMETER] = {"mm", 1e-3}, [UNIT_CENTIMETER] = {"cm", 1e-2},
    [UNIT_DECIMETER] = {"dm", 0.1},   [UNIT_METER] = {"m", 1},          [UNIT_KILOMETER] = {"km", 1e3},
    [UNIT_INCH] = {"in", 0.0254},     [UNIT_FOOT] = {"ft", 0.3048},     [UNIT_YARD] = {"yd", 0.9144},
    [UNIT_MILE] = {"mi", 1609.344},
};

const char *length_unit_get_symbol(LengthUnit unit) { return UNITS[unit].symbol; }

LengthUnit length_unit_from_meters(double meters) {
    for (LengthUnit unit = UNIT_UNKNOWN + 1; unit < UNIT_COUNT; unit++)
        if (fabs(meters / UNITS[unit].meters - 1) < 1e-3)
            return unit;
    return UNIT_UNKNOWN;
}
