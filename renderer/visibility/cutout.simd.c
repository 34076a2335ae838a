// A cut-out has the shape that its full-size image gives it, and each sample is tested against that as it
// would be against triangles. A test of filtered alpha would leave steps, and lose whatever is thin with
// distance. So the filtered alpha only tells which pixels have no edge in them, which is most.
#include "renderer/shade/fragments.h"
#include "renderer/visibility/opaque.h"

#include <float.h>

// Half a step of a byte.
constexpr float ALPHA_ROUNDING = 0.5f / 255;

// Samples whose pixels may hold an edge.
typedef struct Doubts {
    uint32_t count;
    int32_t primitive[BATCH_SIZE * MAX_SAMPLES + LANES];
    float x[BATCH_SIZE * MAX_SAMPLES + LANES], y[BATCH_SIZE * MAX_SAMPLES + LANES];
    int32_t *where[BATCH_SIZE * MAX_SAMPLES], bit[BATCH_SIZE * MAX_SAMPLES];
} Doubts;

static bool filters_whole_pixels(const TextureMap *map) {
    return !map->texture ||
           (map->filter != FILTER_NEAREST && map->filter != FILTER_BILINEAR && !map->nearest_magnification);
}

static void doubt(Doubts *doubts, const Tile *tile, int32_t *where, int32_t primitive) {
    const View *view = tile->pass->view;
    int pixel = fragment_pixel(*where), column = tile->x + pixel % TILE_SIZE,
        row = tile->y + pixel / TILE_SIZE;
    for (unsigned covered = fragment_samples(*where); covered;) {
        int sample = take_bit(&covered);
        SamplePoint point = tile->pattern.points[sample];
        Vec3 sight =
            view_point(view, column + point.x / (double)SUBPIXELS, row + point.y / (double)SUBPIXELS);
        uint32_t n = doubts->count++;
        doubts->primitive[n] = primitive, doubts->x[n] = (float)sight.x, doubts->y[n] = (float)sight.y;
        doubts->where[n] = where, doubts->bit[n] = TILE_PIXELS << sample;
    }
}

static void settle(Doubts *doubts, Batch *batch) {
    for (uint32_t n = doubts->count; n % LANES; n++)
        doubts->primitive[n] = doubts->primitive[0], doubts->x[n] = doubts->x[0], doubts->y[n] = doubts->y[0];
    batch->footprint = 0;
    for (uint32_t first = 0; first < doubts->count; first += BATCH_SIZE) {
        uint32_t count = MIN(doubts->count - first, BATCH_SIZE);
        batch->count = chunk_count(count, LANES);
        memcpy(batch->primitive, doubts->primitive + first, batch->count * sizeof(vint));
        memcpy(batch->x, doubts->x + first, batch->count * sizeof(vfloat));
        memcpy(batch->y, doubts->y + first, batch->count * sizeof(vfloat));
        vfloat there[BATCH_VECTORS];
        batch_interpolate(batch);
        batch_read_blocking(batch, false, there);
        for (uint32_t n = 0; n < count; n++)
            *doubts->where[first + n] &= there[n / LANES][n % LANES] > 0 ? -1 : ~doubts->bit[first + n];
    }
}

// A blended material is cut only where its opacity is 0.
static void cut_by_mask(Batch *batch, const Tile *tile, int32_t *where, uint32_t count) {
    const Material *material = batch->material;
    bool filtered = filters_whole_pixels(&material->maps[MAP_COLOR]) &&
                    filters_whole_pixels(&material->maps[MAP_OPACITY]);
    float whole = material->opacity * (1 - ALPHA_ROUNDING);
    float cutoff = material->alpha_mode == ALPHA_MASK ? material->alpha_cutoff : FLT_MIN;
    Doubts doubts;
    doubts.count = 0;
    for (uint32_t n = 0; n < count; n++) {
        float opacity = batch->surfaces[n / LANES].opacity[n % LANES];
        if (!filtered || (opacity > 0 && opacity < whole))
            doubt(&doubts, tile, &where[n], batch->primitive[n / LANES][n % LANES]);
        else if (opacity < cutoff)
            where[n] = fragment_pixel(where[n]);
    }
    settle(&doubts, batch);
}

// Bayer's 8 by 8 matrix, from 0 to 1: the bits of x ^ y and of y, interleaved and reversed.
INLINE float dither(int pixel) {
    int y = pixel / TILE_SIZE, mixed = pixel ^ y, rank = 0;
    UNROLLED for (int bit = 0; bit < 3; bit++) rank = rank << 2 | (mixed >> bit & 1) << 1 | (y >> bit & 1);
    return (rank + 0.5f) / 64;
}

// For screen-door and alpha-to-coverage transparency.
static void cut_by_dither(const Batch *batch, const Tile *tile, int32_t *where, uint32_t count) {
    CoverageSteps steps = tile->coverage;
    int repeats = 0xff / ((1 << steps.here) - 1); // sample s takes step s % here
    for (uint32_t n = 0; n < count; n++) {
        float opacity = batch->surfaces[n / LANES].opacity[n % LANES];
        int taken = (int)(opacity * steps.total + dither(fragment_pixel(where[n]))) - steps.before;
        where[n] &= ((1 << CLAMP(taken, 0, steps.here)) - 1) * repeats * TILE_PIXELS + TILE_PIXELS - 1;
    }
}

static Needs needs_for_cutting(const Instance *instance, const void *) { return needs_of_opacity(instance); }

static bool cut(Batch *batch, Tile *tile, Span fragments, const void *) {
    int32_t *where = tile->fragments.where + fragments.begin;
    batch_read_color(batch);
    if (batch->material->alpha_mode == ALPHA_MASK || tile->coverage.total == 0)
        cut_by_mask(batch, tile, where, fragments.end - fragments.begin);
    else
        cut_by_dither(batch, tile, where, fragments.end - fragments.begin);
    return true;
}

bool fragments_cut_out(Tile *tile) {
    return fragments_run_shader(tile, &(Shader){needs_for_cutting, cut, NULL});
}
