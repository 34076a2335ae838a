// What to draw: flat lists in world space. The renderer trusts these structs, so their numbers are finite
// and in range, except where NAN is said to mean "fit this to the scene".
#pragma once

#include "renderer/environment/environment.h"
#include "renderer/geometry/derived.h"
#include "renderer/scene/material.h"

enum {
    SCENE_MAX_SIDE = 16384, // pixels, of the picture and of a shadow map
    SCENE_MAX_SECTIONS = 8,
    SCENE_MAX_PRIMITIVES = 2000000000 // over all instances: a sample names its primitive in 31 bits
};

typedef struct Cap {
    Span solid; // the instances of the draw list that it is shown inside of
    size_t section;
} Cap;

typedef struct Instance {
    const Mesh *mesh;
    const Material *material;
    Affine to_world;
    uint32_t object; // which of Scene.object_count it belongs to
    uint32_t part;   // what the part pass shows for it
    bool casts_no_shadow, receives_no_shadow;
    float allowed_error;              // in pixels, of the level of detail that is drawn; 0 for a third
    const struct StandIns *stand_ins; // may be NULL. The instances that share them are consecutive
    // In mesh space, around what counts for the camera fit and the ground (subject.h). NULL for the whole
    // mesh.
    const Box *subject_box;
    // Generated for a mesh without tangents (prepare/tangents.h): four floats for each corner. May be NULL.
    const float *corner_tangents;
    const Cap *cap; // only on the renderer's own squares that close a cut
} Instance;

// What is drawn in place of an object's instances when it is small on screen.
typedef struct StandIn {
    double below; // pixels across the object's sphere
    const Instance *instances;
    size_t instance_count;
} StandIn;

typedef struct StandIns {
    Vec3 centre; // of the object's sphere
    double radius;
    const StandIn *items; // for ever smaller sizes
    size_t count;
} StandIns;

typedef enum Projection { PROJECTION_PERSPECTIVE, PROJECTION_ORTHOGRAPHIC } Projection;

// In pixels, whose centres are whole numbers. If orthographic, fx and fy are pixels to a unit of the scene.
typedef struct Intrinsics {
    double fx, fy, cx, cy;
} Intrinsics;

// Any number but the margin may be NAN, and a vector is unset if its x is. Angles are in degrees.
typedef struct Camera {
    Projection projection;
    Vec3 position, target, up;
    double azimuth, elevation; // where the camera stands if it has no position; azimuth 0 looks from +Z
    double fov;                // vertical, for perspective
    double height;             // in scene units, for orthographic
    double near, far;
    double margin; // the share of the picture, below 0.5, that a fitted camera leaves free on each side
    Intrinsics intrinsics; // of the viewport, all or none; they take the place of fov and height
} Camera;

#define CAMERA_FITTED                                                                                        \
    ((Camera){PROJECTION_PERSPECTIVE,                                                                        \
              {NAN, NAN, NAN},                                                                               \
              {NAN, NAN, NAN},                                                                               \
              {NAN, NAN, NAN},                                                                               \
              NAN,                                                                                           \
              NAN,                                                                                           \
              NAN,                                                                                           \
              NAN,                                                                                           \
              NAN,                                                                                           \
              NAN,                                                                                           \
              0.08,                                                                                          \
              {NAN, NAN, NAN, NAN}})

static inline bool camera_has_intrinsics(const Camera *camera) { return camera->intrinsics.fx > 0; }

typedef enum LightType { LIGHT_AMBIENT, LIGHT_DIRECTIONAL, LIGHT_POINT, LIGHT_SPOT } LightType;
typedef enum ShadowFilter {
    SHADOW_PCF,
    SHADOW_HARD,
    SHADOW_POISSON,
    SHADOW_PCSS,
    SHADOW_RAY_TRACED
} ShadowFilter;

enum { SHADOW_MAX_CASCADES = 8, SCENE_MAX_SHADOWED_LIGHTS = 256 };

typedef struct Shadow {
    bool enabled;
    int resolution; // 0: chosen from the picture's size
    ShadowFilter filter;
    int cascades; // of a directional light; 0: chosen from how deep the view is
} Shadow;

typedef struct Light {
    LightType type;
    Rgb color;
    float intensity;                 // 1 lights a white matte surface to 1: pi lux, or pi candela
    Vec3 position, direction;        // the way the light travels; not zero
    double range;                    // point and spot lights fade to nothing here; INFINITY for never
    double inner_angle, outer_angle; // of a spot, in degrees from its axis
    double size;                     // its diameter, in degrees if it is directional; 0 or NAN if not stated
    Shadow shadow;
} Light;

typedef enum BackgroundType {
    BACKGROUND_TRANSPARENT,
    BACKGROUND_COLOR,
    BACKGROUND_ENVIRONMENT
} BackgroundType;
typedef enum Antialias {
    ANTIALIAS_MSAA4,
    ANTIALIAS_NONE,
    ANTIALIAS_MSAA2,
    ANTIALIAS_MSAA8,
    ANTIALIAS_SSAA4,
    ANTIALIAS_SSAA16,
    ANTIALIAS_CSAA,
    ANTIALIAS_QUINCUNX,
    ANTIALIAS_CFAA,
    ANTIALIAS_MFAA,
    ANTIALIAS_TAA,
    ANTIALIAS_FXAA,
    ANTIALIAS_MLAA,
    ANTIALIAS_COUNT
} Antialias;
typedef enum Method { METHOD_RASTER, METHOD_RAY_TRACE, METHOD_PATH_TRACE, METHOD_PHOTON_MAP } Method;

// Follows a trace.
typedef struct Watcher {
    void *context;
    // From any thread. The share is 0 once the trace is set up, and ends at 1.
    void (*advanced)(void *context, double share);
    // After a rehearsal: what is left takes about `times` as long as all since share 0. False ends the trace.
    bool (*may_go_on)(void *context, double times);
} Watcher;

// For the methods that trace rays.
typedef struct Tracing {
    int samples; // in each pixel; with `noise`, the most
    float noise; // if above 0, sampling stops where the error is estimated to be less, on a scale to 1
    int bounces; // after the surface that the camera sees
    int photons; // in the global map; four times as many are shot for caustics
    bool denoise;
    Span rows;              // the only ones that need to be right; if empty, all
    const Watcher *watcher; // may be NULL
} Tracing;

typedef enum RenderPath { PATH_DEFERRED, PATH_FORWARD } RenderPath;
typedef enum ToneMapping { TONE_NEUTRAL, TONE_ACES, TONE_NONE } ToneMapping;

typedef enum Transparency {
    TRANSPARENCY_EXACT,
    TRANSPARENCY_DEPTH_PEELING,
    TRANSPARENCY_WEIGHTED_AVERAGE,
    TRANSPARENCY_WEIGHTED_BLENDED,
    TRANSPARENCY_SORTED,
    TRANSPARENCY_PAINTER,
    TRANSPARENCY_DEPTH_PREPASS,
    TRANSPARENCY_SCREEN_DOOR,
    TRANSPARENCY_ALPHA_TO_COVERAGE,
    TRANSPARENCY_COUNT
} Transparency;

// What frame_draw shows in place of the scene's colours.
typedef enum Explain {
    EXPLAIN_NONE,
    EXPLAIN_CASCADES,
    EXPLAIN_SHADOW_MAP,
    EXPLAIN_OVERDRAW,
    EXPLAIN_LAYERS,
    EXPLAIN_STENCIL
} Explain;

// Pixels from the picture's top left corner.
typedef struct Region {
    int x, y, width, height;
} Region;

// Cuts away what is on the side that the normal points to.
typedef struct Section {
    Vec3 normal, position; // NAN for the middle of the scene
    bool capped;           // closes the cut through each closed surface
    Rgb color;             // of the caps; NAN for each object's own
} Section;

typedef struct ShadowCache ShadowCache;

typedef struct Scene {
    int width, height;
    Camera camera;

    const Instance *instances;
    size_t instance_count, object_count;
    uint64_t primitive_limit; // at the levels of detail that a view needs; 0 for SCENE_MAX_PRIMITIVES

    const Light *lights;
    size_t light_count;
    const Environment *environment; // may be NULL, unless it is the background
    float environment_intensity;
    double environment_rotation; // degrees about +Y
    bool studio;                 // adds the key light, and turns it and the environment with the camera
    bool ground;

    // For one of many pictures; any may be NULL.
    DerivedCache *derived;     // may be NULL
    ShadowCache *shadow_cache; // of a scene that stands still (shadow/cache.h)
    const Box *travels;        // around one that moves, at all times; the ground lies under this

    BackgroundType background;
    Rgb background_color;

    Explain explain;
    int explained_light; // which of `lights` has the cascades or the map; the studio's key light if it is
                         // there
    Region viewport, scissor; // with a width of 0, the whole picture
    const Section *sections;
    size_t section_count;

    Method method;
    Tracing tracing;
    RenderPath path;
    bool depth_prepass; // for the forward path
    Antialias antialias;
    Transparency transparency;
    int layers; // that depth peeling keeps; 0 for all
    OcclusionStyle occlusion;
    OutlineStyle outline;
    ToneMapping tone_mapping;
    float exposure; // multiplies light before tone mapping
} Scene;
