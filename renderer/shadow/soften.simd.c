// A blur that varies from texel to texel, by a pyramid: each texel is sent to the levels that blur as much as
// it should be, and the levels are added up from the coarsest.
#include "renderer/shadow/soften.h"

#include "renderer/base/simd_math.h"

enum { MAX_LEVELS = 6, MARGIN = 8 };
// The blur, in its own texels, of what goes down to a level and back up.
constexpr float LEVEL_BLUR = 1.1f;

// With MARGIN zeros all around.
typedef struct Plane {
    int size;
    ptrdiff_t stride;
    float *corner;
} Plane;

static Plane plane_create(int size, Arena *arena) {
    ptrdiff_t stride = size + 3 * MARGIN;
    float *values = ARENA_ZEROED(arena, float, stride *(size + 2 * MARGIN));
    return (Plane){size, stride, values ? values + MARGIN * stride + MARGIN : NULL};
}

// Both by the filter 1 3 3 1, in each direction. `row` is room for one of the larger plane's rows and its
// margins.
static void halve(Plane from, Plane to, float *row) {
    for (int y = 0; y < to.size; y++) {
        const float *above = from.corner + (2 * y - 1) * from.stride;
        for (int x = -1; x <= from.size; x += LANES)
            vfloat_store(row + 1 + x, vfloat_load(above + x) + vfloat_load(above + 3 * from.stride + x) +
                                          3 * (vfloat_load(above + from.stride + x) +
                                               vfloat_load(above + 2 * from.stride + x)));
        for (ptrdiff_t x = 0; x < to.size; x++)
            to.corner[y * to.stride + x] =
                (row[2 * x] + row[2 * x + 3] + 3 * (row[2 * x + 1] + row[2 * x + 2])) * (1.0f / 64);
    }
}

static void add_doubled(Plane from, Plane to, float *row) {
    for (int y = 0; y < to.size; y++) {
        const float *near = from.corner + y / 2 * from.stride,
                    *far = near + (y % 2 ? from.stride : -from.stride);
        for (int x = -1; x <= from.size; x += LANES)
            vfloat_store(row + 1 + x, (3 * vfloat_load(near + x) + vfloat_load(far + x)) * (1.0f / 16));
        float *out = to.corner + y * to.stride;
        for (ptrdiff_t x = 0; x < from.size; x++) {
            out[2 * x] += 3 * row[x + 1] + row[x];
            out[2 * x + 1] += 3 * row[x + 1] + row[x + 2];
        }
    }
}

// By 1 2 1 in each direction, times `scale`.
static void smooth(Plane from, float scale, float *to, ptrdiff_t stride, float *row, float *smoothed) {
    for (int y = 0; y < from.size; y++) {
        const float *middle = from.corner + y * from.stride;
        for (int x = -1; x <= from.size; x += LANES)
            vfloat_store(row + 1 + x, vfloat_load(middle - from.stride + x) + 2 * vfloat_load(middle + x) +
                                          vfloat_load(middle + from.stride + x));
        for (int x = 0; x < from.size; x += LANES)
            vfloat_store(smoothed + x, vmin((vfloat_load(row + x) + 2 * vfloat_load(row + x + 1) +
                                             vfloat_load(row + x + 2)) *
                                                (1.0f / 16),
                                            splat(1)) *
                                           scale);
        memcpy(to + y * stride, smoothed, from.size * sizeof(float));
    }
}

// The share of each texel that goes to a level. `top` is the fractional level of the widest blur.
INLINE vfloat level_share(const Heights *heights, vfloat depth, int level, float top) {
    vfloat height = heights->height_at_0 + heights->height_per_depth * depth;
    float blur_per_height = heights->softness > 0 ? heights->softness : 0.5f;
    vfloat own = vclamp(vlog2(vmax(height * (blur_per_height / LEVEL_BLUR), splat(1))), 0,
                        heights->softness > 0 ? top : MAX_LEVELS);
    if (heights->softness > 0)
        return positive(1 - vabs(own - (float)level));
    // Each level stands for a ring of sky, and whatever is low enough blocks that ring.
    return saturate((float)level + 1 - own) * (CLAMP(top + 1 - level, 0, 1) / (top + 1));
}

static void share_out(const Heights *heights, int level, float top, Plane plane) {
    for (int y = 0; y < plane.size; y++)
        for (int x = 0; x < plane.size; x += LANES) {
            size_t at = (size_t)y * plane.size + x;
            vfloat depth = vfloat_load(heights->depth + at), solid = splat(0), share = solid;
            if (any(depth > 0))
                share = solid = keep(depth > 0, level_share(heights, depth, level, top));
            if (heights->veil && any(vfloat_load(heights->veil + at) < 1))
                share = lerp(level_share(heights, vfloat_load(heights->veil_depth + at), level, top), solid,
                             vfloat_load(heights->veil + at));
            vfloat_store(plane.corner + y * plane.stride + x, share);
        }
}

// The coarsest levels have tails that would be cut off at the map's edge.
static void fade_edges(float *darkness, int size) {
    int width = size / 12;
    for (int i = 0; i < width; i++) {
        float t = (float)MAX(i - 1, 0) / (float)(width - 1), fade = t * t * (3 - 2 * t);
        for (int j = 0; j < size; j++) {
            darkness[i * size + j] *= fade, darkness[(size - 1 - i) * size + j] *= fade;
            darkness[j * size + i] *= fade, darkness[j * size + size - 1 - i] *= fade;
        }
    }
}

float *KERNEL(heights_soften)(const Heights *heights, float strength, Arena *arena) {
    int size = heights->size;
    float top = vclamp(vlog2(splat(heights->widest_blur / LEVEL_BLUR)), 0, MAX_LEVELS - 1)[0];
    int levels = (int)ceilf(top) + 1;
    Plane sums[MAX_LEVELS], steps[MAX_LEVELS] = {};
    for (int level = 0; level < levels; level++)
        sums[level] = plane_create(size >> level, arena), steps[level] = plane_create(size >> level, arena);
    float *darkness = ARENA_ARRAY(arena, float, (size_t)size *size),
          *row = ARENA_ZEROED(arena, float, 2 * (size + 3 * MARGIN));
    if (!steps[0].corner || arena_failed(arena))
        return NULL;

    float *smoothed = row + size + (ptrdiff_t)3 * MARGIN;
    for (int level = levels - 1; level >= 0; level--) {
        share_out(heights, level, top, steps[0]);
        for (int step = 0; step < level; step++)
            halve(steps[step], steps[step + 1], row);
        if (level + 1 < levels)
            add_doubled(sums[level + 1], steps[level], row);
        if (level > 0)
            smooth(steps[level], 1, sums[level].corner, sums[level].stride, row, smoothed);
        else
            smooth(steps[0], strength, darkness, size, row, smoothed);
    }
    fade_edges(darkness, size);
    return darkness;
}
