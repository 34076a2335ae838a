#include "renderer/collide/body.h"

#include <string.h>

enum {
    PRIMITIVES_BETWEEN_CHECKS = 1 << 16,
    RECENT_VERTICES = 1024,
    SMALLEST_SLICE = 1 << 14,
    MAX_SLICES = 64
};

Body *bodies_create(const Scene *scene, const TaskContext *work) {
    Body *bodies = ARENA_ZEROED(work->arena, Body, scene->object_count);
    if (!bodies)
        return NULL;
    for (uint32_t object = 0, end = 0; object < scene->object_count; object++) {
        Body *body = &bodies[object];
        for (body->first = end; end < scene->instance_count && scene->instances[end].object == object; end++)
            body->count++;
        Scene own = {.instances = scene->instances + body->first, .instance_count = body->count};
        if (is_cancelled(work) || !draw_list_create(&body->draws, &own, work->arena))
            return NULL;
    }
    return bodies;
}

void primitive_corners(const Instance *instance, uint32_t primitive, bool mirrored, Vec3 corners[3]) {
    const Mesh *mesh = instance->mesh;
    size_t count = mesh_corners(mesh->mode);
    for (size_t i = 0; i < 3; i++) {
        size_t vertex = mesh->indices[primitive * count + MIN(i, count - 1)];
        corners[mirrored ? 2 - i : i] =
            affine_point(&instance->to_world, vec3_load(mesh->positions + 3 * vertex));
    }
}

static void visit_primitives(const Instance *instance, Span primitives, const Visitor *visitor, void *sum) {
    bool mirrored = affine_determinant(&instance->to_world) < 0;
    for (size_t primitive = primitives.begin; primitive < primitives.end; primitive++) {
        Vec3 corners[3];
        primitive_corners(instance, primitive, mirrored, corners);
        visitor->add_primitive(sum, corners, instance->mesh->mode);
    }
}

static void visit_vertices(const Instance *instance, Span primitives, const Visitor *visitor, void *sum) {
    const Mesh *mesh = instance->mesh;
    size_t corners = mesh_corners(mesh->mode);
    uint32_t recent[RECENT_VERTICES];
    memset(recent, 0xFF, MIN(mesh->vertex_count, RECENT_VERTICES) * sizeof *recent);
    for (size_t k = primitives.begin * corners; k < primitives.end * corners; k++) {
        size_t vertex = mesh->indices[k];
        if (recent[vertex % RECENT_VERTICES] != vertex)
            visitor->add_vertex(sum,
                                affine_point(&instance->to_world, vec3_load(mesh->positions + 3 * vertex)));
        recent[vertex % RECENT_VERTICES] = vertex;
    }
}

typedef struct Visit {
    const DrawList *draws;
    const TaskContext *work;
    const Visitor *visitor;
    size_t count, slice_size; // of primitives
    alignas(64) uint8_t sums[MAX_SLICES][LARGEST_SUM];
} Visit;

static void visit_slice(void *context, size_t index, unsigned) {
    Visit *visit = context;
    const DrawList *draws = visit->draws;
    Span slice = chunk_span(index, visit->count, visit->slice_size);
    for (size_t id = draws->first_id[0] + slice.begin, end = draws->first_id[0] + slice.end, count;
         id < end && !is_cancelled(visit->work); id += count) {
        uint32_t number = draw_list_instance_of(draws, (int32_t)id);
        size_t first = id - draws->first_id[number];
        count = MIN(MIN(end, (size_t)draws->first_id[number + 1]) - id, PRIMITIVES_BETWEEN_CHECKS);
        (visit->visitor->add_vertex ? visit_vertices : visit_primitives)(
            draws->instances[number], (Span){first, first + count}, visit->visitor, visit->sums[index]);
    }
}

void body_visit(const Body *body, const TaskContext *work, const Visitor *visitor, void *total) {
    Visit visit; // its sums are too large to clear for each of a crowd
    visit.draws = &body->draws, visit.work = work, visit.visitor = visitor;
    visit.count = body->draws.first_id[body->draws.count] - body->draws.first_id[0];
    visit.slice_size = MAX(chunk_count(visit.count, MAX_SLICES), SMALLEST_SLICE);
    size_t slices = chunk_count(visit.count, visit.slice_size);
    for (size_t i = 0; i < slices; i++)
        memcpy(visit.sums[i], total, visitor->size);
    if (!parallel_for(work, slices, visit_slice, &visit))
        return;
    for (size_t i = 0; i < slices; i++)
        visitor->merge(total, visit.sums[i]);
}

static bool keeps_shape(const Affine *motion) {
    double squared = vec3_dot(affine_column(motion, 0), affine_column(motion, 0));
    for (int i = 0; i < 3; i++)
        for (int j = 0; j <= i; j++)
            if (!(fabs(vec3_dot(affine_column(motion, i), affine_column(motion, j)) / squared - (i == j)) <
                  1e-9))
                return false;
    return true;
}

bool body_is_copy(const Body *body, const Body *other, double tolerance, Affine *motion) {
    if (body->draws.count != other->draws.count || body->draws.count == 0)
        return false;
    Affine back = affine_inverse(&other->draws.instances[0]->to_world);
    *motion = affine_multiply(&body->draws.instances[0]->to_world, &back);
    bool same = keeps_shape(motion);
    for (uint32_t i = 0; same && i < body->draws.count; i++) {
        const Instance *own = body->draws.instances[i], *theirs = other->draws.instances[i];
        same = own->mesh == theirs->mesh;
        for (int k = 0; same && k < 8; k++) {
            Vec3 corner = box_corner(own->mesh->bounds, k);
            Vec3 moved = affine_point(motion, affine_point(&theirs->to_world, corner));
            same = vec3_length(vec3_sub(moved, affine_point(&own->to_world, corner))) <= tolerance;
        }
    }
    return same;
}
