#include "api/scene/tables/rows.h"

// clang-format off
#define FOCAL_LENGTH RANGE(1e-9, 1e12), UNSTATED
static const Field intrinsics_fields[] = {
    {"fx", FIELD_NUMBER, MEMBER(Intrinsics, fx),
     "The focal length in pixel widths; if orthographic, pixels to a unit of the scene.", FOCAL_LENGTH,
     .required = true},
    {"fy", FIELD_NUMBER, MEMBER(Intrinsics, fy), "The same in pixel heights. Left out, fx.", FOCAL_LENGTH},
    {"cx", FIELD_NUMBER, MEMBER(Intrinsics, cx), "The column on the view axis. Left out, the middle.",
     RANGE(-1e6, 1e6), UNSTATED},
    {"cy", FIELD_NUMBER, MEMBER(Intrinsics, cy), "The row on the view axis. Left out, the middle.",
     RANGE(-1e6, 1e6), UNSTATED},
};
static const Table intrinsics_table = {"Intrinsics", "As OpenCV means them: pixel centres are whole numbers.",
                                       ROWS(intrinsics_fields), .size = sizeof(Intrinsics)};

#define CAMERA(member) MEMBER(CameraSpec, camera.member)
static const Field camera_fields[] = {
    {"projection", FIELD_CHOICE, CAMERA(projection), "How depth affects size.",
     .choices = WORDS("perspective", "orthographic")},
    {"view", FIELD_CHOICE, MEMBER(CameraSpec, view), "A side to look from: front is +Z, and right +X.",
     .choices = WORDS("front", "back", "left", "right", "top", "bottom", "iso"), UNSTATED,
     .excludes = WORDS("position", "azimuth", "elevation")},
    {"position", FIELD_VECTOR, CAMERA(position), "Where the camera stands.", ANY},
    {"target", FIELD_VECTOR, CAMERA(target), "The point in the middle of the picture.", ANY},
    {"up", FIELD_DIRECTION, CAMERA(up), "The direction that is up in the picture.", ANY},
    {"azimuth", FIELD_NUMBER, CAMERA(azimuth), "Degrees about the target: 0 looks from +Z, 90 from +X.", ANY,
     .excludes = WORDS("position")},
    {"elevation", FIELD_NUMBER, CAMERA(elevation), "Degrees above the target.", RANGE(-90, 90),
     .excludes = WORDS("position")},
    {"fov", FIELD_NUMBER, CAMERA(fov), "The vertical field of view, in degrees.",
     .range = {0, 180, .above_min = true, .below_max = true},
     .only_with = 1 << PROJECTION_PERSPECTIVE},
    {"height", FIELD_NUMBER, CAMERA(height), "The picture's height in scene units.", POSITIVE,
     .only_with = 1 << PROJECTION_ORTHOGRAPHIC},
    {"near", FIELD_NUMBER, CAMERA(near),
     "Nothing nearer along the view axis is drawn. Above 0 in perspective.",
     RANGE(0, LARGEST_NUMBER)},
    {"far", FIELD_NUMBER, CAMERA(far), "Nothing farther along the view axis is drawn.", POSITIVE},
    {"margin", FIELD_NUMBER, CAMERA(margin),
     "The share of the picture that fitting leaves free on each side.",
     .range = {0, 0.5, .below_max = true}},
    {"intrinsics", FIELD_OBJECT, CAMERA(intrinsics), "The lens, in pixels.", .table = &intrinsics_table,
     .excludes = WORDS("fov", "height")},
    {"world_to_camera", FIELD_MATRIX, MEMBER(CameraSpec, world_to_camera),
     "The pose as OpenCV means it: x to the right, y down, z forward.", ANY,
     .excludes = WORDS("view", "position", "target", "up", "azimuth", "elevation")},
    {"from_model", FIELD_NAME, MEMBER(CameraSpec, from_model),
     "Uses this camera of the first model that has it.",
     .excludes = WORDS("projection", "view", "position", "target", "up", "azimuth", "elevation", "fov", "margin",
                       "intrinsics", "world_to_camera")},
};
static void preset_camera(void *spec) { ((CameraSpec *)spec)->camera = CAMERA_FITTED; }
const Table camera_table = {"Camera", "What is left out is fitted to the scene.", ROWS(camera_fields),
                            sizeof(CameraSpec), .preset = preset_camera, .named_by = &camera_fields[1]};
// clang-format on
