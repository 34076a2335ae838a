// The scene that a reader makes of a file, and that glb/ writes. It keeps the file's coordinates and
// polygons. Everything is allocated in SourceScene.arena.
#pragma once

#include "converter/model/curve.h"
#include "renderer/base/color.h"

enum { MAX_UV_SETS = 8, MAX_NODE_DEPTH = 4096 };

// Materials

typedef struct SourceImage {
    const char *path; // as the file names it
    Bytes content;    // empty unless the image is embedded
} SourceImage;

typedef enum TextureRole {
    ROLE_COLOR,
    ROLE_OPACITY,
    ROLE_EMISSIVE,
    ROLE_NORMAL,
    ROLE_BUMP,
    ROLE_ROUGHNESS,
    ROLE_METALLIC,
    ROLE_OCCLUSION,
    ROLE_COUNT
} TextureRole;

// With glTF's codes.
typedef enum WrapMode { WRAP_REPEAT = 10497, WRAP_CLAMP = 33071, WRAP_MIRROR = 33648 } WrapMode;

// UVs have their origin at the bottom left. They are scaled, then rotated, then offset.
typedef struct SourceTexture {
    const SourceImage *image; // NULL: the material has no texture in this role
    const char *uv_name;      // identifies a UV set in the format's own way; may be NULL
    WrapMode wrap[2];
    double scale[2], rotation, offset[2]; // rotation is counter-clockwise, in radians
} SourceTexture;

#define SOURCE_TEXTURE_DEFAULT ((SourceTexture){.wrap = {WRAP_REPEAT, WRAP_REPEAT}, .scale = {1, 1}})

// Colours are linear. A texture replaces the factor of its role, which applies if the image is missing.
typedef struct SourceMaterial {
    const char *name; // may be NULL
    Rgb color, emissive;
    bool has_color; // otherwise `color` is ignored
    bool is_unlit;
    double opacity, metallic, roughness;
    SourceTexture textures[ROLE_COUNT];
} SourceMaterial;

// The material of one slot of a mesh, and the index of the UV set that each of its textures uses there.
typedef struct MaterialBinding {
    const SourceMaterial *material; // may be NULL
    uint8_t uv_sets[ROLE_COUNT];
} MaterialBinding;

// Meshes

typedef struct SkinWeight {
    uint32_t point, joint;
    float weight;
} SkinWeight;

typedef struct SourceMorph {
    const Vec3 *offsets;
    const uint32_t
        *points; // the point of each offset, which need not exist; NULL if it is the offset's index
    size_t offset_count;
    double *weight; // 1 applies the whole offset; a channel may target it
} SourceMorph;

// A face with 1 corner is a point, and one with 2 is a line.
typedef struct SourceMesh {
    const Vec3 *points; // need not be finite
    size_t point_count, face_count;
    const uint32_t *face_starts;   // each face's first corner, followed by the corner count
    const uint32_t *face_slots;    // each below slot_count; NULL if all are 0
    const uint32_t *corner_points; // each below point_count
    size_t slot_count;

    // By corner. Each may be NULL.
    float *normals;          // xyz; zero where the file has none
    float *colors;           // sRGB red, green and blue
    float *uvs[MAX_UV_SETS]; // up to the first NULL

    LIST(SkinWeight) weights; // in any order; those of points that do not exist are ignored
    LIST(SourceMorph) morphs;

    // Set by scene_attach_mesh.
    bool is_measured;
    Box bounds;
    Vec3 origin; // is subtracted from the points, so that floats keep their precision
} SourceMesh;

// Nodes

typedef struct SourceNode SourceNode;

typedef struct SourceJoint {
    const SourceNode *node;
    Affine inverse_bind; // from the mesh's coordinates to the node's
} SourceJoint;

// Points without weights follow the last joint.
typedef LIST(SourceJoint) SourceSkin;

typedef enum SourceLightType { LIGHT_POINT, LIGHT_DIRECTIONAL, LIGHT_SPOT } SourceLightType;

// Points along its node's -Z.
typedef struct SourceLight {
    SourceLightType type;
    Rgb color;                       // times the intensity; 1 is the exporter's default light
    double inner_angle, outer_angle; // from the axis, in radians
} SourceLight;

// Looks along its node's -Z, with +Y up. A value that is not positive is left to be fitted.
typedef struct SourceCamera {
    bool is_orthographic;
    double vertical_fov; // in radians
    double half_height;  // of an orthographic view
    double near, far;
} SourceCamera;

// Returns a node's local transform from the current values of its parameters, which channels overwrite.
typedef Affine TransformEvaluator(const void *parameters);

struct SourceNode {
    const char *name; // may be NULL
    SourceNode *parent, *first_child, *last_child, *next_sibling;
    size_t index, depth;
    Affine transform, world; // `world` includes the transforms of all ancestors
    bool is_hidden;          // applies to its own mesh and light, not to its children

    TransformEvaluator *evaluate; // NULL if the node cannot be animated
    const void *parameters;

    // At most one of mesh, light and camera is set.
    const SourceMesh *mesh;
    const MaterialBinding *bindings; // one for each slot of the mesh
    const SourceSkin *skin;          // required if the mesh has weights
    SourceLight *light;
    const SourceCamera *camera;
};

// Animations

typedef struct SourceChannel {
    const void *owner; // the SourceNode.parameters or the SourceMesh that depends on *target
    double *target;
    Curve curve;
} SourceChannel;

typedef struct SourceAnimation {
    const char *name;  // may be NULL
    double start, end; // in the curves' seconds; if end <= start, from 0 to the last key
    LIST(SourceChannel) channels;
} SourceAnimation;

typedef struct SourceWarning {
    const char *code, *detail;
} SourceWarning;

typedef struct SourceScene {
    Arena *arena;
    double meters;        // the length of one unit; 0 if the file does not state it
    bool has_color_masks; // vertex colours beside a colour texture are data for a shader, and are not shown
    LIST(SourceNode *) nodes; // the first is the root, and a parent precedes its children
    LIST(SourceMaterial *) materials;
    LIST(SourceAnimation) animations;
    LIST(SourceWarning) warnings;
    Memo images;
} SourceScene;

// `parent` is NULL for the root, whose transform turns the file's up axis to +Y. `name` may be NULL.
SourceNode *scene_add_node(SourceScene *scene, SourceNode *parent, const char *name, Affine transform);
// Returns the world transform of `node` in the file's own axes, without the transform of the root.
Affine scene_get_file_transform(const SourceScene *scene, const SourceNode *node);
// Replaces the transform of the root, and updates the world transforms of all nodes.
void scene_set_root_transform(SourceScene *scene, Affine transform);
// Returns the node that holds a mesh, light or camera at `offset` from `node`: `node` itself or a new child.
SourceNode *scene_add_attachment(SourceScene *scene, SourceNode *node, Affine offset);
// Draws `mesh` at `offset` from `node`. Returns the node that holds it, whose skin the caller may set.
SourceNode *scene_attach_mesh(SourceScene *scene, SourceNode *node, Affine offset, SourceMesh *mesh,
                              const MaterialBinding *bindings);
// Returns an opaque material without a colour. `name` may be NULL.
SourceMaterial *scene_add_material(SourceScene *scene, const char *name);
// Returns the one image with this `path`, which keeps the first `content` that is not empty.
const SourceImage *scene_add_image(SourceScene *scene, const char *path, Bytes content);
// Adds a warning for the user. `code` is in kebab-case.
[[gnu::format(printf, 3, 4)]]
void scene_add_warning(SourceScene *scene, const char *code, const char *format, ...);

// Returns the linear colour for the three values at `rgb`, which are sRGB unless `is_linear`.
Rgb decode_color(const double *rgb, bool is_linear);
// Sets the roughness of `material` from a Blinn-Phong exponent, unless `exponent` is below 1 or NaN.
void material_set_shininess(SourceMaterial *material, double exponent);
// Returns the role of a texture in a format's one slot for both height maps and normal maps.
TextureRole guess_bump_role(const SourceImage *image);
