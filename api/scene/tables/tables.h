// The scene format: a table for each kind of JSON object, and the struct that it fills.
#pragma once

#include "api/fields/options.h"
#include "api/import/common/model.h"
#include "api/output/output.h"
#include "renderer/geometry/bezier.h"
#include "renderer/geometry/displace.h"
#include "renderer/geometry/shapes.h"
#include "renderer/geometry/simplify.h"
#include "renderer/geometry/subdivide.h"

// No coordinate or factor may be larger, before or after transforms.
constexpr double LARGEST_NUMBER = 1e30;

typedef struct MapSpec {
    const char *source; // NULL: the material does not name this map
    Filter filter;
    Wrap wrap;
    int wrap_u, wrap_v; // a Wrap plus 1, or 0 to follow `wrap`
    int uv_set;
    double scale[2], offset[2];
} MapSpec;

typedef struct MaterialSpec {
    Material material;
    const char *queue;
    MapSpec maps[MAP_COUNT]; // stays last: the rows of maps are known by their offsets
} MaterialSpec;

typedef struct MeshSpec {
    MeshMode mode;
    const cJSON *positions, *indices, *polygons, *normals, *uvs, *colors;
} MeshSpec;

typedef struct CurveSpec {
    const cJSON *points;
    int degree; // 0: one span
    double radius;
} CurveSpec;

typedef struct PatchesSpec {
    const cJSON *points, *indices;
    double degree[2];
} PatchesSpec;

typedef struct DisplacementSpec {
    const char *source;
    Displacement settings;
} DisplacementSpec;

typedef struct LodSpec {
    bool automatic;
    float error;
    const cJSON *levels;
} LodSpec;

typedef struct LevelSpec {
    double below;
    const cJSON *object;
} LevelSpec;

typedef enum UpAxis { UP_Y, UP_Z, UP_X, UP_NEGATIVE_X, UP_NEGATIVE_Y, UP_NEGATIVE_Z } UpAxis;

typedef struct ObjectSpec {
    const char *name;
    Shape shape;
    const cJSON *mesh, *curve, *patches;
    const char *model;
    const cJSON *material;
    Vec3 position, rotation, scale;
    Affine matrix;
    UpAxis up;
    Pose pose;
    Subdivision subdivide;
    DisplacementSpec displacement;
    Simplification simplify;
    LodSpec lod;
    bool cast_shadow, receive_shadow, light_shadows;
    const cJSON *children;
} ObjectSpec;

typedef struct EnvironmentSpec {
    const char *source;
    EnvironmentLayout layout;
    float intensity;
    double rotation;
} EnvironmentSpec;

typedef enum NamedView {
    VIEW_FRONT,
    VIEW_BACK,
    VIEW_LEFT,
    VIEW_RIGHT,
    VIEW_TOP,
    VIEW_BOTTOM,
    VIEW_ISO
} NamedView;

typedef struct CameraSpec {
    Camera camera;
    NamedView view;
    Affine world_to_camera;
    const char *from_model;
} CameraSpec;

typedef struct OutputSpec {
    Output output;
    const cJSON *views;
    int light;
} OutputSpec;

// What the renderer takes as it stands goes straight into `scene`.
typedef struct SceneSpec {
    Scene scene;
    OutputSpec output;
    CameraSpec camera;
    ChoiceOrColor background; // a BackgroundChoice
    EnvironmentSpec environment;
    const cJSON *lights, *objects, *sections;
} SceneSpec;

typedef enum BackgroundChoice { CHOSE_TRANSPARENT, CHOSE_ENVIRONMENT, CHOSE_COLOR } BackgroundChoice;

enum { DEFAULT_SIDE = 1024 };
#define STUDIO_SOURCE "studio"

extern const Table scene_table, light_table, section_table, object_table, mesh_table, material_table;
extern const Table camera_table, curve_table, patches_table, level_table;
extern const ShortName scene_short_names[];
