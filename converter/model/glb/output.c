#include "converter/model/glb/output.h"

#include "converter/conversion.h"

#include <float.h>
#include <stdlib.h>

enum { COMPONENT_UINT32 = 5125, COMPONENT_FLOAT = 5126, GLB_VERSION = 2 };
enum : uint32_t { MAGIC_GLTF = 0x46546C67, CHUNK_JSON = 0x4E4F534A, CHUNK_BINARY = 0x004E4942 };

void glb_init_output(GlbOutput *output, SourceScene *scene) {
    Memo empty = {.arena = scene->arena};
    *output = (GlbOutput){.scene = scene, .geometries = empty, .animated_targets = empty};
    for (GlbArray array = 0; array < GLB_ARRAY_COUNT; array++) {
        output->arrays[array].arena = scene->arena;
        output->indices[array] = empty;
    }
}

Writer *glb_begin_entry(GlbOutput *output, GlbArray array) {
    if (output->counts[array]++)
        write_text(&output->arrays[array], ",");
    return &output->arrays[array];
}

bool glb_find_entry(GlbOutput *output, GlbArray array, const void *key, size_t size, size_t *index) {
    const void **slot = memo_slot(&output->indices[array], key, size);
    bool is_found = *slot;
    if (!is_found)
        *slot = arena_copy(output->scene->arena, &output->counts[array], 1, sizeof(size_t));
    *index = *(const size_t *)*slot;
    return is_found;
}

size_t glb_add_view(GlbOutput *output, const void *data, size_t size) {
    size_t offset = output->binary_size;
    output->binary_size += (size + 3) / 4 * 4;
    if (output->binary_size > output->binary_capacity) {
        output->binary_capacity = output->binary_size / 2 * 3;
        output->binary = realloc(output->binary, output->binary_capacity);
    }
    if (!output->binary || output->binary_size > INT32_MAX)
        reject_file("it expands beyond the converter's memory limit");
    memcpy(output->binary + offset, data, size);
    memset(output->binary + offset + size, 0, output->binary_size - offset - size);
    write_text(glb_begin_entry(output, GLB_VIEWS), "{\"buffer\":0,\"byteOffset\":%zu,\"byteLength\":%zu}",
               offset, size);
    return output->counts[GLB_VIEWS] - 1;
}

static size_t add_accessor(GlbOutput *output, const void *values, size_t count, unsigned width,
                           int component_type) {
    static const char *const types[] = {[1] = "SCALAR", "VEC2", "VEC3", "VEC4", [16] = "MAT4"};
    size_t view = glb_add_view(output, values, count * width * 4);
    write_text(glb_begin_entry(output, GLB_ACCESSORS),
               "{\"bufferView\":%zu,\"count\":%zu,\"componentType\":%d,\"type\":\"%s\"}", view, count,
               component_type, types[width]);
    return output->counts[GLB_ACCESSORS] - 1;
}

size_t glb_add_floats(GlbOutput *output, float *values, size_t count, unsigned width) {
    for (size_t i = 0; i < count * width; i++)
        values[i] = isfinite(values[i]) ? values[i] : 0;
    return add_accessor(output, values, count, width, COMPONENT_FLOAT);
}

size_t glb_add_integers(GlbOutput *output, const uint32_t *values, size_t count, unsigned width) {
    return add_accessor(output, values, count, width, COMPONENT_UINT32);
}

void glb_write_number(Writer *writer, const char *before, double value) {
    write_number_after(writer, before, fabs(value) <= FLT_MAX ? value : 0);
}

void glb_write_numbers(Writer *writer, const char *before, const double *values, size_t count) {
    write_text(writer, "%s[", before);
    for (size_t i = 0; i < count; i++)
        glb_write_number(writer, i ? "," : "", values[i]);
    write_text(writer, "]");
}

void glb_open_object(Writer *writer, const char *name) {
    write_text(writer, "{\"name\":");
    write_string(writer, name && *name ? name : NULL);
}

static void write_array(Writer *json, const GlbOutput *output, GlbArray array, const char *key) {
    write_text(json, "\"%s\":[", key);
    if (output->counts[array])
        write_bytes(json, writer_bytes(&output->arrays[array]));
    write_text(json, "]");
}

static void write_extras(Writer *json, const SourceScene *scene) {
    glb_write_number(json, ",\"extras\":{\"meters\":", scene->meters);
    write_text(json, ",\"warnings\":[");
    for (size_t i = 0; i < scene->warnings.count; i++) {
        write_text(json, "%s{\"code\":\"%s\",\"detail\":", i ? "," : "", scene->warnings.items[i].code);
        write_string(json, scene->warnings.items[i].detail);
        write_text(json, "}");
    }
    write_text(json, "]}");
}

void glb_flush_output(const GlbOutput *output) {
    static const char *const keys[GLB_ARRAY_COUNT] = {
        [GLB_ACCESSORS] = "accessors", [GLB_ANIMATIONS] = "animations", [GLB_CAMERAS] = "cameras",
        [GLB_IMAGES] = "images",       [GLB_MATERIALS] = "materials",   [GLB_MESHES] = "meshes",
        [GLB_NODES] = "nodes",         [GLB_SAMPLERS] = "samplers",     [GLB_SKINS] = "skins",
        [GLB_TEXTURES] = "textures",   [GLB_VIEWS] = "bufferViews"};
    Writer json = {.arena = output->scene->arena};
    write_text(&json, "{\"asset\":{\"version\":\"2.0\"},\"buffers\":[{\"byteLength\":%zu}],",
               output->binary_size);
    for (GlbArray array = 0; array < GLB_ARRAY_COUNT; array++)
        if (keys[array]) {
            write_array(&json, output, array, keys[array]);
            write_text(&json, ",");
        }
    write_text(&json, "\"extensions\":{\"KHR_lights_punctual\":{");
    write_array(&json, output, GLB_LIGHTS, "lights");
    write_text(&json, "}}");
    write_extras(&json, output->scene);
    write_text(&json, "}%*s", (int)(3 - json.size % 4), "");

    uint32_t binary_header[] = {output->binary_size, CHUNK_BINARY};
    uint32_t header[] = {MAGIC_GLTF, GLB_VERSION, 0, json.size, CHUNK_JSON};
    header[2] = sizeof header + json.size + sizeof binary_header + output->binary_size;
    write_output(header, sizeof header);
    write_output(json.text, json.size);
    write_output(binary_header, sizeof binary_header);
    write_output(output->binary, output->binary_size);
}
