#include "api/import/ply/values.h"

double ply_decode_extended_type(const char *bytes, PlyType type, bool is_big_endian) {
    uint64_t bits = ply_load_bits(bytes, ply_get_type_size(type), is_big_endian);
    if (type != PLY_F16)
        return type == PLY_I64 ? (double)(int64_t)bits : (double)bits;
    int exponent = bits >> 10 & 31, mantissa = bits & 1023;
    double magnitude = exponent == 31  ? NAN
                       : exponent == 0 ? ldexp(mantissa, -24)
                                       : ldexp(1024 + mantissa, exponent - 25);
    return bits >> 15 ? -magnitude : magnitude;
}
