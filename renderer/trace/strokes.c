#include "renderer/trace/strokes.h"

#include "renderer/raster/pass.h"

#include <string.h>

// A body has a square around its first end, and then one around its last or an apex on either side.
enum { BODY_VERTICES = 8, BODY_TRIANGLES = 8, MAX_BODIES = 1 << 18 };
static const uint8_t ROD[3 * BODY_TRIANGLES] = {0, 1, 5, 0, 5, 4, 1, 2, 6, 1, 6, 5,
                                                2, 3, 7, 2, 7, 6, 3, 0, 4, 3, 4, 7},
                             OCTAHEDRON[3 * BODY_TRIANGLES] = {0, 1, 4, 1, 2, 4, 2, 3, 4, 3, 0, 4,
                                                               1, 0, 5, 2, 1, 5, 3, 2, 5, 0, 3, 5};
// The radii to their corners at which, over all directions, they look as large as a round one of radius 1.
constexpr double ROD_RADIUS = 1.11;
constexpr double OCTAHEDRON_RADIUS = 1.35;

typedef struct Embodying {
    const Mesh *strokes;
    const View *view;
    Placement placement;
    Affine to_view;
    Mesh *bodies; // in view space
} Embodying;

static double radius_at(const Embodying *e, Vec3 point) {
    const Placement *at = &e->placement;
    double distance = e->view->perspective ? fmax(vec3_length(point), e->view->near) : 1;
    double subpixels = CLAMP(at->point_radius / distance, at->least_radius, at->greatest_radius);
    return subpixels / SUBPIXELS * e->view->pixel_height * distance;
}

static void copy_attribute(float *to, size_t vertex, const float *from, size_t source, size_t width) {
    if (from)
        memcpy(to + width * vertex, from + width * source, width * sizeof(float));
}

static void add_body(const Embodying *e, size_t primitive) {
    const Mesh *strokes = e->strokes;
    bool line = strokes->mode == MESH_LINES;
    const uint32_t *given = strokes->indices + primitive * mesh_corners(strokes->mode),
                   sources[] = {given[0], given[line]};
    Vec3 ends[2];
    for (int k = 0; k < 2; k++)
        ends[k] = affine_point(&e->to_view, vec3_load(strokes->positions + (size_t)3 * sources[k]));
    Vec3 run = vec3_sub(ends[1], ends[0]), along = vec3_length(run) > 0 ? vec3_unit(run) : (Vec3){0, 0, 1};
    Affine axes = view_axes_along(along);
    for (size_t k = 0, vertex = BODY_VERTICES * primitive; k < BODY_VERTICES; k++, vertex++) {
        Vec3 outward = line || k < 4 ? vec3_scale(affine_row(&axes, k % 2), k % 4 < 2 ? 1 : -1)
                                     : vec3_scale(along, k % 2 ? 1 : -1);
        double radius = radius_at(e, ends[k / 4]) * (line ? ROD_RADIUS : OCTAHEDRON_RADIUS);
        vec3_store(e->bodies->positions + 3 * vertex, vec3_add(ends[k / 4], vec3_scale(outward, radius)));
        copy_attribute(e->bodies->colors, vertex, strokes->colors, sources[k / 4], 4);
        for (int set = 0; set < MESH_UV_SETS; set++)
            copy_attribute(e->bodies->uvs[set], vertex, strokes->uvs[set], sources[k / 4], 2);
    }
    for (size_t i = 0; i < COUNT_OF(ROD); i++)
        e->bodies->indices[COUNT_OF(ROD) * primitive + i] =
            BODY_VERTICES * primitive + (line ? ROD : OCTAHEDRON)[i];
}

static Mesh *bodies_alloc(const Mesh *strokes, Arena *arena) {
    size_t count = strokes->primitive_count, vertices = BODY_VERTICES * count;
    Mesh bodies = {.mode = MESH_TRIANGLES,
                   .vertex_count = vertices,
                   .primitive_count = BODY_TRIANGLES * count,
                   .indices = ARENA_ARRAY(arena, uint32_t, COUNT_OF(ROD) * count),
                   .positions = mesh_attribute_alloc(arena, vertices, 3),
                   .colors = strokes->colors ? mesh_attribute_alloc(arena, vertices, 4) : NULL};
    for (int set = 0; set < MESH_UV_SETS; set++)
        bodies.uvs[set] = strokes->uvs[set] ? mesh_attribute_alloc(arena, vertices, 2) : NULL;
    return arena_failed(arena) ? NULL : arena_copy(arena, &bodies, 1, sizeof bodies);
}

static const Instance *embody(const Instance *instance, const View *view, const TaskContext *work) {
    Embodying e = {instance->mesh, view, placement_create(view, instance, 0, (Role){}),
                   affine_multiply(&view->to_view, &instance->to_world),
                   bodies_alloc(instance->mesh, work->arena)};
    for (size_t i = 0; e.bodies && i < instance->mesh->primitive_count; i++)
        add_body(&e, i);
    Material material = *instance->material;
    material.shading = SHADING_UNLIT, material.double_sided = false;
    Instance body = {.mesh = e.bodies,
                     .material = arena_copy(work->arena, &material, 1, sizeof material),
                     .to_world = affine_inverse(&view->to_view),
                     .casts_no_shadow = true};
    return e.bodies && body.material && mesh_finish(e.bodies, work)
               ? arena_copy(work->arena, &body, 1, sizeof body)
               : NULL;
}

const DrawList *strokes_embody(const DrawList *draws, const View *view, const TaskContext *work) {
    DrawList copy = *draws;
    copy.instances = arena_copy(work->arena, draws->instances, draws->count, sizeof(const Instance *));
    for (uint32_t i = 0, room = MAX_BODIES; copy.instances && i < copy.count; i++) {
        const Instance *instance = copy.instances[i];
        if (instance->mesh->mode == MESH_TRIANGLES || instance_is_lit(instance) ||
            instance->mesh->primitive_count > room)
            continue;
        room -= instance->mesh->primitive_count;
        if (!(copy.instances[i] = embody(instance, view, work)))
            return NULL;
    }
    return copy.instances ? arena_copy(work->arena, &copy, 1, sizeof copy) : NULL;
}
