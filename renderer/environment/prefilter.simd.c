#include "renderer/environment/prefilter.h"

#include "renderer/texture/texel.h"

typedef struct Direction {
    vfloat x, y, z;
} Direction;

// Of texel (i, j) in a level `size` wide; not of unit length. Past an edge it goes on over the fold.
INLINE Direction texel_direction(vfloat i, vfloat j, float size) {
    vfloat s = (2 * i - (size - 1)) / (size - 1), t = (2 * j - (size - 1)) / (size - 1);
    vfloat y = 1 - vabs(s) - vabs(t);
    return (Direction){pick(y < 0, vflip(1 - vabs(t), s), s), y, pick(y < 0, vflip(1 - vabs(s), t), t)};
}

INLINE Direction unit(Direction d) {
    vfloat scale = 1 / vsqrt(d.x * d.x + d.y * d.y + d.z * d.z);
    return (Direction){d.x * scale, d.y * scale, d.z * scale};
}

// The mirror image

// atan2(y, x) / pi, to 4e-6 (Abramowitz and Stegun, 4.4.47).
INLINE vfloat half_turns(vfloat y, vfloat x) {
    vfloat ratio = vmin(vabs(x), vabs(y)) / vmax(vmax(vabs(x), vabs(y)), splat(1e-30f)), q = ratio * ratio;
    vfloat angle = ratio * (float)M_1_PI *
                   (0.9998660f + q * (-0.3302995f + q * (0.1801410f + q * (-0.0851330f + q * 0.0208351f))));
    angle = pick(vabs(y) > vabs(x), 0.5f - angle, angle);
    return vflip(pick(x < 0, 1 - angle, angle), y);
}

// Four floats from each pixel on, blended between two columns.
INLINE vquad blend_columns(const float *pixels, vint left, vint right, vfloat t) {
    uint32_t index[2][LANES];
    vint_store(index[0], left), vint_store(index[1], right);
    vquad a = gather_quads(pixels, 3, index[0], 1), b = gather_quads(pixels, 3, index[1], 1);
    return (vquad){lerp(a.x, b.x, t), lerp(a.y, b.y, t), lerp(a.z, b.z, t), lerp(a.w, b.w, t)};
}

INLINE vquad sample_panorama(const HdrImage *panorama, Direction d) {
    int width = panorama->width;
    float height = panorama->height;
    vfloat x = (half_turns(d.z, d.x) + 1) * (0.5f * width) + 0.5f;
    vfloat y = vclamp(half_turns(vsqrt(d.x * d.x + d.z * d.z), d.y) * height - 0.5f, 0, height - 1);
    vint right = to_int(x), top = to_int(vmin(y, splat(height - 2)));
    vfloat across = x - to_float(right), down = y - to_float(top);
    vint left = top * width + right - 1 + (width & (right == 0));
    right += top * width - (width & (right == width));
    // The lower row is read from one float earlier, so that no read passes the image's end.
    vquad upper = blend_columns(panorama->pixels, left, right, across);
    vquad lower = blend_columns(panorama->pixels + 3 * width - 1, left, right, across);
    return (vquad){
        .x = lerp(upper.x, lower.y, down), lerp(upper.y, lower.z, down), lerp(upper.z, lower.w, down)};
}

// The mean of `samples` by `samples` directions across each texel.
INLINE vquad mirror_texels(const HdrImage *panorama, int x, int y, int size, int samples) {
    float step = 1.0f / samples, first = (step - 1) / 2, weight = step * step;
    vquad sum = {};
    for (int j = 0; j < samples; j++)
        for (int i = 0; i < samples; i++) {
            vfloat column = to_float(x + lane_numbers()) + (first + i * step);
            vfloat row = splat(y + (first + j * step));
            vquad value = sample_panorama(panorama, texel_direction(column, row, size));
            sum.x += value.x * weight, sum.y += value.y * weight, sum.z += value.z * weight;
        }
    return sum;
}

void KERNEL(prefilter_mirror)(const HdrImage *panorama, const Mipmap *radiance, Span rows) {
    int size = radiance->levels[0].width;
    int samples = MAX(lrintf(0.8f * MAX(panorama->width, 2 * panorama->height) / size), 1);
    // Down the band first: a row of texels crosses many rows of the panorama.
    for (int x = 0; x < size; x += LANES)
        for (size_t y = rows.begin; y < rows.end; y++) {
            vint texels = texel_pack(TEXEL_RGB9E5, mirror_texels(panorama, x, y, size, samples));
            texels_store(mipmap_row(radiance, 0, y) + x, texels, size - x);
        }
}

// The lobes. A block of texels takes from the tree the largest patches over which its lobes are nearly flat:
// small ones nearby and large ones far away. Nothing is sampled at random, so there is no noise.

enum { BLOCK_VECTORS = PREFILTER_BLOCK * PREFILTER_BLOCK / LANES, PENDING_PATCHES = 256 };

typedef struct Block {
    Direction normals[BLOCK_VECTORS];
    vquad sums[BLOCK_VECTORS]; // weighted power, and weighted solid angle
    float alpha_squared;
    float lobe_squared; // the width of the lobe's peak, in radians
    float strictness;
    float centre[3], radius;
    int pending_count;
    const Patch *pending[PENDING_PATCHES];
} Block;

// The weight of a light is D(h) n.l, where (n.h)^2 = (1 + n.l) / 2. Its constant factors cancel in the end.
static void add_pending(Block *block) {
    float slope = (1 - block->alpha_squared) / 2, start = block->alpha_squared + slope;
    for (int v = 0; v < BLOCK_VECTORS; v++) {
        Direction n = block->normals[v];
        vquad sum = block->sums[v];
        for (int i = 0; i < block->pending_count; i++) {
            const Patch *patch = block->pending[i];
            vfloat cosine = n.x * patch->direction[0] + n.y * patch->direction[1] + n.z * patch->direction[2];
            vfloat root = start - slope * cosine, weight = vmax(cosine, splat(0)) / (root * root);
            sum.x += weight * patch->power.r, sum.y += weight * patch->power.g;
            sum.z += weight * patch->power.b, sum.w += weight * patch->solid_angle;
        }
        block->sums[v] = sum;
    }
    block->pending_count = 0;
}

static void take_patches(Block *block, const Patch *root) {
    for (const Patch *patch = root; patch <= root + root->descendants; patch++) {
        const float *a = patch->direction, *b = block->centre;
        float cosine = a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
        float gap = sqrtf(fabsf(2 - 2 * cosine)) - block->radius, reach = patch->size * block->strictness;
        gap = MAX(gap, 0);
        if (cosine > -block->radius - 1.5f * patch->size) { // above some texel's horizon
            if (patch->descendants > 0 && reach * reach > gap * gap + block->lobe_squared)
                continue;
            block->pending[block->pending_count++] = patch;
            if (block->pending_count == PENDING_PATCHES)
                add_pending(block);
        }
        patch += patch->descendants;
    }
}

static void place_block(Block *block, int left, int top, int size) {
    float middle = (PREFILTER_BLOCK - 1) / 2.0f;
    Direction centre = unit(texel_direction(splat(left + middle), splat(top + middle), size));
    vfloat least_cosine = splat(1);
    for (int v = 0; v < BLOCK_VECTORS; v++) {
        int x = left + v * LANES % PREFILTER_BLOCK, y = top + v * LANES / PREFILTER_BLOCK;
        Direction n = unit(texel_direction(to_float(x + lane_numbers()), splat(y), size));
        least_cosine = vmin(least_cosine, n.x * centre.x + n.y * centre.y + n.z * centre.z);
        block->normals[v] = n, block->sums[v] = (vquad){0};
    }
    vec3_store(block->centre, (Vec3){centre.x[0], centre.y[0], centre.z[0]});
    block->radius = sqrtf(2 - 2 * lanes_min(least_cosine));
}

static void store_block(const Block *block, const Mipmap *radiance, int level, int left, int top) {
    int size = radiance->levels[level].width;
    for (int v = 0; v < BLOCK_VECTORS; v++) {
        int x = left + v * LANES % PREFILTER_BLOCK, y = top + v * LANES / PREFILTER_BLOCK;
        vquad sum = block->sums[v], mean = {.x = sum.x / sum.w, sum.y / sum.w, sum.z / sum.w};
        if (y < size)
            texels_store(mipmap_row(radiance, level, y) + x, texel_pack(TEXEL_RGB9E5, mean), size - x);
    }
}

void KERNEL(prefilter_lobe)(const LightTree *tree, const Mipmap *radiance, int level, float strictness,
                            int top) {
    float roughness = level / (ENVIRONMENT_LEVELS - 1.0f), alpha = roughness * roughness;
    float lobe = MIN(2 * alpha, 0.4f); // the horizon cuts off a wider one
    Block block = {.alpha_squared = alpha * alpha, .lobe_squared = lobe * lobe, .strictness = strictness};
    int size = radiance->levels[level].width;
    for (int left = 0; left < size; left += PREFILTER_BLOCK) {
        place_block(&block, left, top, size);
        for (int i = 0; i < LIGHT_TREE_ROOTS; i++)
            take_patches(&block, tree->roots[i]);
        add_pending(&block);
        store_block(&block, radiance, level, left, top);
    }
}
