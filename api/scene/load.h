// From a request to the renderer's Scene, in two steps that are timed apart.
#pragma once

#include "api/assets/sources.h"
#include "api/scene/tables/tables.h"

// An object with geometry. A shape or an inline mesh is a model of one part.
typedef struct PlacedModel {
    const Model *model;
    const Material **materials; // one for each part; NULL for the model's own
    const char *name;           // the object's; may be NULL
    Affine to_world;
    uint32_t object;
    bool casts_no_shadow, receives_no_shadow, light_shadows;
    bool has_color; // the scene gives it one
    float allowed_error;
    const StandIns *stand_ins;
    const struct PlacedModel *next;
} PlacedModel;

// Levels of detail from placed models: one from a list of them, and all for the model that they stand in for.
// False or NULL if memory was refused.
[[nodiscard]] bool stand_in_create(StandIn *stand_in, const Scene *scene, const PlacedModel *list,
                                   double below, Arena *arena);
[[nodiscard]] const StandIns *stand_ins_create(const PlacedModel *placed, const StandIn *items, size_t count,
                                               Arena *arena);

// What a number of the part pass stands for.
typedef struct PartLabel {
    uint32_t number, object;
    const char *name; // may be NULL
} PartLabel;

typedef enum ViewsKind { VIEWS_ONE, VIEWS_TURNTABLE, VIEWS_LISTED, VIEWS_FRAMES } ViewsKind;
typedef enum CameraOrigin { CAMERA_FROM_FIELDS, CAMERA_FROM_MATRIX, CAMERA_FROM_MODEL } CameraOrigin;

typedef struct LoadedScene {
    Scene scene; // its instances and the lights of its models come with scene_flatten
    const char **object_names;
    // For each object, the unit that all of its geometry has, or else UNIT_UNKNOWN. Set by scene_flatten.
    LengthUnit *object_units;
    const PlacedModel *placed;
    size_t part_count, model_light_count; // over all placed models
    PartLabel *labels;                    // come with scene_flatten
    size_t label_count;
    uint64_t outlier_count; // primitives outside the subject (renderer/scene/subject.h); set by scene_flatten
    bool crops_baked_shadow; // likewise

    Output output;
    ViewsKind views;
    const Camera *cameras; // one for each view, if they are listed
    CameraOrigin camera_origin;
    double duration;                // seconds until the last of the chosen animations ends
    struct SceneDocument *document; // in the scratch arena
} LoadedScene;

// Parses, validates and decodes. What the Scene will refer to goes to the work's arena, and the rest,
// `placed` included, to `scratch`.
[[nodiscard]] bool scene_load(const Request *request, const Host *host, const TaskContext *work,
                              Arena *scratch, LoadedScene *loaded, Warnings *warnings, Problem *problem);

// Reads the options as if the body were a model, and loads nothing.
[[nodiscard]] bool scene_check_options(const Option *options, size_t count, Arena *arena, Problem *problem);

// The same scene of VIEWS_FRAMES so many seconds on. Needs the first one's scratch arena, and sets its
// problem.
[[nodiscard]] bool scene_load_later(const LoadedScene *first, double time, const TaskContext *work,
                                    Arena *scratch, LoadedScene *loaded);

// Lists every part and light of the placed models in world space.
[[nodiscard]] bool scene_flatten(LoadedScene *loaded, const TaskContext *work, Problem *problem);
