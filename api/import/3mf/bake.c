// Along an axis on which all layers tile alike, one tile is baked and the result tiles too. Otherwise the
// baked texture covers the range of coordinates in use, and each layer applies its own tile style.
#include "api/import/3mf/bake.h"

#include "api/import/3mf/part_name.h"
#include "api/import/image/images.h"

constexpr size_t ROWS_PER_TASK = 16;
constexpr int UPSAMPLED_SIDE = 256;
constexpr int MAX_UPSAMPLING = 15;
constexpr int MIN_FILTERED_MAGNIFICATION = 3;
constexpr int MAX_EXTENDED_SIDE = 4096;
// In tiles. Around layers that do not repeat; wide enough to keep its colour in the coarse mip levels.
constexpr double MARGIN = 0.5;

// Where one row or column of the target samples one layer.
typedef struct Tap {
    int texels[2];
    float weight;    // of texels[1]
    bool is_outside; // the tile style "none" makes it transparent
} Tap;

// The target covers the texture coordinates from `begin` to `end` with `size` texels.
typedef struct BakeAxis {
    double begin, end;
    int size;
    Wrap wrap;
    Tap *taps[MAX_LAYERS]; // `size` each; NULL for a layer without an image
} BakeAxis;

typedef struct Baker {
    const LayerStack *stack;
    Texture sources[MAX_LAYERS];
    BakeAxis axes[2];
    const Mipmap *target;
    ColorTable table;
} Baker;

const NamedFile *bake_find_image(const Import *import, const Resource *texture) {
    const char *from = texture->document->file->name;
    const NamedFile *file = threemf_find_part(import, from, texture->path);
    return file ? file : texture_file_find(import, from, texture->path);
}

Wrap bake_get_wrap(TileStyle style) {
    return style == TILE_WRAP ? WRAP_REPEAT : style == TILE_MIRROR ? WRAP_MIRROR : WRAP_CLAMP;
}

void bake_warn_simplified(const Import *import) {
    warnings_add(import->warnings, "simplified-layers",
                 "some layers of the 3MF's multiproperties are left out or simplified");
}

// Returns 0 for a layer without an image.
static int get_source_size(const Baker *baker, size_t layer, int axis) {
    const Mipmap *source = &baker->sources[layer].data;
    return source->level_count == 0 ? 0 : axis == 0 ? source->levels[0].width : source->levels[0].height;
}

// The bottom layer has no alpha, so there "none" is "clamp".
static TileStyle get_tile_style(const Baker *baker, size_t layer, int axis) {
    const Resource *texture = baker->stack->layers[layer].texture;
    TileStyle style = texture ? texture->tile_styles[axis] : TILE_CLAMP;
    return layer == 0 && style == TILE_NONE ? TILE_CLAMP : style;
}

// Returns the texels per tile. Upsampling is by an odd factor, which keeps the colour at each texel's centre.
static int choose_resolution(const Baker *baker, int axis) {
    int resolution = 1, max_side = 1;
    for (size_t i = 0; i < baker->stack->count; i++) {
        resolution = MAX(resolution, get_source_size(baker, i, axis));
        max_side = MAX(max_side, MAX(get_source_size(baker, i, 0), get_source_size(baker, i, 1)));
    }
    return max_side > MAX_UPSAMPLED_SIDE
               ? resolution
               : resolution * MIN(MAX_UPSAMPLING, (UPSAMPLED_SIDE / resolution - 1) | 1);
}

static BakeAxis plan_axis(const Import *import, const Baker *baker, const TextureBake *bake, int axis) {
    unsigned style_mask = 0;
    for (size_t i = 0; i < baker->stack->count; i++)
        style_mask |= get_source_size(baker, i, axis) ? 1u << get_tile_style(baker, i, axis) : 0;
    int resolution = choose_resolution(baker, axis);
    if (__builtin_popcount(style_mask) == 1 && style_mask != 1u << TILE_NONE)
        return (BakeAxis){.end = 1, .size = resolution, .wrap = bake_get_wrap(__builtin_ctz(style_mask))};
    double margin = style_mask & (1u << TILE_WRAP | 1u << TILE_MIRROR) ? INFINITY : MARGIN;
    double first_texel = floor(fmax(bake->uv_min[axis], -margin) * resolution);
    double end_texel = ceil(fmin(bake->uv_max[axis], 1 + margin) * resolution);
    int max_size = MAX(resolution, MAX_EXTENDED_SIDE);
    if (end_texel - first_texel > 2.0 * max_size)
        bake_warn_simplified(import);
    return (BakeAxis){.begin = first_texel / resolution,
                      .end = end_texel / resolution,
                      .size = fmin(end_texel - first_texel, max_size),
                      .wrap = WRAP_CLAMP};
}

static int wrap_texel(double texel, int size, TileStyle style) {
    double period = style == TILE_MIRROR ? 2.0 * size : size;
    if (style == TILE_WRAP || style == TILE_MIRROR)
        texel -= floor(texel / period) * period;
    return fmin(fmax(style == TILE_MIRROR && texel >= size ? period - 1 - texel : texel, 0), size - 1);
}

static Tap *make_taps(const Baker *baker, size_t layer, int axis, Arena *arena) {
    const BakeAxis *range = &baker->axes[axis];
    const Resource *texture = baker->stack->layers[layer].texture;
    int size = get_source_size(baker, layer, axis);
    Tap *taps = size ? ARENA_ARRAY(arena, Tap, range->size) : NULL;
    double step = (range->end - range->begin) / range->size;
    for (int i = 0; taps && i < range->size; i++) {
        TileStyle style = get_tile_style(baker, layer, axis);
        bool is_filtered =
            texture && !texture->is_nearest_filtered && step * size * MIN_FILTERED_MAGNIFICATION < 1.01;
        double coordinate = range->begin + (i + 0.5) * step;
        double position = coordinate * size - (is_filtered ? 0.5 : 0), texel = floor(position);
        taps[i] = (Tap){{wrap_texel(texel, size, style), wrap_texel(texel + 1, size, style)},
                        is_filtered ? position - texel : 0,
                        style == TILE_NONE && (coordinate < 0 || coordinate > 1)};
    }
    return taps;
}

static Color interpolate_colors(Color from, Color to, float weight) {
    if (weight == 0 || from == to)
        return from;
    Color result = 0;
    for (int shift = 0; shift < 32; shift += 8)
        result |= color_byte((from >> shift & 0xFF) * (1 - weight) + (to >> shift & 0xFF) * weight) << shift;
    return result;
}

static Color sample_row(const Mipmap *source, int row, const Tap *column) {
    const Color *texels = mipmap_row(source, 0, row);
    return interpolate_colors(texels[column->texels[0]], texels[column->texels[1]], column->weight);
}

// A layer whose image is missing returns the identity of its blend method.
static Color sample_layer(const Baker *baker, size_t index, size_t x, size_t y) {
    const Layer *layer = &baker->stack->layers[index];
    if (!baker->axes[0].taps[index])
        return !layer->texture ? layer->color : layer->multiplies ? COLOR_WHITE : COLOR_WHITE & ~COLOR_ALPHA;
    const Tap *column = &baker->axes[0].taps[index][x], *row = &baker->axes[1].taps[index][y];
    const Mipmap *source = &baker->sources[index].data;
    Color color = sample_row(source, row->texels[0], column);
    if (row->weight > 0)
        color = interpolate_colors(color, sample_row(source, row->texels[1], column), row->weight);
    return column->is_outside || row->is_outside ? color & ~COLOR_ALPHA : color;
}

static void bake_rows(void *context, Span rows) {
    const Baker *baker = context;
    Color colors[MAX_LAYERS] = {}, result = 0;
    for (size_t y = rows.begin; y < rows.end; y++)
        for (size_t x = 0; x < (size_t)baker->axes[0].size; x++) {
            bool has_changed = x == 0;
            for (size_t i = 0; i < baker->stack->count; i++) {
                Color color = sample_layer(baker, i, x, y);
                has_changed |= color != colors[i], colors[i] = color;
            }
            if (has_changed)
                result = layers_blend(baker->stack, colors, &baker->table);
            mipmap_row(baker->target, 0, y)[x] = result;
        }
}

// Leaves `*decoded` zeroed, with a warning, if the image is missing or unreadable.
static bool decode_layer(const Import *import, const Resource *texture, Arena *arena, Texture *decoded) {
    const NamedFile *file = bake_find_image(import, texture);
    TaskContext work = context_with_arena(import->work, arena);
    Problem problem = {};
    if (!file || image_decode_texture(file->bytes, TEXTURE_DATA, import->limits, &work, decoded, &problem))
        return true;
    *decoded = (Texture){};
    warnings_add(import->warnings, "unreadable-texture", "%.80s: %.140s; it is left out", texture->path,
                 problem.detail);
    return problem.kind != PROBLEM_INTERRUPTED;
}

bool bake_texture(const Import *import, const TextureBake *bake) {
    SCOPED_ARENA sources = arena_create_beside(import->scratch);
    Baker baker = {.stack = &bake->stack};
    for (size_t i = 0; i < bake->stack.count; i++) {
        const Resource *texture = bake->stack.layers[i].texture;
        if (!sources || (texture && !decode_layer(import, texture, sources, &baker.sources[i])))
            return problem_interrupted(import->problem);
    }
    for (int axis = 0; axis < 2; axis++) {
        BakeAxis *range = &baker.axes[axis];
        *range = plan_axis(import, &baker, bake, axis);
        for (size_t i = 0; i < bake->stack.count; i++)
            range->taps[i] = make_taps(&baker, i, axis, sources);
        bake->map->transform[axis][axis] = 1 / (range->end - range->begin);
        bake->map->transform[axis][2] = (0 - range->begin) / (range->end - range->begin);
    }
    bake->map->wrap_u = baker.axes[0].wrap, bake->map->wrap_v = baker.axes[1].wrap;
    color_table_fill(&baker.table);
    Texture *texture = ARENA_ARRAY(import->work->arena, Texture, 1);
    bake->map->texture = texture;
    baker.target =
        texture ? texture_begin(texture, baker.axes[0].size, baker.axes[1].size, import->work->arena) : NULL;
    return (baker.target && !arena_failed(sources) &&
            import_spans(import, baker.axes[1].size, ROWS_PER_TASK, bake_rows, &baker) &&
            texture_finish(texture, TEXTURE_COLOR, false, import->work)) ||
           problem_interrupted(import->problem);
}
