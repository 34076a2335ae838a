#include "api/import/ply/colors.h"

// Returns the value that stands for full intensity.
static double infer_range(PlyType type, double max_value) {
    if (!ply_is_integer(type)) // floats may overshoot their range
        return max_value < 2 ? 1 : max_value < 2 * 256 ? UINT8_MAX : UINT16_MAX;
    if (max_value == 0)
        return type == PLY_U16 ? UINT16_MAX : UINT8_MAX;
    if (max_value <= 1)
        return 1;
    if (max_value <= UINT8_MAX || type == PLY_U8)
        return UINT8_MAX;
    if (max_value <= UINT16_MAX || type == PLY_U16)
        return UINT16_MAX;
    return type == PLY_I32 ? INT32_MAX : UINT32_MAX;
}

PlyColorPair ply_choose_color_scales(const PlyElement *element, PlyColorPair maxima) {
    PlyType type = element->types[ROLE_RED];
    // Bytes of 0 and 1 are a valid dark colour, whereas an alpha of 1 in 255 would hide the model.
    return (PlyColorPair){type == PLY_U8 ? 1 : UINT8_MAX / infer_range(type, maxima.rgb),
                          UINT8_MAX / infer_range(element->types[ROLE_ALPHA], maxima.alpha)};
}

static Color unpack_color(PlyType type, double value) {
    uint32_t bits = fabs(value) <= UINT32_MAX ? (int64_t)value : 0;
    if (type == PLY_F32 && bits != value) // ASCII, printed from the float that has these bits
        memcpy(&bits, &(float){value}, sizeof bits);
    return __builtin_bswap32(bits) >> 8 | COLOR_ALPHA;
}

Color ply_convert_color(const PlyElement *element, const double *values, PlyColorPair scales,
                        PlyColorPair *maxima) {
    constexpr double HARMONIC = 0.28209479177387814; // 1 / sqrt(4 pi)
    double red = values[ROLE_RED], green = values[ROLE_GREEN], blue = values[ROLE_BLUE];
    if (element->types[ROLE_RED] == PLY_NONE)
        return unpack_color(element->types[ROLE_PACKED_COLOR], values[ROLE_PACKED_COLOR]);
    if (element->has_harmonics)
        return color_pack(255 * (0.5 + HARMONIC * red), 255 * (0.5 + HARMONIC * green),
                          255 * (0.5 + HARMONIC * blue), 255);
    double max_channel = MAX(red, MAX(green, blue)), alpha = values[ROLE_ALPHA];
    if (max_channel > maxima->rgb)
        maxima->rgb = max_channel;
    if (alpha > maxima->alpha)
        maxima->alpha = alpha;
    return color_pack(red * scales.rgb, green * scales.rgb, blue * scales.rgb,
                      element->types[ROLE_ALPHA] == PLY_NONE ? 255 : alpha * scales.alpha);
}

const Color *ply_filter_colors(Color *colors, size_t count) {
    if (!colors || !has_significant_colors(colors, count))
        return NULL;
    for (size_t i = 0; i < count; i++)
        if (colors[i] & COLOR_ALPHA)
            return colors;
    for (size_t i = 0; i < count; i++)
        colors[i] |= COLOR_ALPHA;
    return colors;
}
