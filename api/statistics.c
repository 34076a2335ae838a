// The statistics of a picture, as JSON.
#include "api/base/diagnosis.h"
#include "api/drawing.h"
#include "api/output/metadata.h"
#include "api/request.h"

#include <inttypes.h>

static void write_counters(Writer *writer, const Picture *picture, const FrameStats *stats) {
    write_text(writer,
               " \"triangles\": {\"total\": %" PRIu64 ", \"drawn\": %" PRIu64 ", \"outside\": %" PRIu64
               ", \"back_facing\": %" PRIu64 ", \"too_small\": %" PRIu64 "},\n",
               stats->triangles, stats->triangles_drawn, stats->triangles_outside,
               stats->triangles_back_facing, stats->triangles_too_small);
    write_text(writer, " \"lines\": %" PRIu64 ", \"points\": %" PRIu64 ",\n", stats->lines, stats->points);
    write_text(writer, " \"fragments\": {\"shaded\": %" PRIu64 ", \"transparent\": %" PRIu64 "},\n",
               picture->fragments_shaded, picture->fragments_transparent);
    write_text(writer, " \"layers\": {\"deepest\": %" PRIu64 ", \"left_out\": %" PRIu64 "},\n",
               stats->deepest_pixel, stats->layers_left_out);
    write_text(writer, " \"clusters\": {\"occluded\": %" PRIu64 "},\n", picture->clusters_occluded);
    write_text(writer, " \"shadows\": {\"maps\": %" PRIu64 ", \"texels\": %" PRIu64 "},\n",
               picture->shadow_maps, picture->shadow_texels);
}

static void write_objects(Writer *writer, const LoadedScene *loaded, const ObjectStats *objects) {
    write_text(writer, "\"objects\": [");
    for (size_t i = 0; i < loaded->scene.object_count; i++) {
        const ObjectStats *object = &objects[i];
        write_text(writer, "%s{\"id\": %zu, \"name\": ", i ? ",\n  " : "", i + 1);
        write_string(writer, loaded->object_names[i]);
        write_text(writer, ", \"pixels\": %" PRIu64 ", \"box\": [%d, %d, %d, %d]}", object->pixels, object->x,
                   object->y, object->width, object->height);
    }
    write_text(writer, "]");
}

static void write_parts(Writer *writer, const LoadedScene *loaded) {
    write_text(writer, "\"parts\": [");
    for (const PartLabel *part = loaded->labels; part < loaded->labels + loaded->label_count; part++) {
        write_text(writer, "%s{\"id\": %" PRIu32 ", \"object\": %" PRIu32 ", \"name\": ",
                   part == loaded->labels ? "" : ",\n  ", part->number, part->object + 1);
        write_string(writer, part->name);
        write_text(writer, "}");
    }
    write_text(writer, "]");
}

static void write_statistics(Writer *writer, const LoadedScene *loaded, const Picture *picture,
                             const FrameStats *stats, const Response *response) {
    write_text(writer, "{\"width\": %d, \"height\": %d, \"views\": %zu,\n", loaded->scene.width,
               loaded->scene.height, loaded->output.view_count);
    write_counters(writer, picture, stats);
    write_text(writer, " ");
    write_bounds(writer, stats->bounds);
    write_text(writer, ",\n \"coverage\": ");
    write_number(writer, stats->coverage);
    write_text(writer, ", \"clipped\": %s,\n ", stats->clipped ? "true" : "false");
    write_text(writer, "\"camera\": ");
    Pinhole pinhole = pinhole_of_camera(&stats->camera, &loaded->scene);
    report_camera(writer, &stats->camera, &pinhole);
    write_text(writer, ",\n \"opencv_camera\": ");
    report_pinhole(writer, &pinhole);
    write_text(writer, ",\n ");
    write_objects(writer, loaded, stats->objects);
    write_text(writer, ",\n ");
    write_parts(writer, loaded);
    const Timings *timings = &response->timings;
    write_text(
        writer,
        ",\n \"timings_ms\": {\"queue\": %.3f, \"load\": %.3f, \"prepare\": %.3f, \"render\": %.3f},\n ",
        timings->queue, timings->load, timings->prepare, timings->render);
    write_warnings(writer, &response->warnings);
    write_text(writer, "}\n");
}

// Of the first view. Measuring counts as encoding, so that the statistics give the time that the picture
// alone takes.
bool request_stats(const Request *request, const Host *host, const TaskContext *work, Response *response,
                   Problem *problem) {
    Drawing drawing;
    LoadedScene view;
    Frame *frame = NULL;
    Picture picture = {};
    FrameStats stats;
    bool measured =
        drawing_load(&drawing, request, host, work, response, problem) && drawing_prepare(&drawing, work) &&
        series_view(&drawing.series, 0, work, &view, problem) &&
        (drawing_picture(&drawing, &view.scene, work, &frame, &picture) || drawing_blame_view(&drawing, 0)) &&
        diagnose_status(frame_measure(frame, work, &stats), problem);
    series_end(&drawing.series);
    if (!measured)
        return false;
    diagnose_emptiness(picture.emptiness, "the picture", &response->warnings);
    Writer writer = {.arena = work->arena};
    write_statistics(&writer, &view, &picture, &stats, response);
    stopwatch_lap(&drawing.stopwatch, &response->timings.encode);
    return respond_with_json(response, &writer, problem);
}
