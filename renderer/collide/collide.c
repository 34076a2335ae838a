#include "renderer/collide/collide.h"

#include <stdatomic.h>
#include <stdlib.h>

enum { OBJECTS_PER_TASK = 8 };
constexpr uint32_t ANY_OTHER = UINT32_MAX;

typedef struct Sweep {
    const CollisionWorld *world;
    const TaskContext *work;
    uint32_t mover, obstacle; // objects
    Vec3 motion;
    const PlacedTree *part; // of the mover
    Impact impact;
} Sweep;

static double sweep_against(void *context, uint32_t instance) {
    Sweep *sweep = context;
    Contact *first = &sweep->impact.contact;
    uint32_t object = sweep->world->scene->instances[instance].object;
    if (object != sweep->mover && (sweep->obstacle == ANY_OTHER || object == sweep->obstacle) &&
        KERNEL_FOR(sweep->work->isa, trees_meet)(sweep->part, &sweep->world->bvh->placed[instance],
                                                 sweep->motion, sweep->work, first))
        sweep->impact.object = object;
    return first->time == 0 || is_cancelled(sweep->work) ? -1 : first->time;
}

static Impact sweep_run(const CollisionWorld *world, uint32_t mover, uint32_t obstacle, Vec3 motion,
                        const TaskContext *work) {
    Sweep sweep = {world, work, mover, obstacle, motion, .impact.contact = CONTACT_NONE};
    const Body *body = &world->bodies[mover];
    for (uint32_t i = 0; i < body->count && sweep.impact.contact.time > 0 && !is_cancelled(work); i++) {
        sweep.part = &world->bvh->placed[body->first + i];
        if (!sweep.part->tree)
            continue;
        MovingBox moving = {box_transform(sweep.part->tree->box, &sweep.part->to_world), motion};
        KERNEL_FOR(work->isa, tree_search)(&world->bvh->top, moving, sweep_against, &sweep);
    }
    return sweep.impact;
}

Impact world_sweep(const CollisionWorld *world, uint32_t object, Vec3 motion, const TaskContext *work) {
    return sweep_run(world, object, ANY_OTHER, motion, work);
}

bool world_collide(const CollisionWorld *world, const Volume *volumes, uint32_t a, uint32_t b,
                   const TaskContext *work) {
    if (volumes)
        return volumes_overlap(&volumes[a], &volumes[b]);
    // The same way round whichever way it is asked, so that rounding cannot give two answers.
    uint32_t parts_a = world->bodies[a].count, parts_b = world->bodies[b].count;
    bool a_moves = parts_a != parts_b ? parts_a < parts_b : a < b;
    return sweep_run(world, a_moves ? a : b, a_moves ? b : a, (Vec3){0, 0, 0}, work).contact.time == 0;
}

// What one task has found: the lesser object of each pair in the high half.
typedef struct Found {
    uint64_t *pairs;
    size_t count, capacity;
} Found;

typedef struct Survey {
    const CollisionWorld *world;
    const Volume *volumes;
    const TaskContext *work; // with its results in a scratch arena
    Box *boxes;
    Tree tree;
    Found *found;
    size_t most;
    atomic_size_t count;
} Survey;

typedef struct Neighbours {
    Survey *survey;
    Found *found;
    uint32_t object;
} Neighbours;

static double try_neighbour(void *context, uint32_t other) {
    const Neighbours *of = context;
    Survey *survey = of->survey;
    Found *found = of->found;
    if (survey->count > survey->most || is_cancelled(survey->work))
        return -1;
    if (other <= of->object ||
        !world_collide(survey->world, survey->volumes, of->object, other, survey->work))
        return 1;
    uint64_t *pairs =
        arena_grow(survey->work->arena, found->pairs, &found->capacity, found->count + 1, sizeof *pairs);
    if (!pairs)
        return -1;
    found->pairs = pairs;
    pairs[found->count++] = (uint64_t)of->object << 32 | other;
    survey->count++;
    return 1;
}

static int compare_pairs(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static void survey_objects(void *context, size_t index, unsigned) {
    Survey *survey = context;
    Found *found = &survey->found[index];
    Span span = chunk_span(index, survey->world->scene->object_count, OBJECTS_PER_TASK);
    TreeSearch *search = KERNEL_FOR(survey->work->isa, tree_search);
    for (size_t i = span.begin; i < span.end; i++)
        search(&survey->tree, (MovingBox){.box = survey->boxes[i]}, try_neighbour,
               &(Neighbours){survey, found, i});
    if (found->count)
        qsort(found->pairs, found->count, sizeof *found->pairs, compare_pairs);
}

static bool survey_run(Survey *survey, Arena *results, Pairs *pairs) {
    const TaskContext *work = survey->work;
    size_t count = survey->world->scene->object_count, tasks = chunk_count(count, OBJECTS_PER_TASK);
    survey->boxes = ARENA_ARRAY(work->arena, Box, count);
    survey->found = ARENA_ZEROED(work->arena, Found, tasks);
    if (!survey->boxes || !survey->found)
        return false;
    for (size_t i = 0; i < count; i++)
        survey->boxes[i] =
            survey->volumes ? volume_reach(&survey->volumes[i]) : survey->world->bodies[i].draws.box;
    if (!tree_of_boxes(&survey->tree, survey->boxes, count, work) ||
        !parallel_for(work, tasks, survey_objects, survey))
        return false;
    *pairs = (Pairs){.count = survey->count};
    if (pairs->count > survey->most)
        return true;
    uint32_t (*next)[2] = pairs->objects = arena_alloc(results, pairs->count, sizeof *next);
    for (const Found *found = survey->found; next && found < survey->found + tasks; found++)
        for (size_t i = 0; i < found->count; i++, next++)
            (*next)[0] = found->pairs[i] >> 32, (*next)[1] = (uint32_t)found->pairs[i];
    return next != NULL;
}

bool world_collide_all(const CollisionWorld *world, const Volume *volumes, size_t most,
                       const TaskContext *work, Pairs *pairs) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    return scratch.arena && survey_run(&(Survey){world, volumes, &scratch, .most = most}, work->arena, pairs);
}
