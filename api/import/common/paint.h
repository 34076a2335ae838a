// Colours and materials as the formats other than glTF have them.
#pragma once

#include "api/import/common/reader.h"

// sRGB bytes with red lowest, and alpha highest.
typedef uint32_t Color;

static const Color COLOR_WHITE = 0xFFFFFFFF, COLOR_ALPHA = 0xFF000000;
// For what has no colour: a cool grey that is light enough to show form, and stands out from a white page.
static const Color COLOR_NEUTRAL = 0xFFC9BFB6;

// From 0 to 255, whatever `value` is.
static inline Color color_byte(double value) { return value > 0 ? (Color)(MIN(value, 255) + 0.5) : 0; }

static inline Color color_pack(double red, double green, double blue, double alpha) {
    return color_byte(red) | color_byte(green) << 8 | color_byte(blue) << 16 | color_byte(alpha) << 24;
}

// Whether a colour written in decimals runs to 255, not to 1. One such shows that all in its file do.
static inline bool is_byte_color(double red, double green, double blue) {
    return red >= 2 || green >= 2 || blue >= 2;
}

// The linear value of each sRGB byte.
typedef struct ColorTable {
    float linear[256];
} ColorTable;

void color_table_fill(ColorTable *table);

static inline void color_unpack(const ColorTable *table, Color color, float *rgba) {
    for (int channel = 0; channel < 3; channel++)
        rgba[channel] = table->linear[color >> 8 * channel & 0xFF];
    rgba[3] = (color >> 24) / 255.0f;
}

// False if all are white, or all black: exporters write those for a model without colours.
bool has_significant_colors(const Color *colors, size_t count);

// A double-sided, fairly rough, opaque material in the work's arena; NULL if memory was refused.
[[nodiscard]] Material *material_painted(const Import *import, Color color);

// Returns whether `material` has COLOR_NEUTRAL, which the readers use where a file specifies no colour.
bool material_has_neutral_color(const Material *material);

// After texture_set_decode: false if `texture` is NULL or its image could not be decoded.
static inline bool texture_is_decoded(const Texture *texture) {
    return texture && (texture->color.level_count > 0 || texture->data.level_count > 0);
}

// The file that the file `from` names as a texture. If the upload lacks it, a warning says so.
[[nodiscard]] const NamedFile *texture_file_find(const Import *import, const char *from,
                                                 const char *reference);
