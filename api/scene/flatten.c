// From placed models to the renderer's instances and lights in world space.
#include "api/scene/load.h"

#include "api/import/common/paint.h"
#include "renderer/geometry/levels.h"
#include "renderer/scene/decals.h"
#include "renderer/scene/subject.h"

// For lines and points without a colour: a slate grey that shows on white and on black.
static const Rgb STROKE_COLOR = {0.10f, 0.12f, 0.155f};
// On a background below this luminance, COLOR_NEUTRAL has the higher contrast ratio, so they keep it.
constexpr float MAX_DARK_LUMINANCE = 0.25f;

// As in glTF, a transform moves and turns a light but changes neither its intensity nor its range.
static bool place_light(Light *light, const Affine *to_world) {
    light->position = affine_point(to_world, light->position);
    light->direction = affine_direction(to_world, light->direction);
    double length = vec3_length(light->direction);
    bool aimed = light->type == LIGHT_DIRECTIONAL || light->type == LIGHT_SPOT;
    return isfinite(vec3_length(light->position)) && (!aimed || (length > 0 && isfinite(length)));
}

static bool is_finite(const Affine *transform) {
    double sum = 0;
    for (int j = 0; j < 4; j++)
        sum += vec3_dot(affine_column(transform, j), affine_column(transform, j));
    return isfinite(sum);
}

static const Material *get_material(const PlacedModel *placed, size_t part_index) {
    return placed->materials ? placed->materials[part_index] : placed->model->parts[part_index].material;
}

static Instance instance_of(const PlacedModel *placed, size_t part_number) {
    const ModelPart *part = &placed->model->parts[part_number];
    return (Instance){.mesh = part->mesh,
                      .material = get_material(placed, part_number),
                      .to_world = affine_multiply(&placed->to_world, &part->to_model),
                      .object = placed->object,
                      .casts_no_shadow = placed->casts_no_shadow,
                      .receives_no_shadow = placed->receives_no_shadow,
                      .allowed_error = placed->allowed_error,
                      .stand_ins = placed->stand_ins};
}

// Lines and points without normals are unlit, so in a default colour they would vanish on a white page.
static bool needs_stroke_color(const Scene *scene, const PlacedModel *placed, size_t part_index) {
    const ModelPart *part = &placed->model->parts[part_index];
    const Material *material = get_material(placed, part_index);
    if (part->mesh->mode == MESH_TRIANGLES || part->mesh->normals || part->mesh->colors ||
        placed->has_color || material->shading == SHADING_UNLIT || material->maps[MAP_COLOR].texture)
        return false;
    bool is_default_white =
        !part->material_name && material->color.r == 1 && material->color.g == 1 && material->color.b == 1;
    bool has_dark_background =
        scene->background == BACKGROUND_COLOR && rgb_luminance(scene->background_color) < MAX_DARK_LUMINANCE;
    return (is_default_white || material_has_neutral_color(material)) && !has_dark_background;
}

// Returns `material` unlit, and if `uses_stroke_color` in STROKE_COLOR; NULL if the allocation failed.
static const Material *create_stroke_material(const Material *material, bool uses_stroke_color,
                                              Arena *arena) {
    Material unlit = *material;
    unlit.shading = SHADING_UNLIT;
    unlit.color = uses_stroke_color ? STROKE_COLOR : unlit.color;
    return arena_copy(arena, &unlit, 1, sizeof unlit);
}

bool stand_in_create(StandIn *stand_in, const Scene *scene, const PlacedModel *list, double below,
                     Arena *arena) {
    size_t count = 0;
    for (const PlacedModel *placed = list; placed; placed = placed->next)
        count += placed->model->part_count;
    Instance *instances = ARENA_ARRAY(arena, Instance, count);
    *stand_in = (StandIn){below, instances, 0};
    for (const PlacedModel *placed = list; placed && instances; placed = placed->next)
        for (size_t i = 0; i < placed->model->part_count; i++) {
            Instance instance = instance_of(placed, i);
            if (needs_stroke_color(scene, placed, i) &&
                !(instance.material = create_stroke_material(instance.material, true, arena)))
                return false;
            if (instance.mesh->primitive_count && is_finite(&instance.to_world))
                instances[stand_in->instance_count++] = instance;
        }
    return instances;
}

const StandIns *stand_ins_create(const PlacedModel *placed, const StandIn *items, size_t count,
                                 Arena *arena) {
    Box box = BOX_EMPTY;
    for (const ModelPart *part = placed->model->parts;
         part < placed->model->parts + placed->model->part_count; part++)
        if (part->mesh->primitive_count)
            box = box_union(box, box_transform(part->mesh->bounds, &part->to_model));
    StandIns stand_ins = {affine_point(&placed->to_world, box_centre(box)),
                          vec3_length(affine_direction(&placed->to_world, box_size(box))) / 2, items, count};
    return arena_copy(arena, &stand_ins, 1, sizeof stand_ins);
}

static uint32_t get_part_number(const Model *model, size_t part_index, uint64_t first_number) {
    return first_number + (model->node_count ? model->parts[part_index].node : part_index);
}

// A node has its own name, or else its object's.
static void add_labels(LoadedScene *loaded, const PlacedModel *placed, uint64_t first_number, Arena *arena) {
    const char *object_name = placed->name ? arena_printf(arena, "%s", placed->name) : NULL;
    for (size_t i = 0; i < placed->model->part_count; i++) {
        const ModelPart *part = &placed->model->parts[i];
        uint32_t number = get_part_number(placed->model, i, first_number);
        if (part->mesh->primitive_count &&
            (!loaded->label_count || loaded->labels[loaded->label_count - 1].number != number))
            loaded->labels[loaded->label_count++] =
                (PartLabel){number, placed->object, part->name && *part->name ? part->name : object_name};
    }
}

// What scene_flatten computes once for all objects that share it.
typedef struct Flattener {
    LoadedScene *loaded;
    const TaskContext *work;
    Memo analyses, stroke_materials; // in a scratch arena
} Flattener;

// The properties of a model that do not depend on where it is placed.
typedef struct ModelAnalysis {
    Subject subject;
    const uint32_t *part_order; // for drawing; NULL for the model's own
} ModelAnalysis;

static const ModelAnalysis *analyze_model(const Flattener *flattener, const PlacedModel *placed) {
    const Model *model = placed->model;
    Arena *scratch = flattener->analyses.arena;
    Instance *parts = ARENA_ARRAY(scratch, Instance, model->part_count);
    ModelAnalysis *analysis = ARENA_ARRAY(scratch, ModelAnalysis, 1);
    if (!parts || !analysis)
        return NULL;
    for (size_t i = 0; i < model->part_count; i++)
        parts[i] = (Instance){.mesh = model->parts[i].mesh,
                              .material = get_material(placed, i),
                              .to_world = model->parts[i].to_model};
    bool is_complete = subject_find(parts, model->part_count, flattener->work, &analysis->subject) &&
                       decals_find_order(parts, model->part_count, flattener->work, &analysis->part_order);
    return is_complete ? analysis : NULL;
}

// Returns NULL if the work was cancelled or an allocation failed.
static const ModelAnalysis *get_analysis(Flattener *flattener, const PlacedModel *placed) {
    static const ModelAnalysis UNCHANGED = {};
    const Model *model = placed->model;
    bool depends_on_material = false;
    for (size_t i = 0; i < model->part_count && !depends_on_material; i++)
        depends_on_material = subject_depends_on_material(model->parts[i].mesh, get_material(placed, i));
    const Detail *detail = model->part_count == 1 ? model->parts->mesh->details : NULL;
    if (!depends_on_material && detail && detail->tessellate) // a shape, a curve or patches
        return &UNCHANGED;
    // Overrides that are alike share their materials, so the first stands for all.
    const void *key[] = {model, depends_on_material ? get_material(placed, 0) : NULL};
    const void **slot = memo_slot(&flattener->analyses, key, sizeof key);
    if (slot && !*slot)
        *slot = analyze_model(flattener, placed);
    return slot ? *slot : NULL;
}

// A cloud may have been given normals only to show its shape, so with no light it keeps its colours.
static bool needs_unlit_shading(const LoadedScene *loaded, const Instance *instance) {
    return instance->mesh->point_spacing > 0 && !loaded->scene.environment &&
           loaded->scene.light_count == 0 && loaded->model_light_count == 0 &&
           rgb_peak(instance->material->emissive) == 0;
}

// Memoizes create_stroke_material.
static const Material *get_stroke_material(Flattener *flattener, const Material *material,
                                           bool uses_stroke_color) {
    const uintptr_t key[] = {(uintptr_t)material, uses_stroke_color};
    const void **slot = memo_slot(&flattener->stroke_materials, key, sizeof key);
    if (slot && !*slot)
        *slot = create_stroke_material(material, uses_stroke_color, flattener->work->arena);
    return slot ? *slot : NULL;
}

// Appends the parts of `placed` to `instances`, with part numbers from `first_number`.
static bool add_parts(Flattener *flattener, const PlacedModel *placed, uint64_t first_number,
                      Instance *instances, Problem *problem) {
    LoadedScene *loaded = flattener->loaded;
    const Model *model = placed->model;
    const ModelAnalysis *analysis = get_analysis(flattener, placed);
    if (!analysis)
        return problem_interrupted(problem);
    const Subject *subject = &analysis->subject;
    loaded->outlier_count += subject->outlier_count;
    loaded->crops_baked_shadow |= subject->crops_baked_shadow;
    for (size_t rank = 0; rank < model->part_count; rank++) {
        size_t i = analysis->part_order ? analysis->part_order[rank] : rank;
        Instance instance = instance_of(placed, i);
        instance.part = get_part_number(model, i, first_number);
        if (!is_finite(&instance.to_world))
            return path_refuse(PATH_INDEX(PATH_KEY(NULL, "objects"), placed->object), problem,
                               "has a part that its transforms put beyond what floating point can hold");
        if (instance.mesh->primitive_count == 0)
            continue;
        instance.subject_box = subject->boxes ? subject->boxes[i] : NULL;
        instance.casts_no_shadow |= instance.subject_box && box_is_empty(*instance.subject_box);
        bool uses_stroke_color = needs_stroke_color(&loaded->scene, placed, i);
        if ((uses_stroke_color || needs_unlit_shading(loaded, &instance)) &&
            !(instance.material = get_stroke_material(flattener, instance.material, uses_stroke_color)))
            return problem_interrupted(problem);
        instances[loaded->scene.instance_count++] = instance;
    }
    return true;
}

bool scene_flatten(LoadedScene *loaded, const TaskContext *work, Problem *problem) {
    Scene *scene = &loaded->scene;
    Instance *instances = ARENA_ARRAY(work->arena, Instance, loaded->part_count);
    Light *lights = ARENA_ARRAY(work->arena, Light, scene->light_count + loaded->model_light_count);
    loaded->labels = ARENA_ARRAY(work->arena, PartLabel, loaded->part_count);
    loaded->object_units = ARENA_ZEROED(work->arena, LengthUnit, scene->object_count);
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    if (!instances || !lights || !loaded->labels || !loaded->object_units || !scratch)
        return problem_interrupted(problem);
    memcpy(lights, scene->lights, scene->light_count * sizeof(Light));
    scene->lights = lights;
    scene->instances = instances;
    Flattener flattener = {loaded, work, {.arena = scratch}, {.arena = scratch}};
    uint64_t numbered = 0; // a node keeps its number whichever others a pose hides
    for (const PlacedModel *placed = loaded->placed, *previous = NULL; placed;
         previous = placed, placed = placed->next) {
        const Model *model = placed->model;
        uint64_t first = numbered + 1;
        numbered += model->node_count ? model->node_count : model->part_count;
        if (numbered > UINT32_MAX)
            return path_refuse(PATH_KEY(NULL, "objects"), problem, "has more nodes than 32 bits can number");
        if (!add_parts(&flattener, placed, first, instances, problem))
            return false;
        add_labels(loaded, placed, first, work->arena);
        LengthUnit *unit = &loaded->object_units[placed->object];
        bool is_first = !previous || previous->object != placed->object;
        *unit = is_first || *unit == model->unit ? model->unit : UNIT_UNKNOWN;
        for (size_t i = 0; i < model->light_count; i++) {
            lights[scene->light_count] = model->lights[i];
            lights[scene->light_count].shadow.enabled = placed->light_shadows;
            scene->light_count += place_light(&lights[scene->light_count], &placed->to_world);
        }
    }
    return (!is_cancelled(work) && !arena_failed(work->arena)) || problem_interrupted(problem);
}
