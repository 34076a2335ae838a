// The library's simplifier runs on one thread and cannot be stopped. So a large surface is handed to it in
// compact batches whose borders are locked, and the next round lays the borders elsewhere. Its error is only
// an estimate, so ours is measured.
#include "renderer/geometry/simplify.h"

#include "renderer/base/sort.h"
#include "renderer/geometry/deviation.h"
#include "renderer/geometry/morton.h"

#include <meshoptimizer.h>
#include <string.h>

enum {
    BATCH = 1 << 16, // triangles: some 60 ms
    GRID_BITS = 6,
    MAX_ATTEMPTS = 6,
    MAX_LEVELS = 20,
    LEVEL_STEP = 3, // each level has this many times fewer triangles
    FEWEST_TRIANGLES = 24,
    MAX_CANDIDATES = 32, // corners among which a normal is chosen
};

typedef struct Triangle {
    uint32_t vertices[3];
} Triangle;

typedef struct Simplifier {
    Patchwork patchwork;
    Facets source;
    Classes vertices; // normals do not tell them apart, or a faceted surface would be all seams
    Triangle *triangles, *spare;
    size_t count;
    uint32_t *ranks, *tally; // room for a counting sort

    // Of one round.
    double ratio, error;
    const MortonGrid *grid;   // that the triangles are sorted by; with none, by mesh
    size_t batch_size, *kept; // by batch
} Simplifier;

static const float *vertex_position(const Simplifier *s, uint32_t vertex) {
    return point_position(&s->source, s->source.point_of[s->vertices.first[vertex]]);
}

static uint32_t vertex_mesh(const Simplifier *s, uint32_t vertex) {
    return s->source.mesh_of[s->vertices.first[vertex] / 3];
}

static void rank_triangles(void *context, Span triangles) {
    const Simplifier *s = context;
    for (size_t i = triangles.begin; i < triangles.end; i++) {
        uint32_t vertex = s->triangles[i].vertices[0];
        s->ranks[i] = s->grid ? morton_code(s->grid, vertex_position(s, vertex)) : vertex_mesh(s, vertex);
    }
}

static bool sort_triangles(Simplifier *s, const MortonGrid *grid) {
    size_t ranks = grid ? 1 << 3 * GRID_BITS : s->patchwork.count;
    s->grid = grid;
    if (!facets_run(&s->source, s->count, rank_triangles, s))
        return false;
    memset(s->tally, 0, (ranks + 1) * sizeof *s->tally);
    for (size_t i = 0; i < s->count && !facets_stopped_at(&s->source, i); i++)
        s->tally[s->ranks[i] + 1]++;
    for (size_t i = 0; i < ranks; i++)
        s->tally[i + 1] += s->tally[i];
    for (size_t i = 0; i < s->count && !facets_stopped_at(&s->source, i); i++)
        s->spare[s->tally[s->ranks[i]]++] = s->triangles[i];
    Triangle *sorted = s->spare;
    s->spare = s->triangles, s->triangles = sorted;
    return !is_cancelled(&s->source.work);
}

// Numbers the batch's vertices from 0 for the library, and back. Returns how many triangles are left.
static size_t collapse(const Simplifier *s, uint32_t *indices, size_t triangles, uint64_t *keys,
                       Arena *scratch) {
    size_t corners = 3 * triangles, count = 0;
    uint32_t *vertices = ARENA_ARRAY(scratch, uint32_t, corners);
    float (*positions)[3] = arena_alloc(scratch, corners, sizeof *positions);
    if (!vertices || !positions) {
        arena_fail(s->source.work.arena);
        return 0;
    }
    for (size_t i = 0; i < corners; i++)
        keys[i] = sort_key(indices[i], i);
    keys = sort_keys(keys, keys + corners, corners);
    for (size_t i = 0; i < corners; i++) {
        if (i == 0 || keys[i] >> 32 != keys[i - 1] >> 32) {
            vertices[count] = keys[i] >> 32;
            memcpy(positions[count++], vertex_position(s, keys[i] >> 32), sizeof *positions);
        }
        indices[(uint32_t)keys[i]] = count - 1;
    }
    double error = fmin(s->error / meshopt_simplifyScale(*positions, count, sizeof *positions), 1);
    corners = meshopt_simplify(indices, indices, corners, *positions, count, sizeof *positions,
                               3 * (size_t)ceil(triangles * s->ratio - 1e-6), error,
                               s->count > BATCH ? meshopt_SimplifyLockBorder : 0, NULL);
    for (size_t i = 0; i < corners; i++)
        indices[i] = vertices[indices[i]];
    return corners / 3;
}

static void collapse_batch(void *context, size_t index, unsigned) {
    const Simplifier *s = context;
    Span span = chunk_span(index, s->count, s->batch_size);
    Arena *scratch;
    uint64_t *keys = sort_keys_alloc(s->source.work.arena, 3 * (span.end - span.begin), &scratch);
    if (keys)
        s->kept[index] =
            collapse(s, (uint32_t *)(s->triangles + span.begin), span.end - span.begin, keys, scratch);
    arena_destroy(scratch);
}

// One, or an even number, since threads come in those.
static size_t batch_count(size_t triangles) {
    return triangles <= BATCH ? 1 : 2 * chunk_count(triangles, (size_t)2 * BATCH);
}

static bool run_round(Simplifier *s, unsigned round) {
    Box box = patchwork_bounds(s->patchwork);
    box.min = vec3_sub(box.min, vec3_scale(box_size(box), 0.19 * (round % 4)));
    MortonGrid grid = morton_grid(box, GRID_BITS);
    size_t batches = batch_count(s->count);
    s->batch_size = chunk_count(s->count, batches);
    if ((batches > 1 && !sort_triangles(s, &grid)) ||
        !parallel_for(&s->source.work, batches, collapse_batch, s))
        return false;
    s->count = 0;
    for (size_t i = 0; i < batches; s->count += s->kept[i++])
        memmove(s->triangles + s->count, s->triangles + i * s->batch_size, s->kept[i] * sizeof(Triangle));
    return true;
}

// While there are borders a round goes only part of the way, or their triangles would crowd out the rest.
static bool reduce(Simplifier *s, size_t target, double error) {
    s->error = error;
    for (unsigned round = 0; s->count > target; round++) {
        size_t before = s->count;
        s->ratio =
            fmax((double)target / before, before > BATCH ? fmin(fmax(0.25, 0.9 * BATCH / before), 0.8) : 0);
        if (!run_round(s, round))
            return false;
        if (before <= BATCH || s->count > before * 0.9)
            break;
    }
    return true;
}

// Of the corners that the vertex stands for, the one whose normal suits its new face best.
static uint32_t best_corner(const Simplifier *s, uint32_t vertex, Vec3 normal) {
    const Facets *f = &s->source;
    uint32_t best = s->vertices.first[vertex];
    Span fan = point_fan(f, f->point_of[best]);
    for (size_t i = fan.begin; i < MIN(fan.end, fan.begin + MAX_CANDIDATES); i++)
        if (s->vertices.of[f->fans[i]] == vertex &&
            vec3_dot(corner_normal(f, f->fans[i]), normal) > vec3_dot(corner_normal(f, best), normal))
            best = f->fans[i];
    return best;
}

typedef struct Outcome {
    const Simplifier *simplifier;
    Facets facets;
} Outcome;

static void store_faces(void *context, Span faces) {
    const Outcome *outcome = context;
    const Simplifier *s = outcome->simplifier;
    for (size_t face = faces.begin; face < faces.end; face++) {
        const uint32_t *vertices = s->triangles[face].vertices;
        Vec3 apex = vec3_load(vertex_position(s, vertices[0]));
        Vec3 normal = vec3_cross(vec3_sub(vec3_load(vertex_position(s, vertices[1])), apex),
                                 vec3_sub(vec3_load(vertex_position(s, vertices[2])), apex));
        Corner corners[3];
        for (int k = 0; k < 3; k++)
            corners[k] = corner_load(&s->source, best_corner(s, vertices[k], normal));
        face_store(&outcome->facets, face, vertex_mesh(s, vertices[0]),
                   (const Corner *[]){&corners[0], &corners[1], &corners[2]}, 3);
    }
}

static bool to_meshes(Simplifier *s, const TaskContext *work, Mesh *results) {
    Outcome outcome = {.simplifier = s};
    Facets *f = &outcome.facets;
    bool done = sort_triangles(s, NULL) && facets_create(f, work, s->source.layout, 0, s->count, 3);
    f->positions = s->source.positions, f->point_count = s->source.point_count;
    done = done && facets_run(f, s->count, store_faces, &outcome) &&
           facets_to_meshes(f, s->patchwork, false, work, results);
    facets_drop(f);
    return done;
}

static void start_over(Simplifier *s) {
    s->count = s->source.face_count;
    memcpy(s->triangles, s->vertices.of, s->count * sizeof(Triangle));
}

static bool simplifier_create(Simplifier *s, Patchwork patchwork, const TaskContext *work) {
    *s = (Simplifier){.patchwork = patchwork};
    Facets *f = &s->source;
    if (!facets_gather(f, patchwork, GATHER_WITH_NORMALS, work) ||
        !facets_find_vertices(f, f->layout.normal, &s->vertices))
        return false;
    s->triangles = ARENA_ARRAY(f->work.arena, Triangle, f->face_count);
    s->spare = ARENA_ARRAY(f->work.arena, Triangle, f->face_count);
    s->ranks = ARENA_ARRAY(f->work.arena, uint32_t, f->face_count);
    s->tally = ARENA_ARRAY(f->work.arena, uint32_t,
                           MAX(f->face_count > BATCH ? 1 << 3 * GRID_BITS : 0, patchwork.count) + 1);
    s->kept = ARENA_ARRAY(f->work.arena, size_t, batch_count(f->face_count));
    if (arena_failed(f->work.arena))
        return false;
    start_over(s);
    return true;
}

static bool measure(const Simplifier *s, const Mesh *results, const TaskContext *work, double *deviation) {
    for (size_t i = 0; i < s->patchwork.count; i++)
        if (!KERNEL_FOR(work->isa, mesh_deviation)(s->patchwork.meshes[i], &results[i], work, deviation))
            return false;
    return true;
}

static bool measure_trial(Simplifier *s, double *deviation) {
    SCOPED_CONTEXT trial = context_create_scratch(&s->source.work);
    Mesh *meshes = trial.arena ? ARENA_ARRAY(trial.arena, Mesh, s->patchwork.count) : NULL;
    return meshes && to_meshes(s, &trial, meshes) && measure(s, meshes, &trial, deviation);
}

// Asks the library for less until the measured error is small enough. Failing that, nothing is removed.
static bool reduce_within(Simplifier *s, size_t target, double error) {
    double asked = error / 2;
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        double deviation = error;
        if (!reduce(s, target, asked) || !measure_trial(s, &deviation))
            return false;
        if (deviation <= error)
            return true;
        asked *= fmax(0.1, error / deviation * 0.85 / (1 + attempt / 2.0));
        start_over(s);
    }
    return true;
}

bool simplify(Patchwork patchwork, Simplification simplification, const TaskContext *work, Mesh *results) {
    Simplifier s;
    bool going = simplifier_create(&s, patchwork, work);
    size_t target = MAX((size_t)(s.count * simplification.ratio), MIN(s.count, FEWEST_TRIANGLES / 2));
    going = going &&
            (isinf(simplification.error) ? reduce(&s, target, INFINITY)
                                         : reduce_within(&s, target, simplification.error)) &&
            to_meshes(&s, work, results);
    facets_drop(&s.source);
    return going;
}

// Levels from the finest down.
typedef struct Ladder {
    Mesh *meshes[MAX_LEVELS];
    double errors[MAX_LEVELS];
    unsigned count;
} Ladder;

static bool climb_down(Simplifier *s, const TaskContext *work, Ladder *ladder) {
    for (size_t before = s->count; ladder->count < MAX_LEVELS && before / LEVEL_STEP >= FEWEST_TRIANGLES;
         before = s->count) {
        if (!reduce(s, before / LEVEL_STEP, INFINITY))
            return false;
        if (s->count > before * 0.75)
            break;
        unsigned level = ladder->count++;
        Mesh *meshes = ladder->meshes[level] = ARENA_ARRAY(work->arena, Mesh, s->patchwork.count);
        if (!meshes || !to_meshes(s, work, meshes))
            return false;
        ladder->errors[level] = level ? ladder->errors[level - 1] : 0;
        if (!measure(s, meshes, &s->source.work, &ladder->errors[level]))
            return false;
    }
    return true;
}

bool simplify_to_levels(Patchwork patchwork, const TaskContext *work, Mesh *results) {
    Simplifier s;
    Ladder ladder = {};
    bool done = simplifier_create(&s, patchwork, work) && climb_down(&s, work, &ladder);
    facets_drop(&s.source);
    Box box = patchwork_bounds(patchwork);
    for (size_t i = 0; done && i < patchwork.count; i++) {
        Detail detail = {.levels = ARENA_ZEROED(work->arena, Level, ladder.count + 1),
                         .level_count = ladder.count + 1,
                         .centre = box_centre(box),
                         .radius = vec3_length(box_size(box)) / 2};
        for (unsigned k = 0; detail.levels && k < ladder.count; k++)
            detail.levels[ladder.count - 1 - k] =
                (Level){&ladder.meshes[k][i], ladder.errors[k], ladder.meshes[k][i].primitive_count};
        results[i] = (Mesh){.details = arena_copy(work->arena, &detail, 1, sizeof detail), .detail_count = 1};
    }
    return done && !arena_failed(work->arena);
}

const Mesh *mesh_with_levels(const Mesh *mesh, const Mesh *result, Arena *arena) {
    Mesh *copy = arena_copy(arena, mesh, 1, sizeof *mesh);
    Detail *detail = arena_copy(arena, result->details, 1, sizeof *detail);
    Level *levels = arena_copy(arena, result->details->levels, result->details->level_count, sizeof *levels);
    if (!copy || !detail || !levels)
        return NULL;
    levels[detail->level_count - 1] = (Level){mesh, 0, mesh->primitive_count};
    detail->levels = levels;
    copy->details = detail, copy->detail_count = 1;
    return copy;
}
