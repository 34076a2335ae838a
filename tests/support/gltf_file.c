#include "tests/support/gltf_file.h"

#include "api/import/import.h"
#include "tests/support/check.h"

GltfFile *gltf_file(const TaskContext *work) {
    GltfFile *file = ARENA_ARRAY(work->arena, GltfFile, 1);
    *file = (GltfFile){.work = work, .limits = LIMITS_DEFAULT, .views = "", .accessors = ""};
    return file;
}

// With zeros up to a multiple of 4 bytes.
static Bytes joined(Arena *arena, Bytes start, const void *data, size_t size) {
    size_t total = (start.size + size + 3) / 4 * 4;
    uint8_t *bytes = ARENA_ZEROED(arena, uint8_t, total);
    if (start.size)
        memcpy(bytes, start.data, start.size);
    if (size)
        memcpy(bytes + start.size, data, size);
    return (Bytes){bytes, total};
}

size_t add_view(GltfFile *file, const void *data, size_t size, const char *fields) {
    Arena *arena = file->work->arena;
    file->views = arena_printf(arena, "%s,{'buffer':0,'byteOffset':%zu,'byteLength':%zu%s}", file->views,
                               file->binary.size, size, fields);
    file->binary = joined(arena, file->binary, data, size);
    return file->view_count++;
}

void add_accessor_json(GltfFile *file, const char *json) {
    file->accessors = arena_printf(file->work->arena, "%s,%s", file->accessors, json);
}

void add_accessor(GltfFile *file, const char *type, Component component, const void *data, size_t size,
                  const char *fields) {
    size_t width = type[0] == 'S' ? 1 : type[0] == 'M' ? 16 : (size_t)(type[3] - '0');
    add_accessor_json(file, arena_printf(file->work->arena,
                                         "{'bufferView':%zu,'type':'%s','componentType':%d,'count':%zu%s}",
                                         add_view(file, data, size, ""), type, (int)component,
                                         size / width / component_size(component), fields));
}

void add_triangle(GltfFile *file) { add_floats(file, "VEC3", 0, 0, 0, 1, 0, 0, 0, 1, 0); }

Bytes with_double_quotes(Arena *arena, const char *json) {
    uint8_t *text = arena_copy(arena, json, strlen(json), 1);
    for (size_t i = 0; json[i]; i++)
        text[i] = json[i] == '\'' ? '"' : json[i];
    return (Bytes){text, strlen(json)};
}

static Bytes with_chunk(Arena *arena, Bytes glb, const char type[4], Bytes content) {
    glb = joined(arena, glb, VALUES(uint32_t, (content.size + 3) / 4 * 4));
    return joined(arena, joined(arena, glb, type, 4), content.data, content.size);
}

Bytes write_glb(const GltfFile *file, const char *members) {
    Arena *arena = file->work->arena;
    const char *json = arena_printf(
        arena,
        "{'asset':{'version':'2.0'},'buffers':[{'byteLength':%zu}],'bufferViews':[%s],'accessors':[%s],%s}",
        file->binary.size, file->views + !!*file->views, file->accessors + !!*file->accessors, members);
    Bytes chunks = with_chunk(arena, (Bytes){}, "JSON", with_double_quotes(arena, json));
    chunks = with_chunk(arena, chunks, "BIN", file->binary);
    Bytes header = joined(arena, (Bytes){(const uint8_t *)"glTF", 4}, VALUES(uint32_t, 2, 12 + chunks.size));
    return joined(arena, header, chunks.data, chunks.size);
}

bool import_files(GltfFile *file, const NamedFile *files, size_t count) {
    file->problem = (Problem){};
    file->warnings.count = 0;
    return model_import(&(Files){.items = files, .count = count}, files, &file->limits, file->work,
                        &file->model, &file->warnings, &file->problem);
}

// The copy is gone afterwards, as a request's body is.
bool import_bytes(GltfFile *file, Bytes bytes) {
    SCOPED_ARENA body = arena_create(NULL);
    return import_files(file, &(NamedFile){"", {arena_copy(body, bytes.data, bytes.size, 1), bytes.size}}, 1);
}

const Model *import_glb(GltfFile *file, const char *members) {
    if (!import_bytes(file, write_glb(file, members)))
        check_failed(file->problem.detail, __FILE__, __LINE__);
    return &file->model;
}

void assert_refused(GltfFile *file, const char *members, const char *detail) {
    if (import_bytes(file, write_glb(file, members)) || !strstr(file->problem.detail, detail))
        fail_msg("expected \"%s\", got \"%s\"", detail, file->problem.detail);
    assert_int_equal(file->problem.kind, PROBLEM_INVALID);
}

const Model *pose_model(GltfFile *file, Pose pose) {
    Model *posed = ARENA_ZEROED(file->work->arena, Model, 1);
    if (!file->model.pose(&file->model, &pose, &file->limits, file->work, posed, &file->problem))
        check_failed(file->problem.detail, __FILE__, __LINE__);
    return posed;
}

void assert_floats(const float *actual, const float *expected, size_t size) {
    require(actual);
    for (size_t i = 0; i < size / sizeof(float); i++)
        assert_near(actual[i], expected[i], 1e-6);
}

void assert_vec3(Vec3 actual, double x, double y, double z) {
    assert_near(actual.x, x, 1e-5);
    assert_near(actual.y, y, 1e-5);
    assert_near(actual.z, z, 1e-5);
}

Vec3 part_vertex(const ModelPart *part, size_t vertex) {
    return affine_point(&part->to_model, vec3_load(part->mesh->positions + 3 * vertex));
}
