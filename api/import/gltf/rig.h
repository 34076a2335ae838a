// All that is kept of a glTF file: decoded, checked and independent of the file's bytes. Every arrangement of
// the model is made from this alone.
#pragma once

#include "api/import/common/model.h"

// A decoded accessor. Its count is known at once, and its numbers, all finite, after gltf_decode_streams.
typedef struct Stream {
    size_t count; // of elements
    union {
        float *values;
        uint32_t *indices;
    };
} Stream;

// The attributes that morph targets and skins change.
typedef enum Attribute {
    ATTRIBUTE_POSITION,
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_TANGENT,
    ATTRIBUTE_UV0,
    ATTRIBUTE_UV1,
    ATTRIBUTE_COLOR,
    ATTRIBUTE_COUNT
} Attribute;

// Floats to a vertex, in a Mesh and in a morph target alike.
static inline unsigned attribute_width(Attribute attribute) {
    return (const unsigned[ATTRIBUTE_COUNT]){3, 3, 4, 2, 2, 4}[attribute];
}

static inline float **attribute_in(Mesh *mesh, Attribute attribute) {
    return (float **[ATTRIBUTE_COUNT]){&mesh->positions, &mesh->normals, &mesh->tangents,
                                       &mesh->uvs[0],    &mesh->uvs[1],  &mesh->colors}[attribute];
}

typedef struct MorphTarget {
    const Stream *offsets[ATTRIBUTE_COUNT]; // NULL where it changes nothing
} MorphTarget;

// Four joints to a vertex, and their weights.
typedef struct Influences {
    const Stream *joints, *weights;
} Influences;

enum { INFLUENCE_SETS = 8 };

typedef struct RigMaterial {
    Material material;
    const char *name; // may be NULL
} RigMaterial;

typedef struct VariantMaterial {
    size_t variant;
    const RigMaterial *material;
} VariantMaterial;

typedef struct RigPrimitive {
    Mesh mesh;           // at rest; finished unless it is only ever drawn with a skin
    size_t first_vertex; // the element of each stream at which the mesh's vertices start
    const RigMaterial *material;
    VariantMaterial *variants;
    MorphTarget *targets;
    Influences *influences;
    size_t variant_count, target_count, influence_count;
    bool needs_normals; // a converted format leaves them to the reader, where glTF asks for flat triangles
} RigPrimitive;

typedef struct RigMesh {
    size_t index; // in the file
    const char *name;
    RigPrimitive *primitives;
    size_t primitive_count;
    const float *weights; // NULL for all 0
    size_t weight_count;  // the most morph targets that a primitive has
    bool drawn_without_skin;
} RigMesh;

typedef struct NodeList {
    uint32_t *nodes;
    size_t count;
} NodeList;

typedef struct RigSkin {
    size_t index; // in the file
    NodeList joints;
    const Stream *inverse_binds; // column-major 4x4 matrices; NULL for the identity
} RigSkin;

// What an animation can change of a node. All but the weights place it.
typedef enum Property { PROPERTY_TRANSLATION, PROPERTY_ROTATION, PROPERTY_SCALE, PROPERTY_WEIGHTS } Property;

// By Property. The rotation is a quaternion (x, y, z, w) of any length; the others leave the last number out.
typedef struct Placement {
    double of[PROPERTY_WEIGHTS][4];
} Placement;

#define PLACEMENT_IDENTITY ((Placement){{{0, 0, 0}, {0, 0, 0, 1}, {1, 1, 1}}})

static inline unsigned placement_width(Property property) { return property == PROPERTY_ROTATION ? 4 : 3; }

typedef struct RigNode {
    const char *name;
    NodeList children;
    uint32_t parent; // the first, where a file shares a node among several
    Placement placement;
    const Affine *matrix; // stands for the placement, unless NULL

    // Each may be NULL.
    const RigMesh *mesh;
    const RigSkin *skin;
    const float *weights;      // mesh->weight_count of them
    const Light *light;        // at the origin
    const ModelCamera *camera; // at the origin

    size_t instance_count;                     // 1 without EXT_mesh_gpu_instancing
    const Stream *instances[PROPERTY_WEIGHTS]; // by Property; each may be NULL
} RigNode;

typedef enum Interpolation { INTERPOLATION_LINEAR, INTERPOLATION_STEP, INTERPOLATION_CUBIC } Interpolation;

typedef struct Channel {
    uint32_t node;
    Property property;
    Interpolation interpolation;
    const Stream *times;  // at least one
    const Stream *values; // for each time a value or, if cubic, an in-tangent, a value and an out-tangent
    size_t width;         // numbers to a value
} Channel;

typedef struct RigAnimation {
    Channel *channels;
    size_t channel_count;
} RigAnimation;

// A mesh as one node's skin and morph weights bend it.
typedef struct Shape {
    const Mesh **meshes; // for each primitive; NULL where it stays at rest
    Affine to_model;     // of the skinned ones
} Shape;

typedef struct Rig {
    RigNode *nodes;
    size_t node_count, mesh_count, skin_count, scene_count;
    uint32_t *order;  // of all nodes, parents before their children
    size_t depth;     // nodes on the longest path down
    NodeList *scenes; // at least one
    size_t default_scene;
    RigAnimation *animations;
    const Shape **still_shapes; // for each node, in the default arrangement; NULL where nothing bends
    size_t file_bytes;
    bool is_converted; // as in Document
} Rig;
