// The results as JSON. Printing a number costs more than casting a ray, so it is done in parallel too.
#include "api/query/query.h"

#include <inttypes.h>

enum { RESULTS_PER_TASK = 256 };

static const char *truth(bool value) { return value ? "true" : "false"; }

static void write_finding(Writer *writer, const Finding *finding, bool with_depth) {
    write_text(writer, "\"hit\": %s", truth(finding->hit));
    if (!finding->hit)
        return;
    write_text(writer, ", \"object\": %" PRIu32 ", \"part\": %" PRIu32, finding->object + 1, finding->part);
    write_number_after(
        writer, ", \"triangle\": ", finding->triangle == NO_TRIANGLE ? NAN : (double)finding->triangle);
    write_number_after(writer, ", \"distance\": ", finding->distance);
    if (with_depth)
        write_number_after(writer, ", \"depth\": ", finding->depth);
    write_vec3_after(writer, ", \"position\": ", finding->position);
    write_vec3_after(writer, ", \"normal\": ", finding->normal);
    write_text(writer, ", \"back_face\": %s", truth(finding->back));
}

static void write_pairs(Writer *writer, const Pairs *pairs) {
    write_text(writer, "\"hit\": %s, \"pairs\": [", truth(pairs->count));
    for (size_t i = 0; i < pairs->count; i++)
        write_text(writer, "%s[%" PRIu32 ", %" PRIu32 "]", i ? ", " : "", pairs->objects[i][0] + 1,
                   pairs->objects[i][1] + 1);
    write_text(writer, "]");
}

static void write_impact(Writer *writer, const Impact *impact) {
    write_text(writer, "\"hit\": %s", truth(impact->contact.time <= 1));
    if (impact->contact.time > 1)
        return;
    write_text(writer, ", \"object\": %" PRIu32, impact->object + 1);
    write_number_after(writer, ", \"time\": ", impact->contact.time);
    if (impact->contact.time > 0)
        write_vec3_after(writer, ", \"normal\": ", impact->contact.normal);
}

static void write_oriented(Writer *writer, const OrientedBox *box) {
    write_vec3_after(writer, "{\"center\": ", box->centre);
    for (int i = 0; i < 3; i++)
        write_vec3_after(writer, i ? ", " : ", \"axes\": [", box->axes[i]);
    write_vec3_after(writer, "], \"size\": ", (Vec3){2 * box->half[0], 2 * box->half[1], 2 * box->half[2]});
    write_text(writer, "}");
}

static void write_slabs(Writer *writer, const Slab *slabs) {
    for (int i = 0; i < DOP_SLABS; i++) {
        write_vec3_after(writer, i ? "}, {\"direction\": " : "[{\"direction\": ", DOP_DIRECTIONS[i]);
        write_number_after(writer, ", \"min\": ", slabs[i].low);
        write_number_after(writer, ", \"max\": ", slabs[i].high);
    }
    write_text(writer, "}]");
}

static void write_volume(Writer *writer, const Volume *volume) {
    if (box_is_empty(volume->box)) {
        write_text(writer, "null");
    } else if (volume->kind == VOLUME_OBB) {
        write_oriented(writer, &volume->oriented);
    } else if (volume->kind == VOLUME_K_DOP) {
        write_slabs(writer, volume->slabs);
    } else if (volume->kind == VOLUME_AABB) {
        write_vec3_after(writer, "{\"min\": ", volume->box.min);
        write_vec3_after(writer, ", \"max\": ", volume->box.max);
        write_text(writer, "}");
    } else {
        write_vec3_after(
            writer, volume->kind == VOLUME_SPHERE ? "{\"center\": " : "{\"from\": ", volume->capsule.ends[0]);
        if (volume->kind == VOLUME_CAPSULE)
            write_vec3_after(writer, ", \"to\": ", volume->capsule.ends[1]);
        write_number_after(writer, ", \"radius\": ", volume->capsule.radius);
        write_text(writer, "}");
    }
}

static void write_measures(Writer *writer, const Inquiry *inquiry, size_t object) {
    static const char *const keys[VOLUME_KIND_COUNT] = {"aabb", "sphere", "obb", "k_dop", "capsule"};
    const Measures *measures = &inquiry->measures[object];
    write_text(writer, "\"triangles\": %" PRIu64 ", \"watertight\": %s", measures->triangles,
               truth(measures->watertight));
    write_number_after(writer, ", \"area\": ", measures->area);
    write_number_after(writer, ", \"volume\": ", measures->volume);
    write_number_after(writer, ", \"volume_estimate\": ", measures->volume_estimate);
    write_text(writer, ", \"unit\": ");
    write_string(writer, length_unit_get_symbol(inquiry->units[object]));
    for (VolumeKind kind = 0; kind < VOLUME_KIND_COUNT; kind++) {
        write_text(writer, ",\n   \"%s\": ", keys[kind]);
        write_volume(writer, &inquiry->volumes[kind + 1][object]);
    }
}

static void write_result(Writer *writer, const Inquiry *inquiry, const Query *query) {
    if (query_is_of_all_pairs(query))
        write_pairs(writer, &inquiry->pairs[query->proxy]);
    else if (query->type == QUERY_COLLIDE)
        write_text(writer, "\"hit\": %s", truth(query->hit));
    else if (query->type == QUERY_SWEEP)
        write_impact(writer, &query->impact);
    else if (query->type == QUERY_MEASURE)
        write_measures(writer, inquiry, query->object - 1);
    else
        write_finding(writer, &query->finding, query->type == QUERY_PICK);
}

typedef struct Printing {
    const Inquiry *inquiry;
    Arena *arena;
    Writer *writers; // one for each task
} Printing;

static void write_some(void *context, size_t index, unsigned) {
    const Printing *printing = context;
    Writer writer = {.arena = printing->arena};
    Span span = chunk_span(index, printing->inquiry->count, RESULTS_PER_TASK);
    for (size_t i = span.begin; i < span.end; i++) {
        write_text(&writer, i ? ",\n  {" : "\n  {");
        write_result(&writer, printing->inquiry, &printing->inquiry->queries[i]);
        write_text(&writer, "}");
    }
    printing->writers[index] = writer;
}

bool inquiry_report(const Inquiry *inquiry, const TaskContext *work, Writer *writer, Problem *problem) {
    size_t tasks = chunk_count(inquiry->count, RESULTS_PER_TASK);
    Printing printing = {inquiry, work->arena, ARENA_ARRAY(work->arena, Writer, tasks)};
    if (!printing.writers || !parallel_for(work, tasks, write_some, &printing))
        return problem_interrupted(problem);
    for (size_t i = 0; i < tasks; i++)
        write_bytes(writer, writer_bytes(&printing.writers[i]));
    return true;
}
