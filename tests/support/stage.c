#include "tests/support/stage.h"

#include <stdlib.h>
#include <string.h>

Stage *stage_create(const TaskContext *work, int width, int height) {
    Stage *stage = ARENA_ZEROED(work->arena, Stage, 1);
    require(stage);
    stage->work = work;
    stage->scene = (Scene){.width = width,
                           .height = height,
                           .camera = CAMERA_FITTED,
                           .instances = stage->instances,
                           .lights = stage->lights,
                           .environment_intensity = 1,
                           .background = BACKGROUND_COLOR,
                           .antialias = ANTIALIAS_NONE,
                           .tone_mapping = TONE_NONE,
                           .exposure = 1};
    return stage;
}

void stage_look(Stage *stage, Vec3 position, Vec3 target, double fov) {
    stage->scene.camera = CAMERA_FITTED;
    stage->scene.camera.position = position;
    stage->scene.camera.target = target;
    stage->scene.camera.fov = fov;
}

void stage_look_flat(Stage *stage) {
    stage_look(stage, (Vec3){0, 0, 100}, (Vec3){0, 0, 0}, NAN);
    stage->scene.camera.projection = PROJECTION_ORTHOGRAPHIC;
    stage->scene.camera.height = stage->scene.height;
}

Mesh *stage_mesh(const Stage *stage, MeshMode mode, const float *positions, uint32_t vertex_count) {
    Arena *arena = stage->work->arena;
    Mesh *mesh = ARENA_ARRAY(arena, Mesh, 1);
    require(mesh);
    *mesh = (Mesh){.mode = mode,
                   .vertex_count = vertex_count,
                   .primitive_count = vertex_count / mesh_corners(mode),
                   .indices = ARENA_ARRAY(arena, uint32_t, vertex_count),
                   .positions = mesh_attribute_alloc(arena, vertex_count, 3)};
    require(mesh->indices && mesh->positions);
    memcpy(mesh->positions, positions, sizeof(float) * 3 * vertex_count);
    for (uint32_t i = 0; i < vertex_count; i++)
        mesh->indices[i] = i;
    return mesh;
}

Material *stage_add(Stage *stage, const Mesh *finished, Affine to_world, Rgb color) {
    Material *material = ARENA_ARRAY(stage->work->arena, Material, 1);
    require(material && finished && stage->scene.instance_count < STAGE_MAX_INSTANCES);
    *material = material_default();
    material->shading = SHADING_UNLIT;
    material->double_sided = true;
    material->color = color;
    stage->instances[stage->scene.instance_count++] = (Instance){
        .mesh = finished, .material = material, .to_world = to_world, .object = stage->scene.object_count++};
    return material;
}

Material *stage_add_triangles(Stage *stage, const float *positions, uint32_t vertex_count, Rgb color) {
    Mesh *mesh = stage_mesh(stage, MESH_TRIANGLES, positions, vertex_count);
    require(mesh_finish(mesh, stage->work));
    return stage_add(stage, mesh, AFFINE_IDENTITY, color);
}

Material *stage_add_shape(Stage *stage, Shape shape, Vec3 position, Vec3 scale, Rgb color) {
    Affine move = affine_translation(position), stretch = affine_scaling(scale);
    Material *material =
        stage_add(stage, shape_create(shape, stage->work), affine_multiply(&move, &stretch), color);
    material->shading = SHADING_LAMBERT;
    material->double_sided = false;
    return material;
}

Material *stage_add_quad(Stage *stage, double side, double z, Rgb color) {
    Affine upright =
        affine_from_columns((Vec3){side, 0, 0}, (Vec3){0, 0, side}, (Vec3){0, -side, 0}, (Vec3){0, 0, z});
    return stage_add(stage, shape_create(SHAPE_PLANE, stage->work), upright, color);
}

Light *stage_add_light(Stage *stage, LightType type, Vec3 position_or_direction, float intensity) {
    require(stage->scene.light_count < STAGE_MAX_LIGHTS);
    Light *light = &stage->lights[stage->scene.light_count++];
    *light = (Light){.type = type,
                     .color = {1, 1, 1},
                     .intensity = intensity,
                     .position = position_or_direction,
                     .direction = position_or_direction,
                     .range = INFINITY};
    return light;
}

void material_set_opacity(Material *material, float opacity) {
    material->alpha_mode = ALPHA_BLEND;
    material->opacity = opacity;
}

bool texture_create(Texture *texture, const Image *image, unsigned uses, const TaskContext *work) {
    const Mipmap *bytes = texture_begin(texture, image->width, image->height, work->arena);
    if (!bytes)
        return false;
    const uint8_t *pixel = image->pixels;
    for (int y = 0; y < image->height; y++) {
        if (is_cancelled(work))
            return false;
        uint32_t *row = mipmap_row(bytes, 0, y);
        for (int x = 0; x < image->width; x++, pixel += image->channels)
            row[x] = pixel[0] | pixel[1] << 8 | pixel[2] << 16 |
                     (uint32_t)(image->channels == 4 ? pixel[3] : 255) << 24;
    }
    return texture_finish(texture, uses, image->channels == 4, work);
}

const Texture *stage_texture(const Stage *stage, int width, int height, const uint8_t *rgba) {
    Texture *texture = ARENA_ZEROED(stage->work->arena, Texture, 1);
    Image image = {width, height, 4, (uint8_t *)rgba};
    require(texture &&
            texture_create(texture, &image, TEXTURE_COLOR | TEXTURE_ALPHA | TEXTURE_DATA, stage->work));
    return texture;
}

Picture stage_draw_with(const Stage *stage, const TaskContext *work) {
    Frame *frame;
    Picture picture;
    require(frame_prepare(&stage->scene, work, &frame) == RENDER_OK);
    require(frame_draw(frame, work, &picture) == RENDER_OK);
    return picture;
}

Picture stage_draw(const Stage *stage) { return stage_draw_with(stage, stage->work); }

FrameStats stage_measure(const Stage *stage) {
    Frame *frame;
    FrameStats stats;
    require(frame_prepare(&stage->scene, stage->work, &frame) == RENDER_OK);
    require(frame_measure(frame, stage->work, &stats) == RENDER_OK);
    return stats;
}

const uint8_t *pixel_at(const Picture *picture, int x, int y) {
    const Image *image = &picture->image;
    require(x >= 0 && y >= 0 && x < image->width && y < image->height);
    return image->pixels + ((size_t)y * image->width + x) * image->channels;
}

double linear_at(const Picture *picture, int x, int y) {
    return srgb_decode(pixel_at(picture, x, y)[0] / 255.0);
}

int pictures_differ_by(const Picture *a, const Picture *b) {
    int most = 0;
    for (size_t i = 0; i < (size_t)a->image.width * a->image.height * a->image.channels; i++)
        most = MAX(most, abs(a->image.pixels[i] - b->image.pixels[i]));
    return most;
}

// Right, up and forward as columns, each as long as one pixel's step or the focal length.
static Affine camera_basis(const Stage *stage) {
    const Camera *camera = &stage->scene.camera;
    Vec3 forward = vec3_unit(vec3_sub(camera->target, camera->position));
    Vec3 right = vec3_unit(
             vec3_cross(forward, isnan(stage->scene.camera.up.x) ? (Vec3){0, 1, 0} : stage->scene.camera.up)),
         up = vec3_cross(right, forward);
    double focal = stage->scene.height / 2.0 / tan(radians(camera->fov / 2));
    return affine_from_columns(right, up, vec3_scale(forward, focal), camera->position);
}

Vec3 stage_project(const Stage *stage, Vec3 point) {
    Affine basis = camera_basis(stage), inverse = affine_inverse(&basis);
    Vec3 p = affine_point(&inverse, point);
    return (Vec3){stage->scene.width / 2.0 + p.x / p.z, stage->scene.height / 2.0 - p.y / p.z, p.z};
}

Vec3 stage_sight(const Stage *stage, double x, double y) {
    Affine basis = camera_basis(stage);
    return vec3_unit(
        affine_direction(&basis, (Vec3){x - stage->scene.width / 2.0, stage->scene.height / 2.0 - y, 1}));
}

const Environment *environment_of(const TaskContext *work, float (*radiance)(Vec3 direction)) {
    HdrImage image = {64, 32, ARENA_ARRAY(work->arena, float, (size_t)64 * 32 * 3)};
    require(image.pixels);
    for (int i = 0; i < 64 * 32 * 3; i++) {
        int column = i / 3 % 64, row = i / 3 / 64;
        double around = ((column + 0.5) / 64 - 0.5) * 2 * M_PI, down = (row + 0.5) / 32 * M_PI;
        image.pixels[i] = radiance((Vec3){sin(down) * cos(around), cos(down), sin(down) * sin(around)});
    }
    const Environment *environment = environment_create(&image, ENVIRONMENT_EQUIRECTANGULAR, work);
    require(environment);
    return environment;
}
