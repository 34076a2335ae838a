#include "renderer/geometry/winding.h"

#include "renderer/base/sort.h"
#include "renderer/base/spans.h"

#include <stdatomic.h>
#include <string.h>

enum { TRIANGLES_PER_TASK = 1 << 14 };

typedef struct Matcher {
    Mesh *mesh;
    bool *is_reversed; // for each triangle
    atomic_size_t reversed_count;
    const uint64_t *keys; // of the reversed triangles, sorted: the hash of the corners, and the index
    atomic_bool *is_twin; // for each key
} Matcher;

static void find_reversed(void *context, Span triangles) {
    Matcher *matcher = context;
    const Mesh *mesh = matcher->mesh;
    size_t count = 0;
    for (size_t i = triangles.begin; i < triangles.end; i++) {
        size_t a = mesh->indices[3 * i], b = mesh->indices[3 * i + 1], c = mesh->indices[3 * i + 2];
        Vec3 apex = vec3_load(mesh->positions + 3 * a);
        Vec3 front = vec3_cross(vec3_sub(vec3_load(mesh->positions + 3 * b), apex),
                                vec3_sub(vec3_load(mesh->positions + 3 * c), apex));
        count += matcher->is_reversed[i] = vec3_dot(front, vec3_load(mesh->normals + 3 * a)) < 0 &&
                                           vec3_dot(front, vec3_load(mesh->normals + 3 * b)) < 0 &&
                                           vec3_dot(front, vec3_load(mesh->normals + 3 * c)) < 0;
    }
    matcher->reversed_count += count;
}

// Does not depend on the order of the corners. A collision only gives a triangle the other remedy.
static uint32_t hash_corners(const Mesh *mesh, size_t triangle) {
    uint64_t sum = 0;
    for (size_t corner = 3 * triangle; corner < 3 * triangle + 3; corner++) {
        uint32_t bits[3];
        memcpy(bits, mesh->positions + (size_t)3 * mesh->indices[corner], sizeof bits);
        uint64_t hash = 1;
        for (int axis = 0; axis < 3; axis++)
            hash = (hash ^ hash >> 32 ^ bits[axis]) * 0x9E3779B97F4A7C15u;
        sum += (hash ^ hash >> 29) * 0xBF58476D1CE4E5B9u;
    }
    return sum >> 32;
}

// Marks the first key with the hash of each triangle that is not reversed.
static void find_twins(void *context, Span triangles) {
    const Matcher *matcher = context;
    size_t key_count = matcher->reversed_count;
    for (size_t i = triangles.begin; i < triangles.end; i++) {
        if (matcher->is_reversed[i])
            continue;
        uint32_t hash = hash_corners(matcher->mesh, i);
        size_t first = 0;
        for (size_t count = key_count; count > 1; count -= count / 2)
            first += matcher->keys[first + count / 2 - 1] >> 32 < hash ? count / 2 : 0;
        if (matcher->keys[first] >> 32 == hash)
            matcher->is_twin[first] = true;
    }
}

// Appends a copy of each vertex in `sources`, with its normal reversed.
static bool append_reversed_vertices(Mesh *mesh, const uint32_t *sources, size_t count, Arena *arena) {
    float **const attributes[] = {&mesh->positions, &mesh->normals, &mesh->uvs[0],
                                  &mesh->uvs[1],    &mesh->colors,  &mesh->tangents};
    static const unsigned WIDTHS[] = {3, 3, 2, 2, 4, 4};
    for (size_t a = 0; a < COUNT_OF(attributes); a++) {
        const float *source = *attributes[a];
        if (!source)
            continue;
        size_t width = WIDTHS[a];
        float *values = *attributes[a] = mesh_attribute_alloc(arena, mesh->vertex_count + count, width);
        if (!values)
            return false;
        memcpy(values, source, width * mesh->vertex_count * sizeof(float));
        float sign = attributes[a] == &mesh->normals ? -1 : 1;
        for (size_t i = 0; i < width * count; i++)
            values[width * mesh->vertex_count + i] = sign * source[width * sources[i / width] + i % width];
    }
    mesh->vertex_count += count;
    return true;
}

static bool apply_remedies(const Matcher *matcher, Arena *scratch, Arena *arena) {
    Mesh *mesh = matcher->mesh;
    size_t key_count = matcher->reversed_count, copy_count = 0;
    uint32_t *sources = ARENA_ARRAY(scratch, uint32_t, 3 * key_count),
             *copies = ARENA_ZEROED(scratch, uint32_t, mesh->vertex_count); // the index of each; 0 if none
    if (!sources || !copies)
        return false;
    bool is_twin = false;
    for (size_t i = 0; i < key_count; i++) {
        if (i == 0 || matcher->keys[i] >> 32 != matcher->keys[i - 1] >> 32)
            is_twin = matcher->is_twin[i];
        uint32_t *corners = mesh->indices + (size_t)3 * (uint32_t)matcher->keys[i];
        if (!is_twin || mesh->vertex_count + copy_count > UINT32_MAX - 3) {
            uint32_t second = corners[1];
            corners[1] = corners[2], corners[2] = second;
            continue;
        }
        for (int k = 0; k < 3; k++) {
            if (copies[corners[k]] == 0) {
                copies[corners[k]] = mesh->vertex_count + copy_count;
                sources[copy_count++] = corners[k];
            }
            corners[k] = copies[corners[k]];
        }
    }
    return copy_count == 0 || append_reversed_vertices(mesh, sources, copy_count, arena);
}

bool mesh_match_winding_to_normals(Mesh *mesh, const TaskContext *work) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    Matcher matcher = {.mesh = mesh,
                       .is_reversed = scratch ? ARENA_ARRAY(scratch, bool, mesh->primitive_count) : NULL};
    if (!matcher.is_reversed ||
        !for_each_span(work, mesh->primitive_count, TRIANGLES_PER_TASK, find_reversed, &matcher))
        return false;
    size_t key_count = matcher.reversed_count;
    if (key_count == 0)
        return true;
    uint64_t *keys = ARENA_ARRAY(scratch, uint64_t, 2 * key_count);
    matcher.is_twin = ARENA_ZEROED(scratch, atomic_bool, key_count);
    if (!keys || !matcher.is_twin)
        return false;
    for (size_t i = 0, count = 0; count < key_count; i++)
        if (matcher.is_reversed[i])
            keys[count++] = sort_key(hash_corners(mesh, i), i);
    matcher.keys = sort_keys(keys, keys + key_count, key_count);
    return for_each_span(work, mesh->primitive_count, TRIANGLES_PER_TASK, find_twins, &matcher) &&
           apply_remedies(&matcher, scratch, work->arena);
}
