// Walks the tree of objects, and leaves a PlacedModel for each that has geometry.
#include "api/scene/loader.h"

#include "renderer/geometry/levels.h"

// The Euler angles that take each axis to +Y.
static const Vec3 UPRIGHT_ROTATIONS[] = {[UP_Z] = {-90, 0, 0},
                                         [UP_X] = {0, 0, 90},
                                         [UP_NEGATIVE_X] = {0, 0, -90},
                                         [UP_NEGATIVE_Y] = {0, 0, 180},
                                         [UP_NEGATIVE_Z] = {90, 0, 0}};

// A model of one part, with the material that the part has if the scene gives none.
static const Model *model_of_mesh(const Loader *loader, const Mesh *mesh, Vec3 origin, bool two_sided) {
    struct {
        Model model;
        ModelPart part;
    } *single = arena_alloc(loader->reader.arena, 1, sizeof *single);
    if (!single || !mesh) {
        loader_interrupted(loader);
        return NULL;
    }
    single->part = (ModelPart){.mesh = mesh,
                               .material = &loader->plain[two_sided ? 2 : mesh->translucent],
                               .to_model = affine_translation(origin)};
    single->model = (Model){.parts = &single->part, .part_count = 1};
    return &single->model;
}

static const void *build_shape(void *context, const TaskContext *work, Problem *problem) {
    int number = *(int *)context;
    const Mesh *mesh = (number < SHAPE_COUNT ? shape_create : shape_create_cage)(number % SHAPE_COUNT, work);
    if (!mesh)
        problem_interrupted(problem);
    return mesh;
}

static const Model *load_shape(Loader *loader, Shape shape, bool cage) {
    int number = (int)shape + cage * SHAPE_COUNT;
    if (!loader->shapes[number]) {
        const Mesh *mesh = sources_built_in(&loader->sources, "shape", number, build_shape, &number);
        loader->shapes[number] = model_of_mesh(loader, mesh, (Vec3){0, 0, 0}, false);
    }
    return loader->shapes[number];
}

static const Model *pose_model(Loader *loader, const Model *model, const Pose *pose) {
    const char *const names[] = {pose->scene, pose->variant, pose->animation};
    loader_key_add(loader, &model, sizeof model);
    loader_key_add(loader, &pose->time, sizeof pose->time);
    loader_key_add(loader, &pose->plate, sizeof pose->plate);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        loader_key_add(loader, &(bool){names[i] != NULL}, sizeof(bool));
        if (names[i])
            loader_key_add(loader, names[i], strlen(names[i]) + 1);
    }
    const void **slot = loader_key_slot(loader, &loader->poses);
    if (!slot || *slot)
        return slot ? *slot : NULL;
    Model *posed = ARENA_ZEROED(loader->work->arena, Model, 1);
    if (posed && model->pose(model, pose, loader->limits, loader->work, posed, loader->reader.problem))
        return *slot = posed;
    loader_interrupted(loader);
    return NULL;
}

static const Model *load_model(Loader *loader, const ObjectSpec *spec, const cJSON *json, const Path *path) {
    Problem *problem = loader->reader.problem;
    const Source *source = source_find(&loader->sources, spec->model);
    const Model *model = source ? source_model(&loader->sources, source) : NULL;
    if (!model) {
        path_blame(PATH_KEY(path, "model"), problem);
        return NULL;
    }
    Pose pose = spec->pose;
    bool plays = loader->loaded->views == VIEWS_FRAMES && model->animations.count;
    bool timed = plays || json_has(json, "time");
    pose.time += plays ? loader->time : 0;
    pose.plate = json_has(json, "plate") ? pose.plate : PLATE_DEFAULT;
    if (pose.plate == PLATE_DEFAULT && model->omitted_item_count > 0)
        warnings_add(
            loader->sources.warnings, "omitted-items",
            "the default plate omits %zu of the model's build items; plate takes 1 to %zu, or \"all\"",
            model->omitted_item_count, model->plate_count);
    const char *asked = pose.plate       ? "plate"
                        : pose.scene     ? "scene"
                        : pose.variant   ? "variant"
                        : pose.animation ? "animation"
                        : timed          ? "time"
                                         : NULL;
    if (!asked)
        return model;
    if (timed && !pose.animation && model->animations.count == 0) {
        path_refuse(PATH_KEY(path, "time"), problem, "is given, but the model has no animation");
        return NULL;
    }
    if (!model->pose || (pose.plate && model->plate_count == 0)) {
        path_refuse(PATH_KEY(path, asked), problem, "is given, but the model has no %s to choose", asked);
        return NULL;
    }
    pose.animation = timed && !pose.animation ? "0" : pose.animation;
    const Model *posed = pose_model(loader, model, &pose);
    if (!posed)
        path_blame(path, problem);
    else
        loader->loaded->duration = fmax(loader->loaded->duration, posed->duration - spec->pose.time);
    return posed;
}

static const Model *load_geometry(Loader *loader, const ObjectSpec *spec, const cJSON *json,
                                  const Path *path) {
    if (spec->model)
        return load_model(loader, spec, json, path);
    if (!spec->mesh && !spec->curve && !spec->patches)
        return load_shape(loader, spec->shape, json_has(json, "subdivide"));
    Vec3 origin = {0, 0, 0};
    const Mesh *mesh = spec->curve ? curve_load(loader, spec->curve, PATH_KEY(path, "curve"), &origin)
                       : spec->patches
                           ? patches_load(loader, spec->patches, PATH_KEY(path, "patches"), &origin)
                           : inline_mesh_load(loader, spec->mesh, PATH_KEY(path, "mesh"), &origin);
    return model_of_mesh(loader, mesh, origin, spec->patches != NULL);
}

static bool count_objects(Loader *loader, const Path *path, size_t more) {
    loader->object_count += more;
    return loader_within(loader, path, loader->object_count, "objects and parts of models",
                         loader->limits->objects, "--max-objects");
}

// The object itself is counted already, and stands for the model's first part.
static bool count_model(Loader *loader, const Model *model, const Path *path) {
    LoadedScene *loaded = loader->loaded;
    loaded->part_count += model->part_count;
    loaded->model_light_count += model->light_count;
    for (size_t i = 0; i < model->part_count; i++)
        loader->primitive_count += mesh_least_primitives(model->parts[i].mesh);
    return count_objects(loader, path, model->part_count ? model->part_count - 1 : 0) &&
           loader_has_room(loader, path, 0) &&
           loader_within(loader, path, loaded->scene.light_count + loaded->model_light_count, "lights",
                         loader->limits->lights, "--max-lights");
}

// What an object hands down to its children.
typedef struct Lineage {
    Affine to_world;
    uint32_t root;
    uint64_t depth; // 0 above the roots
    bool casts_no_shadow, receives_no_shadow;
    const ObjectSpec *stands_in_for; // inside one of its levels of detail; else NULL
    const Path *its_path;
} Lineage;

static bool load_object(Loader *loader, const cJSON *json, const Path *path, Lineage lineage);

// The level's objects go on a list of their own.
static bool load_level(Loader *loader, const cJSON *json, const Path *path, const Lineage *lineage,
                       double larger, StandIn *stand_in) {
    LevelSpec spec = {};
    if (!read_object(&loader->reader, &level_table, json, path, &spec))
        return false;
    if (spec.below >= larger)
        return path_refuse(PATH_KEY(path, "below"), loader->reader.problem,
                           "must be less than the %g of the level before", larger);
    const PlacedModel *first = NULL, **outer = loader->next_placed;
    loader->next_placed = &first;
    bool loaded = load_object(loader, spec.object, PATH_KEY(path, "object"), *lineage);
    loader->next_placed = outer;
    return loaded &&
           (stand_in_create(stand_in, &loader->loaded->scene, first, spec.below, loader->work->arena) ||
            loader_interrupted(loader));
}

static bool load_levels(Loader *loader, const ObjectSpec *spec, const Path *path, Lineage lineage,
                        PlacedModel *placed) {
    const Path *levels_path = PATH_KEY(PATH_KEY(path, "lod"), "levels");
    if (lineage.stands_in_for)
        return path_refuse(levels_path, loader->reader.problem,
                           "is inside a level; list all levels side by side");
    lineage.stands_in_for = spec, lineage.its_path = path, lineage.depth++;
    size_t count = 0;
    StandIn *items = ARENA_ZEROED(loader->work->arena, StandIn, cJSON_GetArraySize(spec->lod.levels));
    for (const cJSON *item = spec->lod.levels->child; items && item; item = item->next, count++)
        if (is_cancelled(loader->work) ||
            !load_level(loader, item, PATH_INDEX(levels_path, count), &lineage,
                        count ? items[count - 1].below : INFINITY, &items[count]))
            return loader_interrupted(loader);
    placed->stand_ins = items ? stand_ins_create(placed, items, count, loader->work->arena) : NULL;
    return placed->stand_ins || loader_interrupted(loader);
}

static bool place(Loader *loader, const ObjectSpec *spec, const cJSON *json, const Path *path,
                  const Lineage *lineage) {
    const Model *model = load_geometry(loader, spec, json, path);
    model = model ? shaping_apply(loader, model, spec, json, path) : NULL;
    if (!model || !count_model(loader, model, path))
        return false;
    const cJSON *lod = cJSON_GetObjectItemCaseSensitive(json, "lod");
    PlacedModel *placed = ARENA_ARRAY(loader->reader.arena, PlacedModel, 1);
    if (!placed)
        return loader_interrupted(loader);
    *placed = (PlacedModel){.model = model,
                            .name = spec->name,
                            .to_world = lineage->to_world,
                            .object = lineage->root,
                            .allowed_error = cJSON_IsFalse(lod) || !lod ? 0 : spec->lod.error,
                            .light_shadows = json_has(json, "light_shadows")
                                                 ? spec->light_shadows
                                                 : loader->loaded->scene.method != METHOD_RASTER,
                            .casts_no_shadow = lineage->casts_no_shadow,
                            .receives_no_shadow = lineage->receives_no_shadow};
    if (placed->light_shadows &&
        !lights_count_shadowed(loader, model->light_count, PATH_KEY(path, "light_shadows")))
        return false;
    UpAxis up = json_has(json, "up") ? spec->up : model->z_up ? UP_Z : UP_Y;
    if (up != UP_Y) {
        Affine upright = affine_rotation(UPRIGHT_ROTATIONS[up]);
        placed->to_world = affine_multiply(&lineage->to_world, &upright);
    }
    *loader->next_placed = placed;
    loader->next_placed = &placed->next;
    bool inherits = !spec->material && lineage->stands_in_for;
    const cJSON *material = inherits ? lineage->stands_in_for->material : spec->material;
    placed->has_color = json_has(material, "color");
    if (material)
        placed->materials = materials_override(loader, model, material,
                                               PATH_KEY(inherits ? lineage->its_path : path, "material"));
    return (placed->materials || !material) &&
           (!spec->lod.levels || load_levels(loader, spec, path, *lineage, placed));
}

static Affine local_transform(const ObjectSpec *spec, const cJSON *json) {
    if (json_has(json, "matrix"))
        return spec->matrix;
    Affine turn = json_has(json, "rotation") ? affine_rotation(spec->rotation) : AFFINE_IDENTITY;
    return affine_from_columns(vec3_scale(affine_column(&turn, 0), spec->scale.x),
                               vec3_scale(affine_column(&turn, 1), spec->scale.y),
                               vec3_scale(affine_column(&turn, 2), spec->scale.z), spec->position);
}

static bool is_in_range(const Affine *transform) {
    for (int j = 0; j < 4; j++)
        if (!(vec3_length(affine_column(transform, j)) <= 2 * LARGEST_NUMBER))
            return false;
    return true;
}

static bool load_list(Loader *loader, const cJSON *list, const Path *path, const Lineage *parent);

static bool load_object(Loader *loader, const cJSON *json, const Path *path, Lineage lineage) {
    Problem *problem = loader->reader.problem;
    ObjectSpec spec;
    table_start(&object_table, &spec);
    if (!count_objects(loader, path, 1) || !read_object(&loader->reader, &object_table, json, path, &spec))
        return false;
    bool has_geometry = spec.model || spec.mesh || spec.curve || spec.patches || json_has(json, "shape");
    if (!has_geometry && !spec.children)
        return path_refuse(path, problem,
                           "needs \"shape\", \"mesh\", \"model\", \"curve\", \"patches\" or \"children\"");
    if (spec.name && lineage.depth == 1) {
        const char **name = &loader->loaded->object_names[lineage.root];
        if (!(*name = arena_copy(loader->work->arena, spec.name, strlen(spec.name) + 1, 1)))
            return loader_interrupted(loader);
    }
    Affine local = local_transform(&spec, json);
    lineage.to_world = affine_multiply(&lineage.to_world, &local);
    if (!is_in_range(&lineage.to_world))
        return path_refuse(path, problem, "is moved or scaled past %g, with its parents' transforms",
                           LARGEST_NUMBER);
    lineage.casts_no_shadow |= !spec.cast_shadow;
    lineage.receives_no_shadow |= !spec.receive_shadow;
    if (has_geometry && !place(loader, &spec, json, path, &lineage))
        return false;
    return !spec.children || load_list(loader, spec.children, PATH_KEY(path, "children"), &lineage);
}

static bool load_list(Loader *loader, const cJSON *list, const Path *path, const Lineage *parent) {
    if (list->child && !loader_within(loader, path, parent->depth + 1, "levels of objects",
                                      loader->limits->nesting, "--max-nesting"))
        return false;
    uint32_t index = 0;
    for (const cJSON *item = list->child; item; item = item->next, index++) {
        if (is_cancelled(loader->work))
            return loader_interrupted(loader);
        Lineage lineage = *parent;
        lineage.root = parent->depth ? parent->root : index;
        lineage.depth++;
        if (!load_object(loader, item, PATH_INDEX(path, index), lineage))
            return false;
    }
    return true;
}

bool objects_load(Loader *loader, const cJSON *objects, const Path *path) {
    size_t count = (size_t)cJSON_GetArraySize(objects);
    if (!loader_within(loader, path, count, "objects", loader->limits->objects, "--max-objects"))
        return false;
    loader->loaded->scene.object_count = count;
    loader->loaded->scene.primitive_limit = loader->limits->triangles;
    loader->loaded->object_names = ARENA_ZEROED(loader->work->arena, const char *, count);
    Material *plain = ARENA_ARRAY(loader->work->arena, Material, 3);
    if (!loader->loaded->object_names || !plain)
        return loader_interrupted(loader);
    plain[0] = plain[1] = plain[2] = material_default();
    plain[1].alpha_mode = ALPHA_BLEND;
    plain[2].double_sided = true;
    loader->digests = loader->shaped = loader->tessellations.meshes = (Memo){.arena = loader->reader.arena};
    loader->objects = objects;
    loader->plain = plain;
    return !objects || load_list(loader, objects, path, &(Lineage){.to_world = AFFINE_IDENTITY});
}
