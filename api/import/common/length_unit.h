// The length units that model files declare.
#pragma once

typedef enum LengthUnit {
    UNIT_UNKNOWN,
    UNIT_MICROMETER,
    UNIT_MILLIMETER,
    UNIT_CENTIMETER,
    UNIT_DECIMETER,
    UNIT_METER,
    UNIT_KILOMETER,
    UNIT_INCH,
    UNIT_FOOT,
    UNIT_YARD,
    UNIT_MILE,
    UNIT_COUNT
} LengthUnit;

// Returns the unit's symbol, such as "mm" or "in"; NULL for UNIT_UNKNOWN.
const char *length_unit_get_symbol(LengthUnit unit);
// Returns the unit whose length is within 0.1% of `meters`, or UNIT_UNKNOWN.
LengthUnit length_unit_from_meters(double meters);
