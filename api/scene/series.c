#include "api/scene/series.h"

#include "api/assets/derived.h"
#include "api/base/diagnosis.h"
#include "renderer/prepare/lod.h"
#include "renderer/shadow/cache.h"

#include <inttypes.h>

// Every batch of frames poses the models so often to find where they go. Of a longer animation, a frame
// between two that were tried may reach into the margin.
enum { MAX_POSES_TRIED = 240 };

bool series_load(Series *series, const Request *request, const Host *host, const TaskContext *work,
                 Warnings *warnings, Problem *problem) {
    *series = (Series){.scratch = arena_create_beside(work->arena),
                       .derived = derived_open(host, work->arena, problem),
                       .warnings = warnings};
    return series->scratch && series->derived
               ? scene_load(request, host, work, series->scratch, &series->loaded, warnings, problem)
               : problem_interrupted(problem);
}

void series_end(Series *series) {
    arena_destroy(series->scratch);
    series->scratch = NULL;
}

static const Camera *get_first_camera(const LoadedScene *loaded) {
    return loaded->views == VIEWS_LISTED ? loaded->cameras : &loaded->scene.camera;
}

// Reports what the subject of a flattened scene leaves out, if the camera is aimed at that subject.
static void warn_of_cropping(const LoadedScene *loaded, Warnings *warnings) {
    const Camera *camera = get_first_camera(loaded);
    if (!isnan(camera->position.x) && !isnan(camera->target.x))
        return;
    if (loaded->outlier_count)
        warnings_add(warnings, "outliers-not-framed",
                     "the camera and the ground ignore %" PRIu64
                     " of the triangles, lines and points, which lie "
                     "far from the rest of their model; set camera.position and camera.target to show them",
                     loaded->outlier_count);
    if (loaded->crops_baked_shadow)
        warnings_add(warnings, "shadow-not-framed",
                     "the camera and the ground ignore a model's baked shadow, which may extend beyond the "
                     "image; set camera.position and camera.target to show all of it");
}

static bool load_frame(const Series *series, size_t index, const TaskContext *work, LoadedScene *frame,
                       Problem *problem) {
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    double time = (double)index / series->loaded.output.fps;
    bool loaded = scratch && scene_load_later(&series->loaded, time, work, scratch, frame) &&
                  scene_flatten(frame, work, problem);
    return loaded || problem_interrupted(problem);
}

static bool measure_frame(const Series *series, size_t index, const TaskContext *work, Box *bounds,
                          Problem *problem) {
    SCOPED_CONTEXT brief = context_create_scratch(work);
    LoadedScene frame;
    bool measured = brief.arena && load_frame(series, index, &brief, &frame, problem) &&
                    scene_bounds(&frame.scene, &brief, bounds);
    if (measured && index == 0)
        warn_of_cropping(&frame, series->warnings);
    return measured || problem_interrupted(problem);
}

static bool prepare_frames(Series *series, const TaskContext *work, Problem *problem) {
    Scene *scene = &series->loaded.scene;
    size_t count = series->loaded.output.view_count, tried = MIN(count, MAX_POSES_TRIED);
    Box boxes[MAX_POSES_TRIED];
    for (size_t i = 0; i < tried; i++)
        if (!measure_frame(series, i * (count - 1) / MAX(tried - 1, 1), work, &boxes[i], problem))
            return false;
    series->travels = BOX_EMPTY;
    for (size_t i = 0; i < tried; i++)
        series->travels = box_union(series->travels, boxes[i]);
    Camera steady;
    if (!diagnose_status(camera_fit_boxes(&steady, scene, boxes, tried, work), problem))
        return false;
    scene->camera = steady;
    return true;
}

bool series_prepare(Series *series, const TaskContext *work, Problem *problem) {
    LoadedScene *loaded = &series->loaded;
    if (loaded->views == VIEWS_FRAMES)
        return prepare_frames(series, work, problem);
    bool flattened = scene_flatten(loaded, work, problem);
    series_end(series);
    if (!flattened)
        return false;
    warn_of_cropping(loaded, series->warnings);
    Scene first_view = loaded->scene;
    first_view.camera = *get_first_camera(loaded);
    if (!diagnose_status(lod_check_limit(&first_view, work), problem))
        return false;
    if (loaded->output.view_count > 1 &&
        !(loaded->scene.shadow_cache = shadow_cache_create(&loaded->scene, work->arena)))
        return problem_interrupted(problem);
    if (loaded->views != VIEWS_TURNTABLE)
        return true;
    return diagnose_status(turntable_fit(&series->turntable, &loaded->scene, loaded->output.view_count,
                                         loaded->camera_origin != CAMERA_FROM_FIELDS, work),
                           problem);
}

bool series_view(const Series *series, size_t index, const TaskContext *work, LoadedScene *view,
                 Problem *problem) {
    const LoadedScene *loaded = &series->loaded;
    *view = *loaded;
    view->scene.derived = series->derived;
    if (loaded->views == VIEWS_TURNTABLE)
        view->scene.camera = turntable_camera(&series->turntable, index);
    if (loaded->views == VIEWS_LISTED)
        view->scene.camera = loaded->cameras[index];
    if (loaded->views != VIEWS_FRAMES)
        return true;
    if (!load_frame(series, index, work, view, problem))
        return false;
    view->scene.derived = series->derived;
    view->scene.travels = &series->travels;
    if (loaded->camera_origin != CAMERA_FROM_MODEL) // which may be animated too
        view->scene.camera = loaded->scene.camera;
    return true;
}
