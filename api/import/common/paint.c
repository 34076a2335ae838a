#include "api/import/common/paint.h"

void color_table_fill(ColorTable *table) {
    for (int i = 0; i < 256; i++)
        table->linear[i] = srgb_decode(i / 255.0);
}

bool has_significant_colors(const Color *colors, size_t count) {
    Color any = 0, all = COLOR_WHITE;
    for (size_t i = 0; i < count && (any == 0 || all == COLOR_WHITE); i++)
        any |= colors[i] & ~COLOR_ALPHA, all &= colors[i] | COLOR_ALPHA;
    return any != 0 && all != COLOR_WHITE;
}

static Rgb decode_color(Color color) {
    return (Rgb){srgb_decode((color & 0xFF) / 255.0), srgb_decode((color >> 8 & 0xFF) / 255.0),
                 srgb_decode((color >> 16 & 0xFF) / 255.0)};
}

bool material_has_neutral_color(const Material *material) {
    Rgb neutral = decode_color(COLOR_NEUTRAL);
    return material->color.r == neutral.r && material->color.g == neutral.g && material->color.b == neutral.b;
}

Material *material_painted(const Import *import, Color color) {
    Material material = material_default();
    material.double_sided = true;
    material.roughness = 0.6f;
    material.color = decode_color(color);
    return arena_copy(import->work->arena, &material, 1, sizeof material);
}

const NamedFile *texture_file_find(const Import *import, const char *from, const char *reference) {
    const NamedFile *file = files_find(import->files, from, reference);
    if (!file)
        warnings_add(import->warnings, "missing-texture", "%.160s is missing; its material is drawn plain",
                     reference);
    return file;
}
