// An object's geometry is subdivided, displaced, simplified and given levels of detail, in that order. Each
// step is cached under the key of the step before and its own settings, and holds only new meshes: the model
// that puts them in place is made anew for each request.
#include "api/scene/loader.h"

#include <inttypes.h>
#include <stdckdint.h>

typedef enum StepKind { STEP_SUBDIVIDE, STEP_DISPLACE, STEP_SIMPLIFY, STEP_LEVELS, STEP_COUNT } StepKind;
static const char *const STEP_KEYS[STEP_COUNT] = {"subdivide", "displacement", "simplify", "lod"};

typedef struct Step {
    StepKind kind;
    Loader *loader;
    const ObjectSpec *spec;
    const Path *path;
    const Model *model;
    const Source *map_source;
    uint64_t room; // for triangles
} Step;

static bool applies_to(const Step *step, const Mesh *mesh) {
    return mesh->mode == MESH_TRIANGLES && mesh->primitive_count > 0 &&
           (step->kind != STEP_DISPLACE || mesh->uvs[0]) && (step->kind != STEP_LEVELS || !mesh->details);
}

static bool is_same_space(const Affine *a, const Affine *b) {
    bool same = true;
    for (int i = 0; i < 12; i++)
        same &= a->m[i / 4][i % 4] == b->m[i / 4][i % 4];
    return same;
}

// How many parts from `first` on are one surface in several materials.
static size_t patchwork_size(const Step *step, size_t first) {
    const ModelPart *parts = step->model->parts;
    size_t end = first;
    while (end < step->model->part_count && applies_to(step, parts[end].mesh) &&
           is_same_space(&parts[end].to_model, &parts[first].to_model))
        end++;
    return end - first;
}

// The model's units to a unit of the part's mesh, for the steps that are given lengths.
static double part_scale(const Step *step, const ModelPart *part) {
    double scale = 0;
    for (int j = 0; j < 3; j++)
        scale = fmax(scale, vec3_length(affine_column(&part->to_model, j)));
    bool matters =
        step->kind == STEP_DISPLACE || (step->kind == STEP_SIMPLIFY && isfinite(step->spec->simplify.error));
    return matters && scale > 1e-15 ? scale : 1;
}

static bool displace_within_limit(const Step *step, Patchwork patchwork, double scale,
                                  const TaskContext *work, Mesh *results) {
    Loader *loader = step->loader;
    const Texture *map = source_texture(&loader->sources, step->map_source, TEXTURE_DATA);
    if (!map)
        return path_blame(PATH_KEY(step->path, "source"), loader->reader.problem);
    Displacement displacement = step->spec->displacement.settings;
    displacement.height /= scale, displacement.tolerance /= scale;
    Displaced outcome = displace(patchwork, &map->data, &displacement, step->room, work, results);
    if (outcome == DISPLACE_PAST_LIMIT)
        return path_refuse(step->path, loader->reader.problem,
                           "needs more than the %" PRIu64
                           " triangles that --max-triangles leaves; raise its tolerance",
                           step->room);
    return outcome == DISPLACED;
}

static bool reshape(const Step *step, Patchwork patchwork, double scale, const TaskContext *work,
                    Mesh *results) {
    const Simplification *wanted = &step->spec->simplify;
    switch (step->kind) {
    case STEP_SUBDIVIDE:
        return subdivide(patchwork, step->spec->subdivide, work, results);
    case STEP_DISPLACE:
        return displace_within_limit(step, patchwork, scale, work, results);
    case STEP_SIMPLIFY:
        return simplify(patchwork, (Simplification){wanted->ratio, wanted->error / scale}, work, results);
    default:
        return simplify_to_levels(patchwork, work, results);
    }
}

// A surface that the model has in several places is reshaped once.
static const Mesh *reshape_once(const Step *step, Span parts, Memo *done, const TaskContext *work) {
    Loader *loader = step->loader;
    size_t count = parts.end - parts.begin;
    const Mesh **meshes = ARENA_ARRAY(loader->reader.arena, const Mesh *, count);
    if (!meshes)
        return NULL;
    for (size_t i = 0; i < count; i++)
        meshes[i] = step->model->parts[parts.begin + i].mesh;
    double scale = part_scale(step, &step->model->parts[parts.begin]);
    loader_key_add(loader, &scale, sizeof scale);
    loader_key_add(loader, meshes, count * sizeof(const Mesh *));
    const void **slot = loader_key_slot(loader, done);
    if (!slot || *slot)
        return slot ? *slot : NULL;
    Mesh *results = ARENA_ARRAY(work->arena, Mesh, count);
    return results && reshape(step, (Patchwork){meshes, count}, scale, work, results) ? *slot = results
                                                                                      : NULL;
}

// Before any work starts: what subdivision will make, or else what must be held to begin with.
static bool has_room(const Step *step) {
    uint64_t triangles = 0;
    for (size_t i = 0; i < step->model->part_count && !is_cancelled(step->loader->work); i++) {
        const Mesh *mesh = step->model->parts[i].mesh;
        if (!applies_to(step, mesh))
            continue;
        uint64_t count = step->kind == STEP_SUBDIVIDE ? subdivided_count(mesh, step->spec->subdivide)
                                                      : mesh->primitive_count;
        if (ckd_add(&triangles, triangles, count))
            triangles = UINT64_MAX;
    }
    return loader_can_make(step->loader, step->path, triangles);
}

// The new mesh of each part, or NULL where it keeps its own.
static const void *build_step(void *context, const TaskContext *work, Problem *problem) {
    Step *step = context;
    const Mesh **meshes = ARENA_ZEROED(work->arena, const Mesh *, step->model->part_count);
    Memo done = {.arena = step->loader->reader.arena};
    bool going = meshes && has_room(step);
    step->room = loader_room(step->loader);
    for (size_t first = 0, count; going && first < step->model->part_count; first += MAX(count, 1)) {
        count = patchwork_size(step, first);
        const Mesh *results = count ? reshape_once(step, (Span){first, first + count}, &done, work) : NULL;
        going = results || count == 0;
        for (size_t i = 0; results && i < count; i++) {
            meshes[first + i] = &results[i];
            step->room -= MIN(step->room, results[i].primitive_count);
        }
    }
    if (!going)
        problem_interrupted(problem);
    return going ? meshes : NULL;
}

static void spell_step(const Step *step) {
    Loader *loader = step->loader;
    const ObjectSpec *spec = step->spec;
    loader_key_add(loader, STEP_KEYS[step->kind], strlen(STEP_KEYS[step->kind]) + 1);
    if (step->kind == STEP_SUBDIVIDE)
        loader_key_add(loader, &spec->subdivide, sizeof spec->subdivide);
    if (step->kind == STEP_SIMPLIFY)
        loader_key_add(loader, &spec->simplify, sizeof spec->simplify);
    if (step->kind == STEP_DISPLACE) {
        Digest map = source_digest(step->map_source);
        loader_key_add(loader, &map, sizeof map);
        loader_key_add(loader, &spec->displacement.settings, sizeof spec->displacement.settings);
    }
}

static bool has_work(const Step *step) {
    for (size_t i = 0; i < step->model->part_count; i++)
        if (applies_to(step, step->model->parts[i].mesh))
            return true;
    return false;
}

static void warn_if_ratio_missed(const Step *step, const Mesh *const *meshes) {
    enum { TOO_FEW_TO_MATTER = 100 };
    double before = 0, after = 0;
    for (size_t i = 0; i < step->model->part_count; i++) {
        before += meshes[i] ? step->model->parts[i].mesh->primitive_count : 0;
        after += meshes[i] ? meshes[i]->primitive_count : 0;
    }
    if (isinf(step->spec->simplify.error) &&
        after > 1.25 * before * step->spec->simplify.ratio + TOO_FEW_TO_MATTER)
        warnings_add(
            step->loader->sources.warnings, "ratio-not-reached",
            "%s keeps %.0f of %.0f triangles; fewer would tear the seams between textures, colours or pieces",
            path_name(step->path).text, after, before);
}

static const Model *model_with_meshes(const Step *step, const Mesh *const *meshes) {
    Arena *arena = step->loader->work->arena;
    Model *model = arena_copy(arena, step->model, 1, sizeof *model);
    ModelPart *parts = arena_copy(arena, step->model->parts, step->model->part_count, sizeof *parts);
    if (!model || !parts)
        return NULL;
    model->parts = parts;
    for (size_t i = 0; i < model->part_count; i++)
        if (meshes[i])
            parts[i].mesh =
                step->kind == STEP_LEVELS ? mesh_with_levels(parts[i].mesh, meshes[i], arena) : meshes[i];
    return arena_failed(arena) ? NULL : model;
}

static const Model *take_step(Step *step, Digest *identity) {
    Loader *loader = step->loader;
    loader_key_add(loader, identity, sizeof *identity);
    spell_step(step);
    if (!loader_key_digest(loader, identity))
        return NULL;
    // Models with one identity may still differ in their materials.
    loader_key_add(loader, identity, sizeof *identity);
    loader_key_add(loader, &step->model, sizeof(const Model *));
    const void **slot = loader_key_slot(loader, &loader->shaped);
    if (!slot || *slot)
        return slot ? *slot : NULL;
    if (!has_work(step)) {
        if (step->kind == STEP_LEVELS)
            return *slot = step->model;
        path_refuse(step->path, loader->reader.problem, "needs triangles%s, and the geometry has none",
                    step->kind == STEP_DISPLACE ? " with texture coordinates" : "");
        return NULL;
    }
    const Mesh *const *meshes = loader_cached(loader, identity, build_step, step);
    if (meshes && step->kind == STEP_SIMPLIFY)
        warn_if_ratio_missed(step, meshes);
    return *slot = meshes ? model_with_meshes(step, meshes) : NULL;
}

static bool is_asked(StepKind kind, const ObjectSpec *spec, const cJSON *json) {
    const cJSON *given = cJSON_GetObjectItemCaseSensitive(json, STEP_KEYS[kind]);
    if (!given || kind != STEP_LEVELS)
        return given;
    return spec->lod.automatic && (!spec->lod.levels || json_has(given, "automatic"));
}

static bool prepare_step(Step *step) {
    Loader *loader = step->loader;
    if (step->kind == STEP_SIMPLIFY && step->spec->simplify.ratio == 0 && isinf(step->spec->simplify.error))
        return path_refuse(step->path, loader->reader.problem, "needs \"ratio\" or \"error\"");
    if (step->kind != STEP_DISPLACE)
        return true;
    step->map_source = source_find(&loader->sources, step->spec->displacement.source);
    return step->map_source || path_blame(PATH_KEY(step->path, "source"), loader->reader.problem);
}

const Model *shaping_apply(Loader *loader, const Model *model, const ObjectSpec *spec, const cJSON *json,
                           const Path *path) {
    Digest identity = {};
    bool identified = false;
    for (StepKind kind = 0; model && kind < STEP_COUNT; kind++) {
        if (!is_asked(kind, spec, json))
            continue;
        Step step = {kind, loader, spec, PATH_KEY(path, STEP_KEYS[kind]), model, NULL, 0};
        identified = identified || model_identify(loader, model, &identity);
        model = identified && prepare_step(&step) ? take_step(&step, &identity) : NULL;
    }
    if (!model)
        loader_interrupted(loader);
    return model;
}
