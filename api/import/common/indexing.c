// Each task remembers recent keys in a table that fits the cache and simply forgets on a collision. That
// finds nearly every repeat in a mesh of any size, at one probe per corner whatever the file holds.
#include "api/import/common/indexing.h"

enum {
    TASK_CORNERS = 3 << 15,
    BATCH_CORNERS = 3 << 7,
    TABLE_BITS = 15,
};

typedef struct Found {
    VertexKey *keys;
    Span vertices;
} Found;

typedef struct Indexing {
    const VertexSource *source;
    Arena *scratch;
    Mesh *mesh;
    size_t corner_count;
    Found *found;        // by task
    VertexKey **buffers; // by worker: room for the keys of a task, and then the table
} Indexing;

static uint32_t slot_of(const VertexKey *key, unsigned bits) {
    uint64_t halves[2];
    memcpy(halves, key, sizeof halves);
    uint64_t hash = halves[0] * 0x9E3779B97F4A7C15u;
    return (hash ^ hash >> 32 ^ halves[1]) * 0xD6E8FEB86659FD93u >> (64 - bits);
}

static void find_vertices(void *context, size_t index, unsigned worker) {
    const Indexing *job = context;
    size_t room = MIN(job->corner_count, TASK_CORNERS) + 1;
    unsigned bits = MIN(TABLE_BITS, 66 - __builtin_clzll(room));
    if (!job->buffers[worker])
        job->buffers[worker] =
            arena_alloc(job->scratch, 1, room * sizeof(VertexKey) + (sizeof(uint32_t) << bits));
    VertexKey *keys = job->buffers[worker], batch[BATCH_CORNERS];
    if (!keys)
        return;
    uint32_t *table = memset(keys + room, 0, sizeof(uint32_t) << bits), *indices = job->mesh->indices,
             count = 0;

    Span span = chunk_span(index, job->corner_count, TASK_CORNERS);
    for (size_t begin = span.begin; begin < span.end; begin += BATCH_CORNERS) {
        size_t size = MIN(span.end - begin, BATCH_CORNERS);
        job->source->describe(job->source->context, (Span){begin, begin + size}, batch);
        if (count == 0)
            keys[count++] = batch[0]; // which is what an empty slot names
        uint32_t *slots[BATCH_CORNERS];
        for (size_t i = 0; i < size; i++)
            __builtin_prefetch(slots[i] = &table[slot_of(&batch[i], bits)]);
        for (size_t i = 0; i < size; i++) {
            uint32_t *slot = slots[i], vertex = *slot;
            if (memcmp(&keys[vertex], &batch[i], sizeof(VertexKey)) != 0) {
                *slot = vertex = count++;
                keys[vertex] = batch[i];
            }
            indices[begin + i] = vertex;
        }
    }
    job->found[index] = (Found){arena_copy(job->scratch, keys, count, sizeof(VertexKey)), {0, count}};
}

static void store_vertices(void *context, size_t index, unsigned) {
    const Indexing *job = context;
    const Found *found = &job->found[index];
    job->source->store(job->source->context, found->keys, found->vertices, job->mesh);
    Span span = chunk_span(index, job->corner_count, TASK_CORNERS);
    uint32_t *indices = job->mesh->indices, first = found->vertices.begin;
    for (size_t i = span.begin; i < span.end; i++)
        indices[i] += first;
}

void vertices_alloc(const Import *import, const VertexSource *source, size_t count, Mesh *mesh) {
    Arena *arena = import->work->arena;
    mesh->vertex_count = count;
    mesh->positions = mesh_attribute_alloc(arena, count, 3);
    mesh->normals = source->normals ? mesh_attribute_alloc(arena, count, 3) : NULL;
    mesh->uvs[0] = source->uvs ? mesh_attribute_alloc(arena, count, 2) : NULL;
    mesh->colors = source->colors ? mesh_attribute_alloc(arena, count, 4) : NULL;
}

static bool index_with(const Import *import, const VertexSource *source, Mesh *mesh) {
    size_t corner_count = (size_t)mesh->primitive_count * mesh_corners(mesh->mode);
    size_t task_count = chunk_count(corner_count, TASK_CORNERS), vertex_count = 0;
    Indexing job = {source,
                    import->scratch,
                    mesh,
                    corner_count,
                    ARENA_ARRAY(import->scratch, Found, task_count),
                    ARENA_ZEROED(import->scratch, VertexKey *, get_thread_count(import->work))};
    mesh->indices = ARENA_ARRAY(import->work->arena, uint32_t, corner_count);
    if (!import_run(import, task_count, find_vertices, &job))
        return false;
    for (size_t i = 0; i < task_count; i++) {
        Span *vertices = &job.found[i].vertices;
        *vertices = (Span){vertex_count, vertex_count + vertices->end};
        vertex_count = vertices->end;
    }
    vertices_alloc(import, source, vertex_count, mesh);
    return import_run(import, task_count, store_vertices, &job);
}

bool index_corners(const Import *import, const VertexSource *source, Mesh *mesh) {
    Import inner = *import;
    inner.scratch = arena_create_beside(import->scratch);
    bool done = inner.scratch ? index_with(&inner, source, mesh) : problem_interrupted(import->problem);
    arena_destroy(inner.scratch);
    return done;
}

static void describe_by_index(const void *context, Span corners, VertexKey *keys) {
    const Mesh *original = context;
    for (size_t corner = corners.begin; corner < corners.end; corner++)
        *keys++ = (VertexKey){{original->indices[corner]}};
}

static inline void gather_attribute(float *target, const float *source, size_t width, const VertexKey *keys,
                                    Span vertices) {
    for (size_t vertex = vertices.begin; source && vertex < vertices.end; vertex++, keys++)
        memcpy(target + width * vertex, source + width * keys->words[0], width * sizeof(float));
}

static void gather_vertices(const void *context, const VertexKey *keys, Span vertices, const Mesh *mesh) {
    const Mesh *original = context;
    gather_attribute(mesh->positions, original->positions, 3, keys, vertices);
    gather_attribute(mesh->normals, original->normals, 3, keys, vertices);
    gather_attribute(mesh->uvs[0], original->uvs[0], 2, keys, vertices);
    gather_attribute(mesh->colors, original->colors, 4, keys, vertices);
}

bool mesh_compact_vertices(const Import *import, Mesh *mesh) {
    Mesh original = *mesh;
    VertexSource source = {describe_by_index, gather_vertices, &original,
                           mesh->normals,     mesh->uvs[0],    mesh->colors};
    return index_corners(import, &source, mesh);
}
