#include "renderer/camera/turntable.h"

#include "renderer/camera/fit.h"
#include "renderer/camera/viewport.h"
#include "renderer/geometry/shapes.h"

// With more views than this, only so many are tried. What lies between two of them reaches out farther by
// 1 / cos(2 degrees) at most, which the slack covers.
enum { MAX_TRIED = 90 };
constexpr double SLACK = 1.002;

static RenderStatus fit_to(Camera *camera, const DrawList *draws, const Scene *scene,
                           const TaskContext *work) {
    Region viewport = scene_viewport(scene);
    return camera_fit(camera, draws, viewport.width, viewport.height, work);
}

static Vec3 point_turned(Vec3 point, Vec3 pivot, const Affine *turn) {
    return vec3_add(pivot, affine_direction(turn, vec3_sub(point, pivot)));
}

// What is unset stays so.
static Camera camera_turned(Camera camera, Vec3 pivot, size_t step, size_t steps) {
    double angle = 360.0 * (double)step / (double)steps;
    Affine turn = affine_rotation((Vec3){0, angle, 0});
    camera.position = point_turned(camera.position, pivot, &turn);
    camera.target = point_turned(camera.target, pivot, &turn);
    camera.up = affine_direction(&turn, camera.up);
    camera.azimuth += angle;
    return camera;
}

Camera turntable_camera(const Turntable *turntable, size_t index) {
    return camera_turned(turntable->first, turntable->pivot, index, turntable->count);
}

static double camera_distance(const Camera *camera) {
    return vec3_length(vec3_sub(camera->position, camera->target));
}

// Backs the first camera away, or opens its lens, as far as any view needs.
static RenderStatus widen(Turntable *turntable, Camera given, const Scene *scene, const DrawList *draws,
                          const TaskContext *work) {
    Camera *first = &turntable->first;
    double distance = camera_distance(first), fov = first->fov, height = first->height;
    size_t tried = MIN(turntable->count, MAX_TRIED);
    for (size_t i = 1; i < tried; i++) {
        Camera view = camera_turned(given, turntable->pivot, i, tried);
        RenderStatus status = fit_to(&view, draws, scene, work);
        if (status != RENDER_OK)
            return status;
        distance = fmax(distance, camera_distance(&view));
        fov = fmax(fov, view.fov);
        height = fmax(height, view.height);
    }
    double slack = tried < turntable->count ? SLACK : 1;
    if (isnan(given.position.x))
        first->position = vec3_add(
            first->target, vec3_scale(vec3_unit(vec3_sub(first->position, first->target)), distance * slack));
    else if (isnan(given.fov))
        first->fov = fov * slack;
    if (isnan(given.height))
        first->height = height * slack;
    first->near = given.near, first->far = given.far;
    return RENDER_OK;
}

static bool measure(const Scene *scene, const TaskContext *work, DrawList *draws, Box *bounds) {
    *bounds = BOX_EMPTY;
    if (!draw_list_create(draws, scene, work->arena))
        return false;
    DrawList subject = draw_list_get_subject(draws);
    return draws->count == 0 || draw_list_bounds(&subject, &AFFINE_IDENTITY, work, bounds);
}

bool scene_bounds(const Scene *scene, const TaskContext *work, Box *bounds) {
    return measure(scene, work, &(DrawList){}, bounds);
}

RenderStatus turntable_fit(Turntable *turntable, const Scene *scene, size_t count, bool about_scene,
                           const TaskContext *work) {
    DrawList draws;
    Box bounds;
    if (!measure(scene, work, &draws, &bounds))
        return RENDER_INTERRUPTED;
    Vec3 middle = box_is_empty(bounds) ? (Vec3){0, 0, 0} : box_centre(bounds);
    Camera given = scene->camera;
    if (isnan(given.target.x))
        given.target = middle;
    *turntable = (Turntable){given, about_scene ? middle : given.target, count};
    RenderStatus status = fit_to(&turntable->first, &draws, scene, work);
    if (status != RENDER_OK)
        return status;
    if (isnan(given.position.x) && isnan(given.azimuth))
        given.azimuth = CAMERA_DEFAULT_AZIMUTH;
    return widen(turntable, given, scene, &draws, work);
}

RenderStatus camera_fit_boxes(Camera *camera, const Scene *scene, const Box *boxes, size_t count,
                              const TaskContext *work) {
    const Mesh *cube = shape_create(SHAPE_BOX, work);
    Instance *instances = ARENA_ARRAY(work->arena, Instance, count);
    if (!cube || !instances)
        return RENDER_INTERRUPTED;
    Scene stand_in = {.instances = instances};
    for (const Box *box = boxes; box < boxes + count; box++) {
        Affine stretch = affine_scaling(box_size(*box)), move = affine_translation(box_centre(*box));
        if (!box_is_empty(*box))
            instances[stand_in.instance_count++] =
                (Instance){.mesh = cube, .to_world = affine_multiply(&move, &stretch)};
    }
    DrawList draws;
    if (!draw_list_create(&draws, &stand_in, work->arena))
        return RENDER_INTERRUPTED;
    *camera = scene->camera;
    RenderStatus status = fit_to(camera, &draws, scene, work);
    camera->near = scene->camera.near, camera->far = scene->camera.far;
    return status;
}
