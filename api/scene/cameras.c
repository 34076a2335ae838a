// The scene's camera and those of its views, with all that is not left to be fitted.
#include "api/scene/loader.h"

#include "renderer/camera/pinhole.h"
#include "renderer/camera/viewport.h"

#include <stdlib.h>

// A name wins over an index.
static const Camera *find_camera(const Model *model, const char *name) {
    for (size_t i = 0; i < model->camera_count; i++)
        if (model->cameras[i].name && strcmp(model->cameras[i].name, name) == 0)
            return &model->cameras[i].camera;
    char *end;
    size_t index = strtoul(name, &end, 10);
    return end != name && *end == '\0' && index < model->camera_count ? &model->cameras[index].camera : NULL;
}

// Lengths grow with the object, so that the camera sees the model as its author did.
static Camera camera_placed(Camera camera, const Affine *to_world) {
    Vec3 view = vec3_unit(vec3_sub(camera.target, camera.position));
    double depth_scale = vec3_length(affine_direction(to_world, view));
    camera.near *= depth_scale;
    camera.far *= depth_scale;
    camera.height *= vec3_length(affine_direction(to_world, vec3_unit(camera.up)));
    camera.position = affine_point(to_world, camera.position);
    camera.target = affine_point(to_world, camera.target);
    camera.up = affine_direction(to_world, camera.up);
    return camera;
}

static bool take_model_camera(const Loader *loader, const CameraSpec *spec, const Path *path,
                              Camera *camera) {
    Phrase known = {};
    for (const PlacedModel *placed = loader->loaded->placed; placed; placed = placed->next) {
        const Model *model = placed->model;
        const Camera *own = find_camera(model, spec->from_model);
        if (own) {
            *camera = camera_placed(*own, &placed->to_world);
            camera->near = isnan(spec->camera.near) ? camera->near : spec->camera.near;
            camera->far = isnan(spec->camera.far) ? camera->far : spec->camera.far;
            return true;
        }
        for (size_t i = 0, listed = strlen(known.text); !listed && i < model->camera_count; i++) {
            const char *name = model->cameras[i].name;
            phrase_add(&known, "%s%zu%s%s", i ? ", " : "", i, name ? " " : "",
                       name ? phrase_quote(name).text : "");
        }
    }
    return path_refuse(PATH_KEY(path, "from_model"), loader->reader.problem, "is %s, but %s%s",
                       phrase_quote(spec->from_model).text,
                       known.text[0] ? "the model's cameras are " : "no model has a camera", known.text);
}

static void take_named_view(NamedView view, Camera *camera) {
    static const double angles[][2] = {[VIEW_FRONT] = {0, 0},
                                       [VIEW_BACK] = {180, 0},
                                       [VIEW_LEFT] = {-90, 0},
                                       [VIEW_RIGHT] = {90, 0},
                                       [VIEW_TOP] = {0, 90},
                                       [VIEW_BOTTOM] = {0, -90},
                                       [VIEW_ISO] = {45, 35.264389682754654}};
    camera->azimuth = angles[view][0];
    camera->elevation = angles[view][1];
}

static void complete_intrinsics(Intrinsics *lens, const Scene *scene) {
    Region viewport = scene_viewport(scene);
    lens->fy = isnan(lens->fy) ? lens->fx : lens->fy;
    lens->cx = isnan(lens->cx) ? (viewport.width - 1) / 2.0 : lens->cx - viewport.x;
    lens->cy = isnan(lens->cy) ? (viewport.height - 1) / 2.0 : lens->cy - viewport.y;
}

static bool settle_camera(const Loader *loader, const CameraSpec *spec, const cJSON *json, const Path *path,
                          Camera *camera) {
    Problem *problem = loader->reader.problem;
    *camera = spec->camera;
    if (json_has(json, "view"))
        take_named_view(spec->view, camera);
    if (camera_has_intrinsics(camera))
        complete_intrinsics(&camera->intrinsics, &loader->loaded->scene);
    if (json_has(json, "world_to_camera") && !camera_place(camera, &spec->world_to_camera))
        return path_refuse(PATH_KEY(path, "world_to_camera"), problem,
                           "must only turn and move; this one scales, shears or mirrors");
    if (spec->from_model && !take_model_camera(loader, spec, path, camera))
        return false;
    return spec->camera.near != 0 || camera->projection == PROJECTION_ORTHOGRAPHIC ||
           path_refuse(PATH_KEY(path, "near"), problem,
                       "must be above 0 for a perspective camera; leave it out to have it fitted");
}

static bool rules_out(const Field *field, const Field *other) {
    for (Words word = field->excludes; word && *word; word++)
        if (strcmp(*word, other->name) == 0)
            return true;
    return field == other || (field == camera_table.fields && other->only_with);
}

// Whether a view names something that takes the place of this key of the scene's camera.
static bool is_overridden(const char *key, const cJSON *view) {
    const Field *field = table_find(&camera_table, key);
    for (const cJSON *item = view->child; item; item = item->next) {
        const Field *own = table_find(&camera_table, item->string);
        if (own && (rules_out(own, field) || (field != camera_table.fields && rules_out(field, own))))
            return true;
    }
    return false;
}

// The view as an object, with the keys of the scene's camera that it leaves open.
static const cJSON *complete_view(const cJSON *view, const cJSON *shared, Arena *arena) {
    Arena *before = json_use_arena(arena);
    cJSON *whole = cJSON_CreateObject();
    if (cJSON_IsString(view))
        cJSON_AddItemReferenceToObject(whole, "view", (cJSON *)view);
    for (cJSON *item = view->child; item; item = item->next)
        cJSON_AddItemReferenceToObject(whole, item->string, item);
    const cJSON *own = cJSON_IsString(view) ? cJSON_Duplicate(whole, true) : view;
    for (cJSON *item = shared && own ? shared->child : NULL; item; item = item->next)
        if (!is_overridden(item->string, own))
            cJSON_AddItemReferenceToObject(whole, item->string, item);
    json_use_arena(before);
    return arena_failed(arena) ? NULL : whole;
}

static bool read_view(const Loader *loader, const cJSON *view, const cJSON *shared, const Path *path,
                      Camera *camera) {
    CameraSpec spec;
    table_start(&camera_table, &spec);
    if (cJSON_IsString(view) && !read_field(&loader->reader, camera_table.named_by, view, path, &spec.view))
        return false;
    if (cJSON_IsString(view) || cJSON_IsObject(view))
        view = complete_view(view, shared, loader->reader.arena);
    if (!view || is_cancelled(loader->work))
        return loader_interrupted(loader);
    return read_object(&loader->reader, &camera_table, view, path, &spec) &&
           settle_camera(loader, &spec, view, path, camera);
}

static bool read_views(const Loader *loader, const cJSON *views, const cJSON *shared) {
    const Path *path = PATH_KEY(PATH_KEY(NULL, "output"), "views");
    Camera *cameras = ARENA_ARRAY(loader->work->arena, Camera, loader->loaded->output.view_count);
    if (!(loader->loaded->cameras = cameras))
        return loader_interrupted(loader);
    if (cJSON_IsString(views))
        return read_view(loader, views, shared, path, cameras);
    size_t index = 0;
    for (const cJSON *view = views->child; view; view = view->next, index++)
        if (!read_view(loader, view, shared, PATH_INDEX(path, index), &cameras[index]))
            return false;
    return true;
}

bool cameras_load(const Loader *loader, const cJSON *root, const SceneSpec *spec) {
    LoadedScene *loaded = loader->loaded;
    const cJSON *json = cJSON_GetObjectItemCaseSensitive(root, "camera");
    loaded->camera_origin = spec->camera.from_model             ? CAMERA_FROM_MODEL
                            : json_has(json, "world_to_camera") ? CAMERA_FROM_MATRIX
                                                                : CAMERA_FROM_FIELDS;
    return settle_camera(loader, &spec->camera, json, PATH_KEY(NULL, "camera"), &loaded->scene.camera) &&
           (loaded->views != VIEWS_LISTED || read_views(loader, spec->output.views, json));
}
