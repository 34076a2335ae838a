#include "renderer/environment/light_tree.h"

// In radians: a little over half the width of the narrowest lobe's peak.
constexpr double LEAF_SIDE = 0.014;
// Far above the sun, and low enough that no sum overflows.
constexpr float RADIANCE_MAX = 1e15f;

// While a patch is summed, its direction is not yet of unit length.
static inline void patch_add(Patch *sum, const Patch *part) {
    // The second term places a black patch.
    float weight = part->power.r + part->power.g + part->power.b + 1e-9f * part->solid_angle;
    sum->direction[0] += weight * part->direction[0];
    sum->direction[1] += weight * part->direction[1];
    sum->direction[2] += weight * part->direction[2];
    sum->power = rgb_add(sum->power, part->power);
    sum->solid_angle += part->solid_angle;
}

// NaN becomes 0.
static float in_range(float radiance) { return radiance > 0 ? MIN(radiance, RADIANCE_MAX) : 0; }

typedef struct Builder {
    LightTree *tree;
    const HdrImage *panorama;
    const Vec3 *headings;
    Parallel *parallels;
    double equator_solid_angle; // of a pixel
    Arena *arena;
} Builder;

static Patch sum_pixels(const Builder *builder, Span columns, Span rows) {
    Patch sum = {};
    for (size_t y = rows.begin; y < rows.end; y++) {
        const Rgb *pixels = (const Rgb *)builder->panorama->pixels + y * builder->panorama->width;
        Patch pixel = {.solid_angle = builder->equator_solid_angle * builder->parallels[y].radius};
        for (size_t x = columns.begin; x < columns.end; x++) {
            Rgb radiance = {in_range(pixels[x].r), in_range(pixels[x].g), in_range(pixels[x].b)};
            pixel.power = rgb_scale(radiance, pixel.solid_angle);
            vec3_store(pixel.direction, panorama_direction(builder->parallels[y], builder->headings[x]));
            patch_add(&sum, &pixel);
        }
    }
    return sum;
}

static size_t span_length(Span span) { return span.end - span.begin; }

// Cuts across the longer side, so that patches are nearly square even at the poles.
static void build_patch(const Builder *builder, Span columns, Span rows, Patch *patch) {
    double radius = MAX(builder->parallels[rows.begin].radius, builder->parallels[rows.end - 1].radius);
    double width = 2 * M_PI / builder->panorama->width * radius * span_length(columns);
    double height = M_PI / builder->panorama->height * span_length(rows);
    double cut_width = span_length(columns) > 1 ? width : 0, cut_height = span_length(rows) > 1 ? height : 0;
    Patch sum = {};
    if (MAX(cut_width, cut_height) <= LEAF_SIDE) {
        sum = sum_pixels(builder, columns, rows);
    } else {
        Span *cut = cut_width > cut_height ? &columns : &rows;
        size_t middle = cut->begin + span_length(*cut) / 2;
        Span halves[2] = {{cut->begin, middle}, {middle, cut->end}};
        for (int i = 0; i < 2; i++) {
            Patch *half = patch + 1 + sum.descendants;
            *cut = halves[i];
            build_patch(builder, columns, rows, half);
            patch_add(&sum, half);
            sum.descendants += 1 + half->descendants;
        }
    }
    vec3_store(sum.direction, vec3_unit(vec3_load(sum.direction)));
    sum.size = sqrt((width * width + height * height) / 2);
    *patch = sum;
}

static Span share(size_t index, size_t total, size_t parts) {
    return (Span){index * total / parts, (index + 1) * total / parts};
}

// The most leaves along a side of so many pixels, each `step` radians long.
static size_t most_leaves(Span pixels, double step) {
    size_t leaves = 1;
    for (size_t longest = span_length(pixels); longest > 1 && longest * step > LEAF_SIDE;
         longest -= longest / 2)
        leaves *= 2;
    return MIN(leaves, span_length(pixels));
}

static void build_root(void *context, size_t index, unsigned) {
    const Builder *builder = context;
    int width = builder->panorama->width, height = builder->panorama->height;
    Span columns = share(index % LIGHT_TREE_COLUMNS, width, LIGHT_TREE_COLUMNS);
    Span rows = share(index / LIGHT_TREE_COLUMNS, height, LIGHT_TREE_ROWS);
    size_t leaves = most_leaves(columns, 2 * M_PI / width) * most_leaves(rows, M_PI / height);
    Patch *root = ARENA_ARRAY(builder->arena, Patch, 2 * leaves);
    if (root)
        build_patch(builder, columns, rows, root);
    builder->tree->roots[index] = root;
}

bool light_tree_build(LightTree *tree, const HdrImage *panorama, const TaskContext *work) {
    Builder builder = {.tree = tree,
                       .panorama = panorama,
                       .headings = panorama_headings(panorama->width, work->arena),
                       .parallels = ARENA_ARRAY(work->arena, Parallel, panorama->height),
                       .equator_solid_angle = 4 * M_PI / panorama->width * sin(M_PI / 2 / panorama->height),
                       .arena = work->arena};
    if (!builder.headings || !builder.parallels)
        return false;
    for (int y = 0; y < panorama->height; y++)
        builder.parallels[y] = panorama_parallel(y, panorama->height);
    return parallel_for(work, LIGHT_TREE_ROOTS, build_root, &builder);
}

Rgb light_tree_average(const LightTree *tree) {
    Rgb power = {};
    for (int i = 0; i < LIGHT_TREE_ROOTS; i++)
        power = rgb_add(power, tree->roots[i]->power);
    return rgb_scale(power, 1 / (4 * M_PI));
}
