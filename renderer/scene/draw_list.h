// The instances of a scene that have something to draw, numbered so that an id names any one primitive.
#pragma once

#include "renderer/geometry/reach.h"
#include "renderer/scene/scene.h"

// How an instance's fragments are made visible, in the order that a tile draws them.
typedef enum Layer {
    LAYER_SOLID,
    LAYER_CAP,
    LAYER_CUTOUT,
    LAYER_TRANSLUCENT,
    LAYER_ORDERED,
    LAYER_COUNT,
    LAYER_NONE = LAYER_COUNT
} Layer;

typedef struct DrawList {
    const Instance **instances;
    uint32_t count, own_count; // the scene's own come first
    // Instance i has the ids from first_id[i] up to first_id[i + 1]. At a depth tie the greater id is seen.
    int32_t *first_id;
    Box box; // around the boxes of the instances and their stand-ins, so looser than the geometry
    // The same within each Instance.subject_box. If that is nothing, it is `box` and `has_subject` is false.
    Box subject_box;
    bool has_subject;
    bool is_subject_only; // draw_list_reach and draw_list_bounds skip the vertices outside the subject
    const Section *sections;
    size_t section_count;
} DrawList;

[[nodiscard]] bool draw_list_create(DrawList *draws, const Scene *scene, Arena *arena);
// Adds instances that the renderer has made, which count in neither the bounds nor the statistics.
[[nodiscard]] bool draw_list_add_extras(DrawList *draws, const Instance *extras, size_t count, Arena *arena);

// Returns a view of `draws` whose box, reach and bounds are those of the subject.
static inline DrawList draw_list_get_subject(const DrawList *draws) {
    DrawList subject = *draws;
    subject.box = draws->subject_box;
    subject.is_subject_only = draws->has_subject;
    return subject;
}

// Returns the mesh's bounds within the instance's subject_box, transformed by `transform`; may be empty.
Box instance_get_subject_bounds(const Instance *instance, const Affine *transform);

static inline uint32_t draw_list_instance_of(const DrawList *draws, int32_t id) {
    uint32_t low = 0;
    for (uint32_t count = draws->count; count > 1; count -= count / 2)
        low += draws->first_id[low + count / 2] <= id ? count / 2 : 0;
    return low;
}

uint64_t draw_list_primitive_count(const DrawList *draws, MeshMode mode);

// Whether a texture or vertex colours set the instance's opacity.
bool instance_has_varying_opacity(const Instance *instance);
// By what its opacity can be, not by what its material calls itself.
Layer instance_layer(const Instance *instance);

// Lines and points without normals have no side that light could fall on.
static inline bool instance_is_lit(const Instance *instance) {
    return instance->material->shading != SHADING_UNLIT &&
           (instance->mesh->mode == MESH_TRIANGLES || instance->mesh->normals);
}

static inline bool instance_is_glass(const Instance *instance) {
    return instance_is_lit(instance) && material_transmits(instance->material);
}

// The farthest vertex in each of the directions, in parallel.
[[nodiscard]] bool draw_list_reach(const DrawList *draws, const Vec3 *directions, size_t count,
                                   const TaskContext *work, Reach *reaches);

// The box of the vertices themselves, measured along the rows of `axes` (whose translation is not used).
[[nodiscard]] bool draw_list_bounds(const DrawList *draws, const Affine *axes, const TaskContext *work,
                                    Box *bounds);
