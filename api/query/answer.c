// Makes what the queries need and nothing else, each thing once, and then answers them in parallel.
#include "api/query/query.h"

#include "renderer/base/memo.h"
#include "renderer/bvh/bvh.h"

#include <inttypes.h>

enum { MAX_QUERY_TASKS = 512 };

// Of an object: a bit for each volume, by its `proxy`, and this one.
enum { WANTS_MEASURES = 1 << USING_COUNT, WANTS_ALL = (2 << USING_COUNT) - 1 };

typedef struct Answering {
    Inquiry *inquiry;
    const Limits *limits;
    const TaskContext *work;
    Problem *problem;
    CollisionWorld world;
    Bvh bvh;
    uint8_t *wants;                 // for each object
    unsigned wanted, wanted_of_all; // of any object, and of every one
    uint32_t *originals; // for each object, the first that may be the same shape and is asked the same
    bool needs_bvh;
    Pick *picks;
    size_t pick_count;
} Answering;

static void want(Answering *answering, size_t id, unsigned bits) {
    answering->wants[id - 1] |= bits;
    answering->wanted |= bits;
}

static void note_needs(Answering *answering, Query *query) {
    answering->needs_bvh |= query->type == QUERY_RAY || query->type == QUERY_SWEEP ||
                            (query->type == QUERY_COLLIDE && query->proxy == USING_MESH);
    if (query->type == QUERY_PICK) {
        answering->picks[answering->pick_count++] =
            (Pick){(int)query->pixel[0], (int)query->pixel[1], &query->finding};
    } else if (query->type == QUERY_MEASURE) {
        want(answering, query->object, WANTS_ALL);
    } else if (query_is_of_all_pairs(query)) {
        answering->wanted_of_all |= 1 << query->proxy;
        answering->wanted |= 1 << query->proxy;
    } else if (query->type == QUERY_COLLIDE) {
        want(answering, (size_t)query->objects[0], 1 << query->proxy);
        want(answering, (size_t)query->objects[1], 1 << query->proxy);
    }
}

static unsigned wants_of(const Answering *answering, size_t object) {
    return answering->wants[object] | answering->wanted_of_all;
}

static bool find_originals(Answering *answering) {
    size_t count = answering->world.scene->object_count;
    Memo firsts = {.arena = answering->work->arena};
    answering->originals = ARENA_ARRAY(firsts.arena, uint32_t, count);
    for (size_t object = 0; answering->originals && object < count; object++) {
        const DrawList *draws = &answering->world.bodies[object].draws;
        uintptr_t key[] = {draws->count ? (uintptr_t)draws->instances[0]->mesh : 0, draws->count,
                           wants_of(answering, object)};
        const void **first = memo_slot(&firsts, key, sizeof key);
        if (!first)
            return false;
        answering->originals[object] = *first ? *(const uint32_t *)*first : object;
        *first = &answering->originals[object];
    }
    return answering->originals;
}

static void measure_object(const Answering *answering, size_t object) {
    const Body *bodies = answering->world.bodies;
    size_t original = answering->originals[object];
    unsigned wants = wants_of(answering, object);
    for (VolumeKind kind = 0; kind < VOLUME_KIND_COUNT; kind++) {
        Volume *volumes = answering->inquiry->volumes[kind + 1];
        if (!(wants >> (kind + 1) & 1))
            continue;
        bool fitted = original == object
                          ? volume_fit(&volumes[object], kind, &bodies[object], answering->work)
                          : volume_fit_like(&volumes[object], &bodies[object], &volumes[original],
                                            &bodies[original], answering->work);
        if (!fitted)
            return;
    }
    if (wants & WANTS_MEASURES)
        answering->inquiry->measures[object] = body_measure(&bodies[object], answering->work);
}

static void measure_original(void *answering, size_t object, unsigned) {
    if (((const Answering *)answering)->originals[object] == object)
        measure_object(answering, object);
}

static void measure_copy(void *answering, size_t object, unsigned) {
    if (((const Answering *)answering)->originals[object] != object)
        measure_object(answering, object);
}

static bool measure_objects(Answering *answering) {
    Inquiry *inquiry = answering->inquiry;
    Arena *arena = answering->work->arena;
    size_t count = answering->world.scene->object_count;
    for (int proxy = USING_MESH + 1; proxy < USING_COUNT; proxy++)
        if (answering->wanted >> proxy & 1)
            inquiry->volumes[proxy] = ARENA_ARRAY(arena, Volume, count);
    if (answering->wanted & WANTS_MEASURES)
        inquiry->measures = ARENA_ARRAY(arena, Measures, count);
    answering->world.bodies = bodies_create(answering->world.scene, answering->work);
    return answering->world.bodies && !arena_failed(arena) &&
           (!answering->wanted ||
            (find_originals(answering) && parallel_for(answering->work, count, measure_original, answering) &&
             parallel_for(answering->work, count, measure_copy, answering)));
}

static bool build_bvh(Answering *answering) {
    const Scene *scene = answering->world.scene;
    const Instance **instances = ARENA_ARRAY(answering->work->arena, const Instance *, scene->instance_count);
    for (size_t i = 0; instances && i < scene->instance_count; i++)
        instances[i] = &scene->instances[i];
    answering->world.bvh = &answering->bvh;
    return instances &&
           bvh_create(&answering->bvh, instances, scene->instance_count, scene->derived, answering->work);
}

// A pick meets what is drawn, which may be another level of detail.
static bool answer_picks(const Answering *answering, const Frame *frame) {
    const DrawList *draws = frame_draw_list(frame);
    Bvh bvh;
    return bvh_create(&bvh, draws->instances, draws->count, answering->world.scene->derived,
                      answering->work) &&
           pixels_find(&bvh, frame_view(frame), draws, answering->picks, answering->pick_count,
                       answering->work);
}

static bool answer_all_pairs(const Answering *answering) {
    Inquiry *inquiry = answering->inquiry;
    uint64_t limit = answering->limits->queries, left = limit;
    for (size_t i = 0; i < inquiry->count; i++) {
        const Query *query = &inquiry->queries[i];
        if (!query_is_of_all_pairs(query))
            continue;
        Pairs *pairs = &inquiry->pairs[query->proxy];
        if (!pairs->objects && !world_collide_all(&answering->world, inquiry->volumes[query->proxy], left,
                                                  answering->work, pairs))
            return false;
        if (pairs->count > left)
            return path_refuse(PATH_INDEX(PATH_KEY(NULL, "queries"), i), answering->problem,
                               "brings the colliding pairs past the %" PRIu64 " that --max-queries allows",
                               limit);
        left -= pairs->count;
    }
    return true;
}

static void answer_one(const Answering *answering, Query *query) {
    const CollisionWorld *world = &answering->world;
    if (query->type == QUERY_RAY)
        query->finding = ray_find(world->bvh, &query->ray, answering->work->isa);
    else if (query->type == QUERY_SWEEP)
        query->impact = world_sweep(world, query->object - 1, query->motion, answering->work);
    else if (query->type == QUERY_COLLIDE && !query_is_of_all_pairs(query))
        query->hit =
            world_collide(world, answering->inquiry->volumes[query->proxy], (uint32_t)query->objects[0] - 1,
                          (uint32_t)query->objects[1] - 1, answering->work);
}

static size_t queries_per_task(const Inquiry *inquiry) { return inquiry->count / MAX_QUERY_TASKS + 1; }

static void answer_some(void *context, size_t index, unsigned) {
    const Answering *answering = context;
    const Inquiry *inquiry = answering->inquiry;
    Span span = chunk_span(index, inquiry->count, queries_per_task(inquiry));
    for (size_t i = span.begin; i < span.end && !is_cancelled(answering->work); i++)
        answer_one(answering, &inquiry->queries[i]);
}

bool inquiry_answer(Inquiry *inquiry, const Scene *scene, const Frame *frame, const Limits *limits,
                    const TaskContext *work, Problem *problem) {
    Answering answering = {inquiry,
                           limits,
                           work,
                           problem,
                           .world.scene = scene,
                           .wants = ARENA_ZEROED(work->arena, uint8_t, scene->object_count),
                           .picks = ARENA_ARRAY(work->arena, Pick, inquiry->count)};
    if (!answering.wants || !answering.picks)
        return problem_interrupted(problem);
    for (size_t i = 0; i < inquiry->count; i++)
        note_needs(&answering, &inquiry->queries[i]);
    bool answered =
        measure_objects(&answering) && (!answering.needs_bvh || build_bvh(&answering)) &&
        answer_all_pairs(&answering) && (!answering.pick_count || answer_picks(&answering, frame)) &&
        parallel_for(work, chunk_count(inquiry->count, queries_per_task(inquiry)), answer_some, &answering);
    return answered || problem_interrupted(problem);
}
