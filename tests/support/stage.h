// Small scenes for tests of the renderer, and what they look like.
#pragma once

#include "renderer/frame.h"
#include "renderer/geometry/shapes.h"
#include "tests/support/check.h"

enum { STAGE_MAX_INSTANCES = 512, STAGE_MAX_LIGHTS = 64 };

typedef struct Stage {
    const TaskContext *work;
    Scene scene;
    Instance instances[STAGE_MAX_INSTANCES];
    Light lights[STAGE_MAX_LIGHTS];
} Stage;

// Black, unlit, with no anti-aliasing or tone mapping, and a camera that is fitted to it.
Stage *stage_create(const TaskContext *work, int width, int height);
// Looks down -Z from z = 100, with one scene unit to a pixel and the origin in the middle.
void stage_look_flat(Stage *stage);
void stage_look(Stage *stage, Vec3 position, Vec3 target, double fov);

// A mesh of separate primitives, without normals. Change it as needed, then finish it.
Mesh *stage_mesh(const Stage *stage, MeshMode mode, const float *positions, uint32_t vertex_count);
// Both return the instance's material, which starts as two-sided, unlit and of the given colour.
Material *stage_add(Stage *stage, const Mesh *finished, Affine to_world, Rgb color);
Material *stage_add_triangles(Stage *stage, const float *positions, uint32_t vertex_count, Rgb color);
// One-sided and Lambertian.
Material *stage_add_shape(Stage *stage, Shape shape, Vec3 position, Vec3 scale, Rgb color);
// A square that faces +Z.
Material *stage_add_quad(Stage *stage, double side, double z, Rgb color);
Light *stage_add_light(Stage *stage, LightType type, Vec3 position_or_direction, float intensity);

void material_set_opacity(Material *material, float opacity);
// texture_begin and texture_finish, from pixels in memory.
bool texture_create(Texture *texture, const Image *image, unsigned uses, const TaskContext *work);
// From sRGB RGBA bytes, for every use.
const Texture *stage_texture(const Stage *stage, int width, int height, const uint8_t *rgba);

const Environment *environment_of(const TaskContext *work, float (*radiance)(Vec3 direction));

Picture stage_draw(const Stage *stage);
Picture stage_draw_with(const Stage *stage, const TaskContext *work);
FrameStats stage_measure(const Stage *stage);

const uint8_t *pixel_at(const Picture *picture, int x, int y);
// Of the red channel.
double linear_at(const Picture *picture, int x, int y);
// The greatest in any channel of any pixel.
int pictures_differ_by(const Picture *a, const Picture *b);

#define assert_pixel(picture, x, y, r, g, b, tolerance)                                                      \
    do {                                                                                                     \
        assert_near(pixel_at(picture, x, y)[0], r, tolerance);                                               \
        assert_near(pixel_at(picture, x, y)[1], g, tolerance);                                               \
        assert_near(pixel_at(picture, x, y)[2], b, tolerance);                                               \
    } while (0)

// Where the stage's camera, which must be a given one in perspective, shows a point: in pixels from the
// corner.
Vec3 stage_project(const Stage *stage, Vec3 point);
// The unit direction from that camera through a place in the picture.
Vec3 stage_sight(const Stage *stage, double x, double y);
