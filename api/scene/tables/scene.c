#include "api/scene/tables/rows.h"

// clang-format off
#define SCENE(member) MEMBER(SceneSpec, member)
static const Field scene_fields[] = {
    {"objects", FIELD_LIST, SCENE(objects), "What there is to see.", .table = &object_table},
    {"output", FIELD_OBJECT, SCENE(output), "Size, format, passes and views.", .table = &output_table},
    {"camera", FIELD_OBJECT, SCENE(camera), "The view.", .table = &camera_table},
    {"background", FIELD_CHOICE_OR_COLOR, SCENE(background), "What shows where no object does.", FRACTION,
     .choices = WORDS("transparent", "environment")},
    {"lights", FIELD_LIST, SCENE(lights), "With neither lights nor environment, the studio lights the scene.",
     .table = &light_table},
    {"environment", FIELD_OBJECT, SCENE(environment), "Image-based lighting.", .table = &environment_table},
    {"ground", FIELD_BOOLEAN, SCENE(scene.ground),
     "A floor that shows only shadow. Left out, on in the studio.",
     UNSTATED},
    {"sections", FIELD_LIST, SCENE(sections), "Planes that cut the scene open; up to 8.", .table = &section_table},
    {"render", FIELD_OBJECT, SCENE(scene), "Quality and technique.", .table = &render_table},
    {"outline", FIELD_OBJECT, SCENE(scene.outline), "Lines around the objects.", .table = &outline_table},
    {"$schema", FIELD_TEXT, NO_MEMBER, "Ignored; for editors that complete and check JSON."},
};
const Table scene_table = {"Scene", "Right-handed, with Y up and counter-clockwise front faces.",
                           ROWS(scene_fields), .size = sizeof(SceneSpec)};

const ShortName scene_short_names[] = {
    {"model", "objects.0.model"},
    {"width", "output.width"},
    {"height", "output.height"},
    {"format", "output.format"},
    {"pass", "output.pass"},
    {"quality", "output.quality"},
    {"views", "output.views"},
    {"layout", "output.layout"},
    {"columns", "output.columns"},
    {"fps", "output.fps"},
    {"view", "camera.view"},
    {"background", "background"},
    {"ground", "ground"},
    {"azimuth", "camera.azimuth"},
    {"elevation", "camera.elevation"},
    {"fov", "camera.fov"},
    {"color", "objects.0.material.color"},
    {"up", "objects.0.up"},
    {"animation", "objects.0.animation"},
    {"time", "objects.0.time"},
    {"variant", "objects.0.variant"},
    {"plate", "objects.0.plate"},
    {NULL, NULL},
};
// clang-format on
