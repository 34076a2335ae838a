// assimp reads the meshes, materials and keyframes. It loses the objects' names and hidden flags, and
// misplaces lights and cameras, so those are read here.
#include "converter/model/three_ds.h"

#include "converter/model/assimp.h"

enum {
    CHUNK_COLOR_FLOAT = 0x0010,
    CHUNK_EDITOR = 0x3D3D,
    CHUNK_OBJECT = 0x4000,
    CHUNK_HIDDEN = 0x4010,
    CHUNK_MESH = 0x4100,
    CHUNK_LIGHT = 0x4600,
    CHUNK_SPOT = 0x4610,
    CHUNK_LIGHT_OFF = 0x4620,
    CHUNK_MULTIPLIER = 0x465B,
    CHUNK_CAMERA = 0x4700,
    CHUNK_MAIN = 0x4D4D,
    CHUNK_HEADER_SIZE = 6
};

// The format's lens of this focal length has a horizontal field of view of 1 degree, on a 4:3 film.
constexpr double DEGREE_FOCAL_LENGTH = 2400;
constexpr double FILM_ASPECT = 4.0 / 3;

typedef struct NamedObject {
    const char *name;
    Bytes chunks;
} NamedObject;

// Returns the content of the next chunk in *chunks with this id, and consumes the chunks up to its end. The
// content's data is NULL if there is none.
static Bytes take_chunk(Bytes *chunks, uint16_t id) {
    while (chunks->size >= CHUNK_HEADER_SIZE) {
        uint16_t found_id;
        uint32_t size;
        memcpy(&found_id, chunks->data, sizeof found_id);
        memcpy(&size, chunks->data + sizeof found_id, sizeof size);
        if (size > chunks->size && found_id == CHUNK_MAIN)
            reject_file("it is truncated: its header states %u bytes, and %zu were found", size,
                        chunks->size);
        Bytes content = bytes_from((Bytes){chunks->data, MIN(size, chunks->size)}, CHUNK_HEADER_SIZE);
        *chunks = bytes_from(*chunks, MAX(size, CHUNK_HEADER_SIZE));
        if (found_id == id)
            return content;
    }
    return (Bytes){};
}

static Bytes find_chunk(Bytes chunks, uint16_t id) { return take_chunk(&chunks, id); }

// Returns the float at `index` of `content`, or `fallback`.
static double get_float(Bytes content, size_t index, float fallback) {
    if (content.data && (index + 1) * sizeof fallback <= content.size)
        memcpy(&fallback, content.data + index * sizeof fallback, sizeof fallback);
    return fallback;
}

static Vec3 get_point(Bytes content, size_t index) {
    return (Vec3){get_float(content, index, 0), get_float(content, index + 1, 0),
                  get_float(content, index + 2, 0)};
}

// Adds a node at `position` whose -Z points at `target`. The file's up axis is Z.
static SourceNode *add_aimed_node(SourceScene *scene, const char *name, Vec3 position, Vec3 target,
                                  double roll) {
    Vec3 back = vec3_unit(vec3_sub(position, target)), right = vec3_unit(vec3_cross((Vec3){0, 0, 1}, back));
    right = vec3_length(right) > 0 ? right : (Vec3){1, 0, 0};
    Affine transform = affine_from_columns(right, vec3_cross(back, right), back, position);
    return scene_add_node(scene, scene->nodes.items[0], name,
                          affine_compose(transform, affine_rotation((Vec3){0, 0, -roll})));
}

// The content is a position, a target, a roll angle and a focal length.
static void add_camera(SourceScene *scene, const char *name, Bytes content) {
    double horizontal_fov = radians(DEGREE_FOCAL_LENGTH / get_float(content, 7, 50));
    SourceCamera camera = {.vertical_fov = 2 * atan(tan(horizontal_fov / 2) / FILM_ASPECT)};
    add_aimed_node(scene, name, get_point(content, 0), get_point(content, 3), get_float(content, 6, 0))
        ->camera = arena_copy(scene->arena, &camera, 1, sizeof camera);
}

// The content is a position, and then chunks. That of a spot has a target and two full cone angles.
static void add_light(SourceScene *scene, const char *name, Bytes content) {
    Bytes chunks = bytes_from(content, 3 * sizeof(float));
    Bytes color = find_chunk(chunks, CHUNK_COLOR_FLOAT), spot = find_chunk(chunks, CHUNK_SPOT);
    if (find_chunk(chunks, CHUNK_LIGHT_OFF).data)
        return;
    const double rgb[] = {get_float(color, 0, 1), get_float(color, 1, 1), get_float(color, 2, 1)};
    SourceLight light = {
        spot.data ? LIGHT_SPOT : LIGHT_POINT,
        rgb_scale(decode_color(rgb, false), get_float(find_chunk(chunks, CHUNK_MULTIPLIER), 0, 1)),
        radians(get_float(spot, 3, 0)) / 2, radians(get_float(spot, 4, 45)) / 2};
    add_aimed_node(scene, name, get_point(content, 0), get_point(spot, 0), 0)->light =
        arena_copy(scene->arena, &light, 1, sizeof light);
}

void three_ds_read_scene(Bytes file, SourceScene *scene) {
    LIST(NamedObject) objects = {};
    LIST(ObjectDescription) meshes = {};
    Bytes editor = find_chunk(find_chunk(file, CHUNK_MAIN), CHUNK_EDITOR);
    for (Bytes content; (content = take_chunk(&editor, CHUNK_OBJECT)).data;) {
        size_t name_length = strnlen((const char *)content.data, content.size);
        NamedObject object = {bytes_copy_string(scene->arena, (Bytes){content.data, name_length}),
                              bytes_from(content, name_length + 1)};
        if (find_chunk(object.chunks, CHUNK_MESH).data)
            LIST_APPEND(scene->arena, &meshes,
                        (ObjectDescription){object.name, find_chunk(object.chunks, CHUNK_HIDDEN).data});
        else
            LIST_APPEND(scene->arena, &objects, object);
    }
    assimp_read_scene(file, "3ds", meshes.items, meshes.count, scene);
    // assimp's root also divides by the master scale, but numbers are never rescaled.
    scene_set_root_transform(scene, affine_rotation((Vec3){-90, 0, 0}));
    for (size_t i = 0; i < objects.count; i++) {
        NamedObject object = objects.items[i];
        Bytes camera = find_chunk(object.chunks, CHUNK_CAMERA),
              light = find_chunk(object.chunks, CHUNK_LIGHT);
        if (camera.data)
            add_camera(scene, object.name, camera);
        if (light.data)
            add_light(scene, object.name, light);
    }
}
