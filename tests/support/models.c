#include "tests/support/models.h"

#include "api/import/import.h"
#include "tests/support/scarcity.h"

#include <png.h>
#include <stdio.h>

void draft_add(Draft *draft, const void *data, size_t size) {
    draft->data = arena_grow(draft->arena, draft->data, &draft->capacity, draft->size + size, 1);
    require(draft->data);
    memcpy(draft->data + draft->size, data, size);
    draft->size += size;
}

void draft_print(Draft *draft, const char *format, ...) {
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    size_t size = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    require(size < sizeof text);
    draft_add(draft, text, size);
}

NamedFile png_file(const TaskContext *work, const char *name, const uint8_t *rgba, int width) {
    png_image image = {.version = PNG_IMAGE_VERSION, .width = width, .height = 1, .format = PNG_FORMAT_RGBA};
    png_alloc_size_t size = 1024;
    uint8_t *data = arena_alloc(work->arena, size, 1);
    require(png_image_write_to_memory(&image, data, &size, 0, rgba, 0, NULL));
    return (NamedFile){name, {data, size}};
}

static void require_finite(const float *values, size_t count) {
    for (size_t i = 0; values && i < count; i++)
        require(isfinite(values[i]));
}

static void require_sound(const ModelPart *part) {
    const Mesh *mesh = part->mesh;
    require(part->material && mesh->primitive_count > 0 && isfinite(affine_determinant(&part->to_model)));
    for (size_t i = 0; i < (size_t)mesh->primitive_count * mesh_corners(mesh->mode); i++)
        require(mesh->indices[i] < mesh->vertex_count);
    require_finite(mesh->positions, (size_t)3 * mesh->vertex_count);
    require_finite(mesh->uvs[0], (size_t)2 * mesh->vertex_count);
    require_finite(mesh->colors, (size_t)4 * mesh->vertex_count);
    for (size_t i = 0; mesh->normals && i < mesh->vertex_count; i++) {
        double length = vec3_length(vec3_load(mesh->normals + 3 * i));
        require(length == 0 || fabs(length - 1) < 1e-5);
    }
}

static void load_into(Imported *imported, const TaskContext *work, const NamedFile *files, size_t count) {
    imported->warnings.count = 0, imported->problem = (Problem){};
    imported->read = model_import(&(Files){.items = files, .count = count}, NULL, &LIMITS_DEFAULT, work,
                                  &imported->model, &imported->warnings, &imported->problem);
    require(imported->read == (imported->problem.kind == PROBLEM_NONE));
    for (size_t i = 0; imported->read && i < imported->model.part_count; i++)
        require_sound(&imported->model.parts[i]);
}

const Imported *load_files(const TaskContext *work, const NamedFile *files, size_t count) {
    Imported *imported = ARENA_ARRAY(work->arena, Imported, 1);
    require(imported);
    load_into(imported, work, files, count);
    return imported;
}

// From a copy of the exact size, so that a sanitizer sees any read past the end.
const Imported *load_bytes(const TaskContext *work, Bytes file) {
    return load_files(work, &(NamedFile){"", {arena_copy(work->arena, file.data, file.size, 1), file.size}},
                      1);
}

const Imported *load_text(const TaskContext *work, const char *text) {
    return load_bytes(work, text_file("", text).bytes);
}

const Model *model_of(const Imported *imported) {
    assert_string_equal(imported->problem.detail, "");
    return &imported->model;
}

void assert_problem(const Imported *imported, ProblemKind kind, const char *words) {
    if (!strstr(imported->problem.detail, words))
        fail_msg("\"%s\" does not say \"%s\"", imported->problem.detail, words);
    assert_int_equal(imported->problem.kind, kind);
}

void assert_warned(const Imported *imported, const char *code, const char *words) {
    for (size_t i = 0; i < imported->warnings.count; i++)
        if (strcmp(imported->warnings.items[i].code, code) == 0 &&
            strstr(imported->warnings.items[i].detail, words))
            return;
    fail_msg("no warning %s says \"%s\"", code, words);
}

Vec3 part_corner(const ModelPart *part, size_t corner) {
    return affine_point(&part->to_model,
                        vec3_load(part->mesh->positions + (size_t)3 * part->mesh->indices[corner]));
}

uint32_t part_color(const ModelPart *part, size_t corner) {
    Rgb color = part->material->color;
    float channels[3] = {color.r, color.g, color.b};
    uint32_t packed = 0;
    for (size_t i = 0; i < 3; i++) {
        float own = part->mesh->colors ? part->mesh->colors[(size_t)4 * part->mesh->indices[corner] + i] : 1;
        packed = packed << 8 | lroundf(255 * srgb_encode(channels[i] * own));
    }
    return packed;
}

Extent model_extent(const Model *model) {
    Extent extent = {.bounds = BOX_EMPTY};
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        const Mesh *mesh = part->mesh;
        extent.primitives[mesh->mode] += mesh->primitive_count;
        for (size_t i = 0; i < (size_t)mesh->primitive_count * mesh_corners(mesh->mode); i++) {
            extent.bounds = box_with_point(extent.bounds, part_corner(part, i));
            if (mesh->mode != MESH_TRIANGLES || i % 3 != 0)
                continue;
            Vec3 a = part_corner(part, i);
            Vec3 cross =
                vec3_cross(vec3_sub(part_corner(part, i + 1), a), vec3_sub(part_corner(part, i + 2), a));
            extent.area += vec3_length(cross) / 2, extent.volume += vec3_dot(a, cross) / 6;
        }
    }
    return extent;
}

void assert_survives_damage(const TaskContext *work, Bytes file) {
    static const char likely[] = "0123456789 -/\\\n\r.e#<>\"\xFF\x7F";
    Random random = {file.size};
    require(file.size > 0);
    for (size_t round = 0; round < file.size + 1000; round++) {
        TaskContext own = context_with_arena(work, arena_create(NULL));
        uint8_t *damaged = arena_copy(own.arena, file.data, file.size, 1);
        for (size_t i = 0; round >= file.size && i <= round % 3; i++)
            damaged[random_bits(&random) % file.size] = likely[random_bits(&random) % sizeof likely];
        const Imported *imported = load_bytes(&own, (Bytes){damaged, MIN(round, file.size)});
        require(imported->problem.kind != PROBLEM_INTERRUPTED);
        arena_destroy(own.arena);
    }
}

void assert_survives_scarcity(const TaskContext *work, const NamedFile *files, size_t count) {
    double area = model_extent(model_of(load_files(work, files, count))).area;
    for (int stopping = 0; stopping < 2; stopping++) {
        Imported imported = {};
        for (int plenty = 1; !imported.read; plenty++) {
            TaskContext scarce = {stopping ? arena_create(NULL) : arena_refusing_after(work->arena, plenty),
                                  stopping ? threads_stopping_after(work->arena, plenty) : NULL, work->isa};
            load_into(&imported, &scarce, files, count);
            require(imported.read ? model_extent(&imported.model).area == area
                                  : imported.problem.kind == PROBLEM_INTERRUPTED);
            arena_destroy(scarce.arena);
        }
    }
}

void assert_same_everywhere(const TaskContext *work, Bytes file) {
    const Mesh *first =
        model_of(load_bytes(&(TaskContext){work->arena, NULL, ISA_BASELINE}, file))->parts->mesh;
    require(first->normals);
    for (unsigned threads = 2; threads <= 7; threads += 5) {
        TaskContext other = {work->arena, threads_for_test(work->arena, threads), isa_best()};
        const Mesh *mesh = model_of(load_bytes(&other, file))->parts->mesh;
        require(mesh->vertex_count == first->vertex_count && mesh->primitive_count == first->primitive_count);
        assert_memory_equal(mesh->indices, first->indices, 3 * sizeof(uint32_t) * mesh->primitive_count);
        assert_memory_equal(mesh->positions, first->positions, 3 * sizeof(float) * mesh->vertex_count);
        assert_memory_equal(mesh->normals, first->normals, 3 * sizeof(float) * mesh->vertex_count);
    }
}
