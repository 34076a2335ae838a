#include "renderer/environment/environment.h"

#include "renderer/environment/prefilter.h"

// With texels about half a lobe's width apart, even the sun's reflection is round. Odd sizes put texels on
// the folds, and these fill whole blocks.
static const LevelPlan sharp_plan[ENVIRONMENT_LEVELS] = {{PANORAMA_MAX_WIDTH - 1, 0},
                                                         {639, 1.5f},
                                                         {199, 2},
                                                         {95, 3},
                                                         {63, 3},
                                                         {47, 3},
                                                         {39, 3},
                                                         {39, 3},
                                                         {39, 3},
                                                         {39, 3},
                                                         {47, 3}};

typedef struct Prefiltering {
    Environment *environment;
    const HdrImage *panorama;
    const LevelPlan *plan;
    LightTree tree;
    Isa isa;
} Prefiltering;

static int level_size(const Prefiltering *job, int level) {
    return job->environment->radiance.levels[level].width;
}

static size_t level_tasks(const Prefiltering *job, int level) {
    return chunk_count(level_size(job, level), PREFILTER_BLOCK);
}

// The albedo table, and then a band of rows each, from the last level to the first: the slowest tasks first.
static void run_task(void *context, size_t index, unsigned) {
    const Prefiltering *job = context;
    const Mipmap *radiance = &job->environment->radiance;
    if (index-- == 0) {
        KERNEL_FOR(job->isa, prefilter_albedo)(&job->environment->albedo);
        return;
    }
    int level = ENVIRONMENT_LEVELS - 1;
    while (index >= level_tasks(job, level))
        index -= level_tasks(job, level--);
    Span rows = chunk_span(index, level_size(job, level), PREFILTER_BLOCK);
    PrefilterLobe *lobe = KERNEL_FOR(job->isa, prefilter_lobe);
    PrefilterMirror *mirror = KERNEL_FOR(job->isa, prefilter_mirror);
    if (level > 0)
        lobe(&job->tree, radiance, level, job->plan[level].strictness, rows.begin);
    else
        mirror(job->panorama, radiance, rows);
}

// Both halves of an edge hold the same directions, and so do all four corners. Make them agree to the bit.
static void weld_edges(const Mipmap *radiance, int level) {
    int last = (int)radiance->levels[level].width - 1;
    uint32_t *top = mipmap_row(radiance, level, 0), *bottom = mipmap_row(radiance, level, last);
    bottom[0] = top[0];
    for (int i = 0; i < last / 2; i++) {
        top[last - i] = top[i], bottom[last - i] = bottom[i];
        uint32_t *upper = mipmap_row(radiance, level, i), *lower = mipmap_row(radiance, level, last - i);
        lower[0] = upper[0], lower[last] = upper[last];
    }
}

static bool allocate_albedo(Mipmap *albedo, Arena *arena) {
    *albedo = (Mipmap){.format = TEXEL_RGB10};
    mipmap_add_level(albedo, ALBEDO_SIZE, ALBEDO_SIZE);
    return mipmap_alloc_texels(albedo, arena);
}

static bool allocate_maps(Environment *environment, const HdrImage *panorama, const LevelPlan plan[],
                          Arena *arena) {
    *environment = (Environment){.radiance.format = TEXEL_RGB9E5};
    int around = MAX(panorama->width, 2 * panorama->height);
    for (int level = 0; level < ENVIRONMENT_LEVELS; level++) {
        int size = MIN(plan[level].size, around | 1);
        mipmap_add_level(&environment->radiance, size, size);
    }

    return mipmap_alloc_texels(&environment->radiance, arena) && allocate_albedo(&environment->albedo, arena);
}

const Environment *prefilter(const HdrImage *panorama, const LevelPlan plan[ENVIRONMENT_LEVELS],
                             const TaskContext *scratch, Arena *arena) {
    Environment *environment = ARENA_ARRAY(arena, Environment, 1);
    Prefiltering job = {.environment = environment, .panorama = panorama, .plan = plan, .isa = scratch->isa};
    if (!environment || !allocate_maps(environment, panorama, plan, arena) ||
        !light_tree_build(&job.tree, panorama, scratch))
        return NULL;
    size_t tasks = 1;
    for (int level = 0; level < ENVIRONMENT_LEVELS; level++)
        tasks += level_tasks(&job, level);
    if (!parallel_for(scratch, tasks, run_task, &job))
        return NULL;
    for (int level = 0; level < ENVIRONMENT_LEVELS; level++) {
        weld_edges(&environment->radiance, level);
        mipmap_repeat_edges(&environment->radiance, level);
    }
    mipmap_repeat_edges(&environment->albedo, 0);
    environment->average = light_tree_average(&job.tree);
    return environment;
}

const Environment *environment_create(const HdrImage *image, EnvironmentLayout layout,
                                      const TaskContext *work) {
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    HdrImage panorama;
    bool ready = scratch.arena && panorama_from_image(image, layout, &scratch, &panorama);
    return ready ? prefilter(&panorama, sharp_plan, &scratch, work->arena) : NULL;
}

const Environment *environment_create_dark(const TaskContext *work) {
    Environment *environment = ARENA_ZEROED(work->arena, Environment, 1);
    if (!environment || !allocate_albedo(&environment->albedo, work->arena))
        return NULL;
    KERNEL_FOR(work->isa, prefilter_albedo)(&environment->albedo);
    mipmap_repeat_edges(&environment->albedo, 0);
    return environment;
}
