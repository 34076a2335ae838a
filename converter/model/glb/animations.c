#include "converter/model/glb/animations.h"

#include "converter/model/glb/geometry.h"

#include <stdlib.h>

// Euler angles and cubic curves are not linear between keys, so long intervals get more samples: this many
// a second, within a limit for each interval and one for the file.
enum { SAMPLE_RATE = 30, MAX_INTERVAL_SAMPLES = 64, MAX_EXTRA_SAMPLES = 250'000 };
// A step is sampled this many seconds before its end.
constexpr double STEP_DURATION = 1e-4;

typedef LIST(double) TimeList;
typedef LIST(const SourceNode *) NodeList;

// The channels of one animation that have the same owner.
typedef struct Track {
    const void *owner;
    LIST(const SourceChannel *) channels;
} Track;

typedef struct AnimationWriter {
    GlbOutput *output;
    Memo nodes_by_owner; // of NodeList
    size_t extra_sample_count;

    // Of the current animation.
    double start, end;
    Writer samplers, channels;
    size_t sampler_count;
} AnimationWriter;

static bool has_effect(const SourceChannel *channel) {
    return channel->curve.key_count && !curve_is_constant(&channel->curve, *channel->target);
}

void glb_mark_animated_targets(GlbOutput *output) {
    for (size_t a = 0; a < output->scene->animations.count; a++) {
        const SourceAnimation *animation = &output->scene->animations.items[a];
        for (size_t c = 0; c < animation->channels.count; c++) {
            const SourceChannel *channel = &animation->channels.items[c];
            if (has_effect(channel))
                memo_put(&output->animated_targets, &channel->target, sizeof channel->target, channel);
        }
    }
}

static int compare_times(const void *a, const void *b) {
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

// Returns the times of all keys within the animation, and its start and end; sorted, with duplicates.
static TimeList get_key_times(const AnimationWriter *writer, const Track *track, Arena *arena) {
    TimeList times = {};
    LIST_APPEND(arena, &times, writer->start);
    LIST_APPEND(arena, &times, writer->end);
    for (size_t c = 0; c < track->channels.count; c++) {
        const Curve *curve = &track->channels.items[c]->curve;
        if (c > 0 && curve->times == track->channels.items[c - 1]->curve.times)
            continue;
        for (size_t key = 0; key < curve->key_count; key++) {
            double time = curve->times[key];
            if (!(time > writer->start && time <= writer->end))
                continue;
            LIST_APPEND(arena, &times, time);
            if (key > 0 && curve->segments && curve->segments[key - 1].interpolation == INTERPOLATION_STEP)
                LIST_APPEND(arena, &times, fmax(time - STEP_DURATION, writer->start));
        }
    }
    qsort(times.items, times.count, sizeof(double), compare_times);
    return times;
}

static TimeList get_sample_times(AnimationWriter *writer, const Track *track, Arena *arena) {
    TimeList keys = get_key_times(writer, track, arena), samples = {};
    LIST_APPEND(arena, &samples, keys.items[0]);
    for (size_t key = 1; key < keys.count; key++) {
        double from = keys.items[key - 1], duration = keys.items[key] - from;
        if (duration == 0)
            continue;
        bool is_subdivided = !track->channels.items[0]->curve.is_matrix_entry &&
                             writer->extra_sample_count < MAX_EXTRA_SAMPLES;
        size_t count =
            is_subdivided ? (size_t)CLAMP(round(duration * SAMPLE_RATE), 1, MAX_INTERVAL_SAMPLES) : 1;
        writer->extra_sample_count += count - 1;
        for (size_t i = 1; i < count; i++)
            LIST_APPEND(arena, &samples, from + duration * (double)i / (double)count);
        LIST_APPEND(arena, &samples, keys.items[key]);
    }
    return samples;
}

// Writes the unit quaternion (x, y, z, w) of the rotation with these columns.
static void store_quaternion(Vec3 x, Vec3 y, Vec3 z, float *quaternion) {
    // Each row is the quaternion times 4 times one of its components. The largest is the most precise.
    const double rows[4][4] = {{1 + x.x - y.y - z.z, x.y + y.x, x.z + z.x, y.z - z.y},
                               {x.y + y.x, 1 - x.x + y.y - z.z, y.z + z.y, z.x - x.z},
                               {x.z + z.x, y.z + z.y, 1 - x.x - y.y + z.z, x.y - y.x},
                               {y.z - z.y, z.x - x.z, x.y - y.x, 1 + x.x + y.y + z.z}};
    int best = 3;
    for (int i = 0; i < 3; i++)
        best = rows[i][i] > rows[best][best] ? i : best;
    for (int i = 0; i < 4; i++)
        quaternion[i] = rows[best][i] / (2 * sqrt(rows[best][best]));
}

// Shear is lost.
static void decompose_transform(const Affine *transform, float *translation, float *rotation, float *scale) {
    Vec3 x = affine_column(transform, 0), y = affine_column(transform, 1), z = affine_column(transform, 2);
    double sign = affine_determinant(transform) < 0 ? -1 : 1;
    vec3_store(translation, affine_column(transform, 3));
    vec3_store(scale, (Vec3){sign * vec3_length(x), vec3_length(y), vec3_length(z)});
    store_quaternion(vec3_scale(vec3_unit(x), sign), vec3_unit(y), vec3_unit(z), rotation);
}

static void add_channel(AnimationWriter *writer, const NodeList *nodes, const char *path, size_t input,
                        size_t output) {
    write_text(&writer->samplers, "%s{\"input\":%zu,\"output\":%zu}", writer->sampler_count ? "," : "", input,
               output);
    for (size_t n = 0; n < nodes->count; n++)
        write_text(&writer->channels, "%s{\"sampler\":%zu,\"target\":{\"node\":%zu,\"path\":\"%s\"}}",
                   writer->channels.size ? "," : "", writer->sampler_count, nodes->items[n]->index, path);
    writer->sampler_count++;
}

static void apply_track(const Track *track, double time) {
    for (size_t c = 0; c < track->channels.count; c++)
        *track->channels.items[c]->target = curve_evaluate(&track->channels.items[c]->curve, time);
}

static void sample_transforms(AnimationWriter *writer, const Track *track, const NodeList *nodes,
                              TimeList times, size_t input, Arena *arena) {
    float *translations = ARENA_ARRAY(arena, float, 3 * times.count);
    float *rotations = ARENA_ARRAY(arena, float, 4 * times.count);
    float *scales = ARENA_ARRAY(arena, float, 3 * times.count);
    for (size_t i = 0; i < times.count; i++) {
        apply_track(track, times.items[i]);
        Affine transform = nodes->items[0]->evaluate(track->owner);
        decompose_transform(&transform, translations + 3 * i, rotations + 4 * i, scales + 3 * i);
    }
    add_channel(writer, nodes, "translation", input,
                glb_add_floats(writer->output, translations, times.count, 3));
    add_channel(writer, nodes, "rotation", input, glb_add_floats(writer->output, rotations, times.count, 4));
    add_channel(writer, nodes, "scale", input, glb_add_floats(writer->output, scales, times.count, 3));
}

static void sample_weights(AnimationWriter *writer, const Track *track, const NodeList *nodes, TimeList times,
                           size_t input, Arena *arena) {
    const GlbGeometry *geometry = memo_get(&writer->output->geometries, &track->owner, sizeof track->owner);
    size_t width = geometry->morphs.count;
    float *weights = ARENA_ARRAY(arena, float, width *times.count);
    for (size_t i = 0; i < times.count; i++) {
        apply_track(track, times.items[i]);
        for (size_t m = 0; m < width; m++)
            weights[i * width + m] = *geometry->morphs.items[m]->weight;
    }
    add_channel(writer, nodes, "weights", input,
                glb_add_floats(writer->output, weights, width * times.count, 1));
}

static void add_track(AnimationWriter *writer, const Track *track) {
    const NodeList *nodes = memo_get(&writer->nodes_by_owner, &track->owner, sizeof track->owner);
    if (!nodes)
        return;
    SCOPED_ARENA scratch = arena_create_infallible();
    TimeList times = get_sample_times(writer, track, scratch);
    float *seconds = ARENA_ARRAY(scratch, float, times.count);
    for (size_t i = 0; i < times.count; i++)
        seconds[i] = times.items[i] - writer->start;
    size_t input = glb_add_floats(writer->output, seconds, times.count, 1);
    double *rest_values = ARENA_ARRAY(scratch, double, track->channels.count);
    for (size_t c = 0; c < track->channels.count; c++)
        rest_values[c] = *track->channels.items[c]->target;
    if (nodes->items[0]->mesh == track->owner)
        sample_weights(writer, track, nodes, times, input, scratch);
    else
        sample_transforms(writer, track, nodes, times, input, scratch);
    for (size_t c = 0; c < track->channels.count; c++)
        *track->channels.items[c]->target = rest_values[c];
}

static void set_time_range(AnimationWriter *writer, const SourceAnimation *animation) {
    bool has_range = animation->end > animation->start && isfinite(animation->end - animation->start);
    writer->start = has_range ? animation->start : 0;
    writer->end = has_range ? animation->end : 0;
    for (size_t c = 0; !has_range && c < animation->channels.count; c++) {
        const Curve *curve = &animation->channels.items[c].curve;
        if (curve->key_count && isfinite(curve->times[curve->key_count - 1]))
            writer->end = fmax(writer->end, curve->times[curve->key_count - 1]);
    }
}

// An animation that changes nothing is left out: exporters write an empty default take.
static void add_animation(AnimationWriter *writer, const SourceAnimation *animation) {
    SCOPED_ARENA scratch = arena_create_infallible();
    Memo tracks_by_owner = {.arena = scratch};
    LIST(Track *) tracks = {};
    for (size_t c = 0; c < animation->channels.count; c++) {
        const SourceChannel *channel = &animation->channels.items[c];
        if (!has_effect(channel))
            continue;
        Track *track = memo_get(&tracks_by_owner, &channel->owner, sizeof channel->owner);
        if (!track) {
            track = arena_copy(scratch, &(Track){.owner = channel->owner}, 1, sizeof *track);
            memo_put(&tracks_by_owner, &channel->owner, sizeof channel->owner, track);
            LIST_APPEND(scratch, &tracks, track);
        }
        LIST_APPEND(scratch, &track->channels, channel);
    }
    set_time_range(writer, animation);
    writer->samplers = writer->channels = (Writer){.arena = scratch};
    writer->sampler_count = 0;
    for (size_t t = 0; t < tracks.count; t++)
        add_track(writer, tracks.items[t]);
    if (!writer->sampler_count)
        return;
    Writer *json = glb_begin_entry(writer->output, GLB_ANIMATIONS);
    glb_open_object(json, animation->name);
    write_text(json, ",\"samplers\":[");
    write_bytes(json, writer_bytes(&writer->samplers));
    write_text(json, "],\"channels\":[");
    write_bytes(json, writer_bytes(&writer->channels));
    write_text(json, "]}");
}

static void register_owner(AnimationWriter *writer, const void *owner, const SourceNode *node) {
    Arena *arena = writer->output->scene->arena;
    const void **slot = memo_slot(&writer->nodes_by_owner, &owner, sizeof owner);
    if (!*slot)
        *slot = ARENA_ZEROED(arena, NodeList, 1);
    NodeList *nodes = (NodeList *)*slot;
    LIST_APPEND(arena, nodes, node);
}

void glb_add_animations(GlbOutput *output) {
    const SourceScene *scene = output->scene;
    AnimationWriter writer = {.output = output, .nodes_by_owner = {.arena = scene->arena}};
    for (size_t n = 0; scene->animations.count && n < scene->nodes.count; n++) {
        const SourceNode *node = scene->nodes.items[n];
        if (node->evaluate)
            register_owner(&writer, node->parameters, node);
        if (node->mesh && !node->is_hidden)
            register_owner(&writer, node->mesh, node);
    }
    for (size_t a = 0; a < scene->animations.count; a++)
        add_animation(&writer, &scene->animations.items[a]);
}
