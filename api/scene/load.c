// The scene as a whole: the order in which it is read, and its lighting.
#include "api/scene/loader.h"

// What is needed to read the scene again.
typedef struct SceneDocument {
    TaskContext work; // in the scratch arena
    Sources sources;
    const cJSON *root;
} SceneDocument;

// The defaults that depend on the method.
static void settle_tracing(const cJSON *render, Scene *scene) {
    Tracing *tracing = &scene->tracing;
    bool whitted = scene->method == METHOD_RAY_TRACE;
    if (!json_has(render, "samples"))
        tracing->samples = whitted ? 4 : tracing->noise > 0 ? 1024 : 32;
    if (!json_has(render, "bounces"))
        tracing->bounces = whitted ? 8 : 64;
    tracing->denoise &= !whitted;
}

// A scene keeps working when only its method is changed, but is told what then has no part.
static void warn_of_raster_options(const Loader *loader, const cJSON *render, const Scene *scene) {
    static const char *const options[] = {"antialias", "transparency", "path", "ambient_occlusion"};
    for (size_t i = scene->antialias == ANTIALIAS_NONE; i < COUNT_OF(options); i++)
        if (scene->method != METHOD_RASTER && json_has(render, options[i]))
            warnings_add(loader->sources.warnings, "raster-only",
                         "render.%s is only for method \"raster\"; a tracer has its own way", options[i]);
}

static bool check_render(const Loader *loader, const Scene *scene) {
    if (scene->layers && scene->transparency != TRANSPARENCY_DEPTH_PEELING)
        return path_refuse(PATH_KEY(PATH_KEY(NULL, "render"), "layers"), loader->reader.problem,
                           "is only for transparency \"depth-peeling\"");
    if (scene->depth_prepass && scene->path != PATH_FORWARD)
        return path_refuse(PATH_KEY(PATH_KEY(NULL, "render"), "depth_prepass"), loader->reader.problem,
                           "is only for path \"forward\"; the deferred path finds all depths first anyway");
    return true;
}

static const void *build_studio(void *, const TaskContext *work, Problem *problem) {
    const Environment *studio = environment_create_studio(work);
    if (!studio)
        problem_interrupted(problem);
    return studio;
}

static bool load_environment(Loader *loader, const EnvironmentSpec *spec, Scene *scene) {
    const Path *path = PATH_KEY(NULL, "environment");
    if (strcasecmp(spec->source, STUDIO_SOURCE) != 0) {
        const Source *source = source_find(&loader->sources, spec->source);
        scene->environment = source ? source_environment(&loader->sources, source, spec->layout) : NULL;
    } else if (spec->layout == ENVIRONMENT_EQUIRECTANGULAR) {
        scene->environment = sources_built_in(&loader->sources, "studio", 0, build_studio, NULL);
    } else {
        return path_refuse(PATH_KEY(path, "layout"), loader->reader.problem,
                           "is for an image, not the studio");
    }
    scene->environment_intensity = spec->intensity;
    scene->environment_rotation = spec->rotation;
    return scene->environment || path_blame(PATH_KEY(path, "source"), loader->reader.problem);
}

static void set_background(const SceneSpec *spec, Scene *scene) {
    static const BackgroundType backgrounds[] = {[CHOSE_TRANSPARENT] = BACKGROUND_TRANSPARENT,
                                                 [CHOSE_ENVIRONMENT] = BACKGROUND_ENVIRONMENT,
                                                 [CHOSE_COLOR] = BACKGROUND_COLOR};
    scene->background = backgrounds[spec->background.choice];
    scene->background_color = spec->background.color;
}

static bool settle_surroundings(Loader *loader, const cJSON *root, const SceneSpec *spec, Scene *scene) {
    scene->studio = !spec->lights && !json_has(root, "environment");
    if (!json_has(root, "ground"))
        scene->ground = scene->studio;
    if (scene->studio || json_has(root, "environment"))
        return load_environment(loader, &spec->environment, scene);
    return scene->background != BACKGROUND_ENVIRONMENT ||
           path_refuse(PATH_KEY(NULL, "background"), loader->reader.problem,
                       "is \"environment\", but a scene with lights has none unless it names one; add "
                       "\"environment\": \"studio\"");
}

static void loader_start(Loader *loader, const Sources *sources, const TaskContext *work, Arena *scratch,
                         LoadedScene *loaded) {
    *loaded = (LoadedScene){};
    *loader = (Loader){
        .reader = {scratch, sources->problem},
        .sources = *sources,
        .work = work,
        .limits = &sources->host->limits,
        .loaded = loaded,
        .next_placed = &loaded->placed,
        .poses = {.arena = scratch},
        .material_texts = {.arena = scratch},
        .materials = {.arena = scratch},
    };
    table_start(&material_table, &loader->blank_material);
}

static bool read_scene(Loader *loader, SceneDocument *document) {
    const cJSON *root = document->root, *output = cJSON_GetObjectItemCaseSensitive(root, "output");
    SceneSpec spec;
    table_start(&scene_table, &spec);
    if (!root || !read_object(&loader->reader, &scene_table, root, NULL, &spec))
        return false;
    Scene *scene = &loader->loaded->scene;
    *scene = spec.scene;
    set_background(&spec, scene); // before objects_load, which chooses the colour of lines by it
    const cJSON *render = cJSON_GetObjectItemCaseSensitive(root, "render");
    settle_tracing(render, scene);
    warn_of_raster_options(loader, render, scene);
    bool read = check_render(loader, scene) && output_begin(loader, output, &spec.output) &&
                lights_load(loader, spec.lights, scene) && sections_load(loader, spec.sections, scene) &&
                objects_load(loader, spec.objects, PATH_KEY(NULL, "objects")) &&
                settle_surroundings(loader, root, &spec, scene) &&
                lights_choose_explained(loader, output, &spec.output, scene) &&
                output_finish(loader, output, &spec.output) && cameras_load(loader, root, &spec);
    document->sources = loader->sources; // so that no frame fetches or hashes anything again
    loader->loaded->document = document;
    return read;
}

bool scene_load(const Request *request, const Host *host, const TaskContext *work, Arena *scratch,
                LoadedScene *loaded, Warnings *warnings, Problem *problem) {
    SceneDocument *document = ARENA_ARRAY(scratch, SceneDocument, 1);
    if (!document)
        return problem_interrupted(problem);
    document->work = context_with_arena(work, scratch);
    document->sources = sources_start(request, host, &document->work, warnings, problem);
    Loader loader;
    loader_start(&loader, &document->sources, work, scratch, loaded);
    document->root = document_read(&loader);
    return read_scene(&loader, document);
}

bool scene_load_later(const LoadedScene *first, double time, const TaskContext *work, Arena *scratch,
                      LoadedScene *loaded) {
    Loader loader;
    loader_start(&loader, &first->document->sources, work, scratch, loaded);
    loader.time = time;
    return read_scene(&loader, first->document);
}
