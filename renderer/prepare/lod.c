#include "renderer/prepare/lod.h"

#include "renderer/base/memo.h"
#include "renderer/camera/fit.h"
#include "renderer/camera/turntable.h"
#include "renderer/camera/viewport.h"
#include "renderer/geometry/levels.h"

constexpr double USUAL_ERROR = 1.0 / 3; // pixels

// With fewer instances than the first, fitting the camera is fast in any arrangement.
enum { MIN_CHECKED_INSTANCES = 1024, SAMPLE_SIZE = 256 };

// A level that has no mesh yet.
typedef struct Refinement {
    const Detail *detail;
    unsigned level;
    size_t instance_index; // in Chooser.instances
} Refinement;

typedef struct Chooser {
    const View *view;
    const TaskContext *work;
    double corner_secant; // of the angle between the line of sight and the picture's farthest corner
    uint64_t primitives_left;
    const DerivedCache *cache;
    Memo refined;        // the meshes of levels that had none
    Instance *instances; // NULL if primitives are only counted
    size_t count, capacity;
    Refinement *refinements; // tessellated last, once the total is known to be within the limit
    size_t refinement_count, refinement_capacity;
} Chooser;

// At least the most that a transform lengthens anything, and exactly that without shear.
static double greatest_stretch(const Affine *transform, bool without_y) {
    Vec3 x = affine_column(transform, 0), y = without_y ? (Vec3){} : affine_column(transform, 1),
         z = affine_column(transform, 2);
    double xy = fabs(vec3_dot(x, y)), yz = fabs(vec3_dot(y, z)), zx = fabs(vec3_dot(z, x));
    return sqrt(MAX(vec3_dot(x, x) + xy + zx, MAX(vec3_dot(y, y) + xy + yz, vec3_dot(z, z) + yz + zx)));
}

// The most pixels that a unit of the world can span anywhere in a sphere.
static double magnification(const Chooser *chooser, Vec3 centre, double radius) {
    const View *view = chooser->view;
    double scale = view_scale(view), pixels = scale / MIN(view->pixel_width, view->pixel_height);
    if (!view->perspective)
        return pixels;
    Vec3 seen = affine_point(&view->to_view, centre);
    double reach = radius * scale, beside = sqrt(seen.x * seen.x + seen.y * seen.y) + reach;
    // The second term keeps what is outside the picture, and only casts a shadow, from seeming near.
    double depth =
        MAX(MAX(-seen.z - reach, (vec3_length(seen) - reach) / chooser->corner_secant), view->near);
    double secant = sqrt(1 + beside * beside / (depth * depth));
    return pixels / depth * MIN(secant, chooser->corner_secant);
}

static unsigned choose_level(const Chooser *chooser, const Instance *instance, const Detail *detail) {
    const Affine *to_world = &instance->to_world;
    double stretch = greatest_stretch(to_world, false);
    double pixels = magnification(chooser, affine_point(to_world, detail->centre), detail->radius * stretch) *
                    (detail->exact_along_y ? greatest_stretch(to_world, true) : stretch);
    double allowed = instance->allowed_error > 0 ? instance->allowed_error : USUAL_ERROR;
    unsigned level = 0;
    while (level + 1 < detail->level_count && detail->levels[level].error * pixels > allowed)
        level++;
    return level;
}

static const void *tessellate(void *context, const TaskContext *work) {
    const Refinement *wanted = context;
    return level_tessellate(wanted->detail, wanted->level, work);
}

// A level of a cached mesh is kept beside it, and any other lasts for this view.
static const Mesh *refine(Chooser *chooser, const Mesh *mesh, Refinement wanted) {
    const DerivedCache *cache = chooser->cache;
    const uint64_t key[] = {(uintptr_t)tessellate, mesh_key(mesh).stamp, (uintptr_t)wanted.detail,
                            wanted.level};
    const void **slot = memo_slot(&chooser->refined, key, sizeof key);
    if (slot && !*slot)
        *slot = cache && mesh_key(mesh).stamp
                    ? cache->keep(cache->host, (Bytes){(const uint8_t *)key, sizeof key}, tessellate, &wanted)
                    : tessellate(&wanted, chooser->work);
    return slot ? *slot : NULL;
}

static RenderStatus add(Chooser *chooser, const Instance *instance, const Detail *detail) {
    unsigned number = detail ? choose_level(chooser, instance, detail) : 0;
    Level level =
        detail ? detail->levels[number] : (Level){instance->mesh, 0, instance->mesh->primitive_count};
    if (level.primitive_count > chooser->primitives_left)
        return RENDER_TOO_DETAILED;
    chooser->primitives_left -= level.primitive_count;
    if (!chooser->instances)
        return RENDER_OK;
    Arena *arena = chooser->work->arena;
    chooser->instances =
        arena_grow(arena, chooser->instances, &chooser->capacity, chooser->count + 1, sizeof(Instance));
    if (!chooser->instances || (chooser->count % 4096 == 0 && is_cancelled(chooser->work)))
        return RENDER_INTERRUPTED;
    if (!level.mesh) {
        chooser->refinements = arena_grow(arena, chooser->refinements, &chooser->refinement_capacity,
                                          chooser->refinement_count + 1, sizeof(Refinement));
        if (!chooser->refinements)
            return RENDER_INTERRUPTED;
        chooser->refinements[chooser->refinement_count++] = (Refinement){detail, number, chooser->count};
    }
    chooser->instances[chooser->count] = *instance;
    chooser->instances[chooser->count++].mesh = level.mesh ? level.mesh : instance->mesh;
    return RENDER_OK;
}

static bool apply_refinements(Chooser *chooser) {
    for (size_t i = 0; i < chooser->refinement_count; i++) {
        Instance *instance = &chooser->instances[chooser->refinements[i].instance_index];
        instance->mesh = refine(chooser, instance->mesh, chooser->refinements[i]);
        if (!instance->mesh)
            return false;
    }
    return true;
}

// Thinning would change how much shows through a cloud that is translucent, or whose points have a set size.
static bool keeps_every_point(const Instance *instance) {
    return instance->mesh->mode == MESH_POINTS &&
           (instance_layer(instance) != LAYER_SOLID || instance->material->point_size > 0);
}

static RenderStatus add_pieces(Chooser *chooser, const Instance *instance) {
    const Mesh *mesh = instance->mesh;
    if (!mesh->details || keeps_every_point(instance))
        return add(chooser, instance, NULL);
    RenderStatus status = RENDER_OK;
    for (uint32_t i = 0; i < mesh->detail_count && status == RENDER_OK; i++)
        status = add(chooser, instance, &mesh->details[i]);
    return status;
}

// NULL if the object is large enough to be drawn itself.
static const StandIn *choose_stand_in(const Chooser *chooser, const StandIns *list) {
    double size = 2 * list->radius * magnification(chooser, list->centre, 0);
    const StandIn *chosen = NULL;
    for (size_t i = 0; i < list->count && size < list->items[i].below; i++)
        chosen = &list->items[i];
    return chosen;
}

static RenderStatus add_stand_in(Chooser *chooser, const StandIn *stand_in, uint32_t part) {
    RenderStatus status = RENDER_OK;
    for (size_t i = 0; i < stand_in->instance_count && status == RENDER_OK; i++) {
        Instance instance = stand_in->instances[i];
        instance.part = part;
        status = add_pieces(chooser, &instance);
    }
    return status;
}

static RenderStatus add_all(Chooser *chooser, const DrawList *whole) {
    RenderStatus status = RENDER_OK;
    for (uint32_t i = 0; i < whole->count && status == RENDER_OK; i++) {
        const Instance *instance = whole->instances[i];
        const StandIn *stand_in = instance->stand_ins ? choose_stand_in(chooser, instance->stand_ins) : NULL;
        if (!stand_in)
            status = add_pieces(chooser, instance);
        else if (i == 0 || whole->instances[i - 1]->stand_ins != instance->stand_ins)
            status = add_stand_in(chooser, stand_in, instance->part);
    }
    return status;
}

static bool offers_choice(const DrawList *draws) {
    for (uint32_t i = 0; i < draws->count; i++)
        if (draws->instances[i]->mesh->details || draws->instances[i]->stand_ins)
            return true;
    return false;
}

static Chooser create_chooser(const View *view, uint64_t primitive_limit, const TaskContext *work) {
    Vec3 corner = view_point(view, 2 * view->centre_x < view->width ? view->width : 0,
                             2 * view->centre_y < view->height ? view->height : 0);
    return (Chooser){
        .view = view,
        .work = work,
        .refined = {.arena = work->arena},
        .corner_secant = vec3_length(corner),
        .primitives_left =
            primitive_limit ? MIN(primitive_limit, SCENE_MAX_PRIMITIVES) : SCENE_MAX_PRIMITIVES,
    };
}

RenderStatus lod_choose(const DrawList *whole, const View *view, uint64_t primitive_limit,
                        const DerivedCache *cache, const TaskContext *work, DrawList *chosen) {
    *chosen = *whole;
    if (!offers_choice(whole))
        return RENDER_OK;
    Chooser chooser = create_chooser(view, primitive_limit, work);
    chooser.cache = cache;
    chooser.instances = ARENA_ARRAY(work->arena, Instance, whole->count);
    chooser.capacity = whole->count;
    RenderStatus status = chooser.instances ? add_all(&chooser, whole) : RENDER_INTERRUPTED;
    if (status != RENDER_OK)
        return status;
    Scene scene = {.instances = chooser.instances, .instance_count = chooser.count};
    return apply_refinements(&chooser) && draw_list_create(chosen, &scene, work->arena) ? RENDER_OK
                                                                                        : RENDER_INTERRUPTED;
}

// Counts the primitives of `scene` in a view that shows them smaller than its fitted camera will, from any
// azimuth: one that is fitted to a cube around the scene, with fewer pixels.
static RenderStatus count_in_loose_view(const Scene *scene, const TaskContext *work) {
    DrawList draws;
    if (!draw_list_create(&draws, scene, work->arena))
        return RENDER_INTERRUPTED;
    Vec3 centre = box_centre(draws.subject_box);
    Box cube = box_grown((Box){centre, centre}, box_longest_side(draws.subject_box) / 2);
    Camera camera;
    if (camera_fit_boxes(&camera, scene, &cube, 1, work) != RENDER_OK)
        return RENDER_OK; // the exact fit reports what is wrong
    if (isnan(scene->camera.fov) && camera.fov == FOV_INSIDE_SCENE)
        camera.fov = MAX_FITTED_FOV;
    camera.near = isnan(camera.near) ? 0 : camera.near;
    camera.far = INFINITY;
    Region viewport = scene_viewport(scene);
    View view = view_of_camera(&camera, viewport.width, viewport.height, 1, draws.box, draws.subject_box);
    view = view_resized(&view, (int)ceil(0.75 * view.width), (int)ceil(0.75 * view.height));
    Chooser chooser = create_chooser(&view, scene->primitive_limit, work);
    return add_all(&chooser, &draws);
}

RenderStatus lod_check_limit(const Scene *scene, const TaskContext *work) {
    if (scene->instance_count < MIN_CHECKED_INSTANCES || scene->primitive_limit == 0)
        return RENDER_OK;
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    Instance *sample = scratch.arena ? ARENA_ARRAY(scratch.arena, Instance, SAMPLE_SIZE) : NULL;
    if (!sample)
        return RENDER_INTERRUPTED;
    // A sample spares the scenes that are well within the limit a pass over all instances.
    for (size_t i = 0; i < SAMPLE_SIZE; i++)
        sample[i] = scene->instances[(size_t)(fmod(0.6180339887 * i, 1) * scene->instance_count)];
    Scene sampled = *scene;
    sampled.instances = sample, sampled.instance_count = SAMPLE_SIZE;
    sampled.primitive_limit = scene->primitive_limit * SAMPLE_SIZE / scene->instance_count / 2 + 1;
    RenderStatus status = count_in_loose_view(&sampled, &scratch);
    return status == RENDER_TOO_DETAILED ? count_in_loose_view(scene, &scratch) : status;
}
