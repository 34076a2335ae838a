#include "api/assets/derived.h"

typedef struct Keeper {
    DerivedCache cache;
    const Host *host;
    Problem *problem;
} Keeper;

typedef struct Building {
    DerivedBuilder *build;
    void *context;
} Building;

static const void *build_entry(void *context, const TaskContext *work, Problem *problem) {
    const Building *building = context;
    const void *results = building->build(building->context, work);
    if (!results)
        problem_interrupted(problem);
    return results;
}

static const void *keep(void *self, Bytes key, DerivedBuilder *build, void *context) {
    const Keeper *keeper = self;
    const Digest words[] = {{"derived"}, digest_of(key.data, key.size)},
                 name = digest_of(words, sizeof words);
    return keeper->host->cached(keeper->host->self, &name, build_entry, &(Building){build, context},
                                keeper->problem);
}

DerivedCache *derived_open(const Host *host, Arena *arena, Problem *problem) {
    Keeper *keeper = ARENA_ARRAY(arena, Keeper, 1);
    if (!keeper)
        return NULL;
    *keeper = (Keeper){{keeper, keep, {.arena = arena}}, host, problem};
    return &keeper->cache;
}
