#include "renderer/scene/subject.h"

#include "renderer/base/memo.h"
#include "renderer/scene/draw_list.h"
#include "renderer/scene/outliers.h"

static const Box EXCLUDED = {{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}};

constexpr float MAX_SHADOW_LUMINANCE = 0.25f;
constexpr double MAX_SHADOW_THICKNESS = 0.01; // as a fraction of its longest side
enum { MIN_OPAQUE_ALPHA = 250, MAX_HISTOGRAM_SIDE = 128 };

// The channel of a texture that multiplies a material's opacity.
typedef struct AlphaChannel {
    const Mipmap *mipmap; // NULL if there is none
    int shift;            // of the channel's byte within a texel
} AlphaChannel;

static AlphaChannel get_alpha_channel(const Material *material, MapSlot slot) {
    const Texture *texture = material->maps[slot].texture;
    if (!texture || texture->data.level_count == 0 || (slot == MAP_COLOR && !texture->translucent))
        return (AlphaChannel){};
    return (AlphaChannel){&texture->data, texture->translucent ? 24 : 0};
}

// The coarsest level comes first, and answers for nearly every texture.
static bool is_channel_zero(AlphaChannel channel) {
    for (int level = channel.mipmap ? channel.mipmap->level_count - 1 : -1; level >= 0; level--)
        for (size_t y = 0; y < (size_t)channel.mipmap->levels[level].height; y++)
            for (size_t x = 0; x < (size_t)channel.mipmap->levels[level].width; x++)
                if (mipmap_row(channel.mipmap, level, y)[x] >> channel.shift & 255)
                    return false;
    return channel.mipmap;
}

typedef bool ChannelPredicate(AlphaChannel channel);

// Returns predicate(channel), which is evaluated once however many parts share the texture.
static bool test_channel(ChannelPredicate *predicate, AlphaChannel channel, Memo *results) {
    static const bool VALUES[] = {false, true};
    const uintptr_t key[] = {(uintptr_t)predicate, (uintptr_t)channel.mipmap, channel.shift};
    const void **slot = memo_slot(results, key, sizeof key);
    if (slot && !*slot)
        *slot = &VALUES[predicate(channel)];
    return slot && *(const bool *)*slot;
}

// Whether more of the channel is partly opaque than wholly: a shadow fades, whereas a cut-out shape does not.
static bool is_channel_soft(AlphaChannel channel) {
    const Mipmap *mipmap = channel.mipmap;
    int level = 0, balance = 0;
    while (mipmap->levels[level].width > MAX_HISTOGRAM_SIDE ||
           mipmap->levels[level].height > MAX_HISTOGRAM_SIDE)
        level++;
    for (size_t y = 0; y < (size_t)mipmap->levels[level].height; y++)
        for (size_t x = 0; x < (size_t)mipmap->levels[level].width; x++) {
            unsigned alpha = mipmap_row(mipmap, level, y)[x] >> channel.shift & 255;
            balance += alpha >= MIN_OPAQUE_ALPHA ? -1 : alpha > 0;
        }
    return balance > 0;
}

// Returns the greatest luminance of a vertex colour whose alpha is above 0, or -1 if there is none. Stops at
// the first that is above `limit`.
static float find_brightest_vertex(const Mesh *mesh, float limit) {
    float brightest = mesh->colors ? -1 : 1;
    size_t corner_count = mesh->colors ? (size_t)mesh->primitive_count * mesh_corners(mesh->mode) : 0;
    for (size_t i = 0; i < corner_count && brightest <= limit; i++) {
        const float *color = mesh->colors + (size_t)4 * mesh->indices[i];
        if (color[3] > 0)
            brightest = MAX(brightest, MAX(rgb_luminance((Rgb){color[0], color[1], color[2]}), 0));
    }
    return brightest;
}

static bool is_invisible(const Instance *instance, Memo *channel_results) {
    const Material *material = instance->material;
    Layer layer = instance_layer(instance);
    if (layer == LAYER_NONE || layer == LAYER_SOLID || (layer == LAYER_CUTOUT && material->alpha_cutoff <= 0))
        return layer == LAYER_NONE;
    return test_channel(is_channel_zero, get_alpha_channel(material, MAP_COLOR), channel_results) ||
           test_channel(is_channel_zero, get_alpha_channel(material, MAP_OPACITY), channel_results) ||
           find_brightest_vertex(instance->mesh, -1) < 0;
}

static Box get_bounds(const Instance *instance) {
    return box_transform(instance->mesh->bounds, &instance->to_world);
}

// Whether the instance is flat and dark, and its opacity fades.
static bool resembles_shadow(const Instance *instance, Memo *channel_results) {
    const Material *material = instance->material;
    if (instance->mesh->mode != MESH_TRIANGLES || instance_layer(instance) != LAYER_TRANSLUCENT ||
        !instance_has_varying_opacity(instance) || rgb_peak(material->emissive) > 0)
        return false;
    Box bounds = get_bounds(instance);
    Vec3 size = box_size(bounds);
    if (MIN(size.x, MIN(size.y, size.z)) > MAX_SHADOW_THICKNESS * box_longest_side(bounds))
        return false;
    const Texture *texture = material->maps[MAP_COLOR].texture;
    float luminance =
        rgb_luminance(material->color) * (texture ? rgb_luminance(texture_mean_color(texture)) : 1);
    if (luminance * find_brightest_vertex(instance->mesh, 1) > MAX_SHADOW_LUMINANCE)
        return false;
    AlphaChannel channel = get_alpha_channel(material, MAP_OPACITY);
    channel = channel.mipmap ? channel : get_alpha_channel(material, MAP_COLOR);
    return !channel.mipmap || material->opacity < 1 ||
           test_channel(is_channel_soft, channel, channel_results);
}

// Whether the centre of `caster` projects onto the flat box `shadow`.
static bool is_shadow_of(Box shadow, Box caster) {
    Vec3 centre = box_centre(caster);
    int axis_count = (centre.x > shadow.min.x && centre.x < shadow.max.x) +
                     (centre.y > shadow.min.y && centre.y < shadow.max.y) +
                     (centre.z > shadow.min.z && centre.z < shadow.max.z);
    return axis_count >= 2;
}

// Returns `box`, which is in model space, in the space of the instance's mesh; NULL for a flattened instance,
// which has no such box. It is padded for the rounding of the two transforms.
static const Box *get_box_in_mesh(const Instance *instance, Box box, Arena *arena) {
    Affine to_mesh = affine_inverse(&instance->to_world);
    box = box_transform(box_grown(box, 1e-6 * box_longest_side(box)), &to_mesh);
    if (!isfinite(vec3_length(box_size(box))))
        return NULL;
    box = box_overlap(box, instance->mesh->bounds);
    return arena_copy(arena, &box, 1, sizeof box);
}

bool subject_depends_on_material(const Mesh *mesh, const Material *material) {
    if (material->alpha_mode == ALPHA_OPAQUE)
        return false;
    Instance instance = {.mesh = mesh, .material = material};
    return instance_layer(&instance) == LAYER_NONE || instance_has_varying_opacity(&instance);
}

typedef enum PartKind : uint8_t { PART_VISIBLE, PART_INVISIBLE, PART_SHADOW } PartKind;

bool subject_find(const Instance *instances, size_t instance_count, const TaskContext *work,
                  Subject *subject) {
    *subject = (Subject){};
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    PartKind *kinds = scratch ? ARENA_ARRAY(scratch, PartKind, instance_count) : NULL;
    Instance *visible = scratch ? ARENA_ARRAY(scratch, Instance, instance_count) : NULL;
    if (!kinds || !visible)
        return false;
    Memo channel_results = {.arena = scratch};
    size_t visible_count = 0;
    Box bounds = BOX_EMPTY;
    for (size_t i = 0; i < instance_count; i++) {
        if (is_cancelled(work))
            return false;
        const Instance *instance = &instances[i];
        kinds[i] = instance->mesh->primitive_count == 0 || is_invisible(instance, &channel_results)
                       ? PART_INVISIBLE
                   : instance_count > 1 && resembles_shadow(instance, &channel_results) ? PART_SHADOW
                                                                                        : PART_VISIBLE;
        if (kinds[i] == PART_VISIBLE) {
            visible[visible_count++] = *instance;
            bounds = box_union(bounds, get_bounds(instance));
        }
    }
    Outliers outliers;
    if (arena_failed(scratch) || !outliers_find(visible, visible_count, work, &outliers))
        return false;
    if (visible_count == instance_count && outliers.count == 0)
        return true;

    subject->outlier_count = outliers.count;
    subject->boxes = ARENA_ZEROED(work->arena, const Box *, instance_count);
    bounds = outliers.count ? outliers.inlier_box : bounds;
    for (size_t i = 0; subject->boxes && i < instance_count; i++) {
        Box own = get_bounds(&instances[i]);
        if (kinds[i] == PART_INVISIBLE) {
            subject->boxes[i] = &EXCLUDED;
        } else if (kinds[i] == PART_SHADOW && is_shadow_of(own, bounds)) {
            subject->boxes[i] = &EXCLUDED;
            subject->crops_baked_shadow |= box_longest_side(own) > 2 * box_longest_side(bounds);
        } else if (kinds[i] == PART_VISIBLE && outliers.count) {
            subject->boxes[i] = get_box_in_mesh(&instances[i], bounds, work->arena);
        }
    }
    return !arena_failed(work->arena);
}
