// The contents of a model file, independent of its format. Immutable once imported.
#pragma once

#include "api/base/limits.h"
#include "api/base/problem.h"
#include "api/import/common/length_unit.h"
#include "renderer/scene/scene.h"

constexpr uint32_t NO_PARENT = UINT32_MAX;

// A node of the file's hierarchy: a glTF node, an OBJ object or group, a 3MF object. Nodes have no transform,
// because ModelPart.to_model includes those of all ancestors.
typedef struct ModelNode {
    const char *name; // may be NULL
    uint32_t parent;  // an index into Model.nodes, or NO_PARENT; there are no cycles
} ModelNode;

// One mesh with one material.
typedef struct ModelPart {
    const Mesh *mesh; // after mesh_finish
    const Material *material;
    Affine to_model;           // includes the offset of coordinates that are too large for float precision
    const char *name;          // usually that of its node; may be NULL
    uint32_t node;             // an index into Model.nodes, if there are any; a node's parts are consecutive
    const char *material_name; // may be NULL
} ModelPart;

typedef struct ModelCamera {
    const char *name; // may be NULL
    Camera camera;    // in model space
} ModelCamera;

enum { PLATE_DEFAULT = 0, PLATE_ALL = -1 };

// Selects one arrangement of a model. A name may also be a decimal index; NULL selects the default.
typedef struct Pose {
    const char *scene, *variant, *animation;
    double time; // seconds into the animation
    int plate;   // a 3MF build plate, from 1; or PLATE_ALL; or PLATE_DEFAULT, the first that is not empty
} Pose;

typedef struct NameList {
    const char **names; // "" where the file gives none
    size_t count;
} NameList;

typedef struct Model Model;

// Writes the arrangement that `pose` selects to `posed`, in the arena of `work`. The result shares unchanged
// meshes with `model`. A selection that the model lacks is PROBLEM_INVALID, with "/scene", "/variant",
// "/animation" or "/plate" as the pointer.
typedef bool ModelPoser(const Model *model, const Pose *pose, const Limits *limits, const TaskContext *work,
                        Model *posed, Problem *problem);

struct Model {
    const char *format; // its usual extension, such as "gltf" or "3mf"
    LengthUnit unit;    // of the coordinates, which are never rescaled
    bool z_up;          // by the format's convention; the parts keep the file's axes
    bool neutral;       // the file has no colours, so the parts have the neutral material
    ModelPart *parts;
    Light *lights; // in model space
    ModelCamera *cameras;
    const ModelNode *nodes; // the same in every pose
    size_t part_count, light_count, camera_count;
    size_t node_count; // 0 for a file without a hierarchy

    double duration; // of the animation that posed it, in seconds
    NameList scenes, variants, animations;
    size_t plate_count;        // 0 for a file without build plates
    size_t omitted_item_count; // build items that are not on the default plate
    ModelPoser *pose;          // NULL for a model with one arrangement
    const void *rig;           // private data of `pose`
};
