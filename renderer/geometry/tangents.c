// The corners at one position are split into groups. Two corners are in one group if their triangles share an
// edge with the same normals and texture coordinates at both ends, and are not mirrored against each other in
// the texture. A group's tangent is the mean of its triangles' directions of increasing u, each projected
// into the plane of the normal, normalized, and weighted by the angle at the corner in that plane.
#include "renderer/geometry/tangents.h"

#include "renderer/base/spans.h"
#include "renderer/geometry/fans.h"
#include "renderer/geometry/weld.h"

#include <string.h>

enum {
    POSITIONS_PER_TASK = 1 << 11,
    MAX_FAN_SIZE = 256, // a larger fan is processed in pieces, which bounds the time per corner
};

typedef struct Generator {
    const Mesh *mesh;
    const float *uvs;
    const uint32_t *welded;    // for each vertex, the lowest index with the same position
    uint32_t *last_corner;     // for each of those, the head of a list of its corners
    uint32_t *previous_corner; // for each corner, the next in its list
    float *tangents;
    const TaskContext *work;
} Generator;

typedef struct FanCorner {
    uint32_t corner, vertex, next_vertex, previous_vertex;
    int sign;          // of the bitangent; 0 if the triangle has no area in the texture or in space
    Vec3 contribution; // the weighted tangent
} FanCorner;

static Vec3 project_to_plane(Vec3 direction, Vec3 normal) {
    return vec3_unit(vec3_sub(direction, vec3_scale(normal, vec3_dot(normal, direction))));
}

static Vec3 get_edge(const Mesh *mesh, size_t from, size_t to) {
    return vec3_sub(vec3_load(mesh->positions + 3 * to), vec3_load(mesh->positions + 3 * from));
}

static FanCorner measure_corner(const Generator *generator, uint32_t corner) {
    const Mesh *mesh = generator->mesh;
    const uint32_t *indices = mesh->indices + corner;
    size_t vertex = *indices, next = indices[TO_NEXT_CORNER[corner % 3]],
           previous = indices[TO_PREVIOUS_CORNER[corner % 3]];
    const float *uv = generator->uvs + 2 * vertex, *uv1 = generator->uvs + 2 * next,
                *uv2 = generator->uvs + 2 * previous;
    double du1 = (double)uv1[0] - uv[0], dv1 = (double)uv1[1] - uv[1], du2 = (double)uv2[0] - uv[0],
           dv2 = (double)uv2[1] - uv[1], uv_area = du1 * dv2 - du2 * dv1;
    Vec3 edge1 = get_edge(mesh, vertex, next), edge2 = get_edge(mesh, vertex, previous),
         face = vec3_cross(edge1, edge2), normal = vec3_load(mesh->normals + 3 * vertex);
    FanCorner result = {.corner = corner, .vertex = vertex, .next_vertex = next, .previous_vertex = previous};
    if (uv_area == 0 || vec3_dot(face, face) == 0)
        return result;
    result.sign = uv_area < 0 ? 1 : -1; // v runs down the image, and the bitangent up
    Vec3 tangent = project_to_plane(vec3_sub(vec3_scale(edge1, dv2), vec3_scale(edge2, dv1)), normal);
    double cosine = vec3_dot(project_to_plane(edge1, normal), project_to_plane(edge2, normal));
    result.contribution = vec3_scale(tangent, -result.sign * acos(CLAMP(cosine, -1, 1)));
    return result;
}

static bool is_same_vertex(const Generator *generator, size_t a, size_t b) {
    const float *normals = generator->mesh->normals, *uvs = generator->uvs;
    return a == b || (generator->welded[a] == generator->welded[b] && uvs[2 * a] == uvs[2 * b] &&
                      uvs[2 * a + 1] == uvs[2 * b + 1] && normals[3 * a] == normals[3 * b] &&
                      normals[3 * a + 1] == normals[3 * b + 1] && normals[3 * a + 2] == normals[3 * b + 2]);
}

static bool shares_edge(const Generator *generator, const FanCorner *a, const FanCorner *b) {
    return is_same_vertex(generator, a->vertex, b->vertex) &&
           (is_same_vertex(generator, a->next_vertex, b->previous_vertex) ||
            is_same_vertex(generator, a->previous_vertex, b->next_vertex));
}

static void swap_corners(FanCorner *a, FanCorner *b) {
    FanCorner displaced = *a;
    *a = *b, *b = displaced;
}

// Moves one group to the front of `fan`, and returns its size. A corner without a sign joins any group.
static size_t gather_group(const Generator *generator, FanCorner *fan, size_t count) {
    for (size_t i = 1; i < count && fan->sign == 0; i++)
        if (fan[i].sign)
            swap_corners(fan, &fan[i]);
    size_t size = 1;
    for (size_t member = 0; member < size; member++)
        for (size_t i = size; i < count; i++)
            if (fan[i].sign * fan->sign >= 0 && shares_edge(generator, &fan[member], &fan[i]))
                swap_corners(&fan[i], &fan[size++]);
    return size;
}

static void write_fan(const Generator *generator, FanCorner *fan, size_t count) {
    for (size_t size; count > 0; fan += size, count -= size) {
        size = gather_group(generator, fan, count);
        Vec3 sum = {};
        for (size_t i = 0; i < size; i++)
            sum = vec3_add(sum, fan[i].contribution);
        Vec3 tangent = vec3_dot(sum, sum) > 0 ? vec3_unit(sum) : (Vec3){1, 0, 0};
        for (size_t i = 0; i < size; i++) {
            float *out = generator->tangents + (size_t)4 * fan[i].corner;
            vec3_store(out, tangent);
            out[3] = fan->sign < 0 ? -1 : 1;
        }
    }
}

static void process_positions(void *context, Span positions) {
    const Generator *generator = context;
    FanCorner fan[MAX_FAN_SIZE];
    for (size_t position = positions.begin; position < positions.end; position++)
        for (uint32_t corner = generator->last_corner[position]; corner != NO_CORNER;) {
            size_t count = 0;
            for (; corner != NO_CORNER && count < MAX_FAN_SIZE; corner = generator->previous_corner[corner])
                fan[count++] = measure_corner(generator, corner);
            write_fan(generator, fan, count);
            if (count == MAX_FAN_SIZE && is_cancelled(generator->work))
                return;
        }
}

const float *mesh_generate_tangents(const Mesh *mesh, int uv_set, const TaskContext *work) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    if (!scratch.arena)
        return NULL;
    size_t corner_count = (size_t)3 * mesh->primitive_count;
    Generator generator = {.mesh = mesh,
                           .uvs = mesh->uvs[uv_set],
                           .welded = weld_positions(mesh->positions, mesh->vertex_count, &scratch),
                           .last_corner = ARENA_ARRAY(scratch.arena, uint32_t, mesh->vertex_count),
                           .previous_corner = ARENA_ARRAY(scratch.arena, uint32_t, corner_count),
                           .tangents = mesh_attribute_alloc(work->arena, corner_count, 4),
                           .work = work};
    if (!generator.welded || !generator.tangents || arena_failed(scratch.arena))
        return NULL;
    memset(generator.last_corner, 0xFF, mesh->vertex_count * sizeof(uint32_t));
    for (size_t corner = 0; corner < corner_count; corner++) {
        uint32_t *last = &generator.last_corner[generator.welded[mesh->indices[corner]]];
        generator.previous_corner[corner] = *last;
        *last = corner;
    }
    return for_each_span(work, mesh->vertex_count, POSITIONS_PER_TASK, process_positions, &generator)
               ? generator.tangents
               : NULL;
}
