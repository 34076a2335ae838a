// An asset is decoded when it is stored, so that a damaged one is refused then and a sound one is ready.
#include "api/assets/sources.h"
#include "api/base/stopwatch.h"
#include "api/import/common/model_names.h"
#include "api/import/image/images.h"
#include "api/request.h"

#include <inttypes.h>

// What all assets have. A model or an image follows, and closes the document.
static void write_asset(Writer *writer, Digest id, size_t size, const Warnings *warnings) {
    write_text(writer, "{\"id\": \"%s\", \"size\": %zu,\n ", hex_of(&id).text, size);
    write_warnings(writer, warnings);
    write_text(writer, ",\n");
}

static void write_names(Writer *writer, const char *key, NameList list) {
    write_text(writer, ",\n \"%s\": [", key);
    for (size_t i = 0; i < list.count; i++) {
        write_text(writer, "%s", i ? ", " : "");
        write_string(writer, list.names[i]);
    }
    write_text(writer, "]");
}

[[nodiscard]] static bool write_model(Writer *writer, const Model *model) {
    NameList part_names, material_names;
    if (!model_list_part_names(model, writer->arena, &part_names) ||
        !model_list_material_names(model, writer->arena, &material_names))
        return false;
    uint64_t primitives[] = {[MESH_TRIANGLES] = 0, [MESH_LINES] = 0, [MESH_POINTS] = 0};
    Box bounds = BOX_EMPTY;
    for (const ModelPart *part = model->parts; part < model->parts + model->part_count; part++) {
        primitives[part->mesh->mode] += part->mesh->primitive_count;
        bounds = box_union(bounds, box_transform(part->mesh->bounds, &part->to_model));
    }
    write_text(writer, " \"type\": \"model\", \"format\": \"%s\", \"up\": \"%s\",\n", model->format,
               model->z_up ? "z" : "y");
    write_text(writer,
               " \"parts\": %zu, \"triangles\": %" PRIu64 ", \"lines\": %" PRIu64 ", \"points\": %" PRIu64
               ", \"lights\": %zu,\n ",
               model->part_count, primitives[MESH_TRIANGLES], primitives[MESH_LINES], primitives[MESH_POINTS],
               model->light_count);
    write_bounds(writer, bounds);
    write_text(writer, ",\n \"cameras\": [");
    for (size_t i = 0; i < model->camera_count; i++) {
        write_text(writer, "%s", i ? ", " : "");
        write_string(writer, model->cameras[i].name ? model->cameras[i].name : "");
    }
    write_text(writer, "]");
    write_names(writer, "scenes", model->scenes);
    write_names(writer, "variants", model->variants);
    write_names(writer, "animations", model->animations);
    write_names(writer, "part_names", part_names);
    write_names(writer, "material_names", material_names);
    write_text(writer, ",\n \"plate_count\": %zu", model->plate_count);
    const char *unit = length_unit_get_symbol(model->unit);
    if (unit)
        write_text(writer, ",\n \"unit\": \"%s\"}\n", unit);
    else
        write_text(writer, ",\n \"unit\": null}\n");
    return true;
}

static void write_image(Writer *writer, const char *format, int width, int height) {
    write_text(writer, " \"type\": \"image\", \"format\": \"%s\", \"width\": %d, \"height\": %d}\n", format,
               width, height);
}

// An image is decoded for its likeliest use.
static bool describe_image(Sources *sources, const Source *source, Bytes file, const char *format,
                           Writer *writer) {
    int width, height;
    if (!image_measure(file, &sources->host->limits, &width, &height, sources->problem))
        return false;
    if (strcmp(format, "hdr") == 0 ? !source_environment(sources, source, ENVIRONMENT_EQUIRECTANGULAR)
                                   : !source_texture(sources, source, TEXTURE_COLOR | TEXTURE_ALPHA))
        return false;
    write_asset(writer, source_digest(source), file.size, sources->warnings);
    write_image(writer, format, width, height);
    return true;
}

static bool describe(Sources *sources, Writer *writer) {
    Bytes file = request_body(sources->request);
    if (sources->request->parts.count > 1)
        return problem_set(sources->problem, PROBLEM_INVALID,
                           "an asset is one file; put a model's files in a zip");
    if (file.size == 0)
        return problem_set(sources->problem, PROBLEM_MALFORMED,
                           "the body is empty; send a model, a zip of its files, or an image");
    const Source *source = source_find(sources, SOURCE_BODY);
    if (!source)
        return false;
    const char *format = image_format(file);
    if (format)
        return describe_image(sources, source, file, format, writer);
    const Model *model = source_model(sources, source);
    if (!model)
        return false;
    write_asset(writer, source_digest(source), file.size, sources->warnings);
    return write_model(writer, model) || problem_interrupted(sources->problem);
}

bool request_describe_asset(const Request *request, const Host *host, const TaskContext *work,
                            Response *response, Problem *problem) {
    Stopwatch stopwatch = stopwatch_start();
    Sources sources = sources_start(request, host, work, &response->warnings, problem);
    Writer writer = {.arena = work->arena};
    bool described = describe(&sources, &writer) && respond_with_json(response, &writer, problem);
    stopwatch_lap(&stopwatch, &response->timings.load);
    return described;
}
