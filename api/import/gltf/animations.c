#include "api/import/gltf/animations.h"

#include "api/import/gltf/accessors.h"
#include "api/import/gltf/transform.h"

// An animation's own list, which several channels may refer to.
typedef struct Sampler {
    Accessor *input, *output;
    Interpolation interpolation;
} Sampler;

static Sampler read_sampler(Item item) {
    static const char *const names[] = {"LINEAR", "STEP", "CUBICSPLINE", NULL};
    int interpolation = gltf_choice(item, "interpolation", names, INTERPOLATION_LINEAR);
    if (interpolation < 0)
        gltf_fail(item, "\"interpolation\" must be LINEAR, STEP or CUBICSPLINE");
    Accessor *input = gltf_require(item, "input", GLTF_ACCESSORS, gltf_read_accessor);
    return (Sampler){input, gltf_require(item, "output", GLTF_ACCESSORS, gltf_read_accessor),
                     (Interpolation)MAX(interpolation, 0)};
}

// False also for a channel that moves nothing, or something that only an extension defines.
static bool read_channel(Item item, const Rig *rig, const Sampler *samplers, size_t sampler_count,
                         Channel *channel) {
    static const Usage usages[] = {USAGE_VEC3, USAGE_VEC4, USAGE_VEC3, USAGE_SCALAR};
    Item target = gltf_object(item, "target");
    size_t node = gltf_index(target, "node", GLTF_NODES), index = gltf_size(item, "sampler", GLTF_NONE);
    int property = gltf_choice(target, "path", property_names, -1);
    if (index >= sampler_count)
        return gltf_fail(item, "a channel refers to sampler %zu, but there are %zu", index, sampler_count);
    if (node == GLTF_NONE || property < 0)
        return false;
    const RigMesh *mesh = rig->nodes[node].mesh;
    bool morphs = property == PROPERTY_WEIGHTS;
    size_t width = !morphs ? placement_width((Property)property) : mesh ? mesh->weight_count : 0;
    if (!width)
        return false;
    const Sampler *sampler = &samplers[index];
    const Stream *times = gltf_stream_of(sampler->input, USAGE_SCALAR);
    const Stream *values = gltf_stream_of(sampler->output, usages[property]);
    if (!times || !values || !times->count)
        return false;
    size_t needed =
        times->count * (morphs ? width : 1) * (sampler->interpolation == INTERPOLATION_CUBIC ? 3 : 1);
    *channel = (Channel){(uint32_t)node, (Property)property, sampler->interpolation, times, values, width};
    return values->count >= needed ||
           gltf_fail(item, "sampler %zu needs %zu values for its %zu times, but has %zu", index, needed,
                     times->count, values->count);
}

static void read_animation(Item item, const Rig *rig, RigAnimation *animation) {
    Item sampler_list = gltf_array(item, "samplers"), channels = gltf_array(item, "channels");
    Sampler *samplers = GLTF_SCRATCH(item, Sampler, gltf_length(sampler_list));
    animation->channels = GLTF_KEPT(item, Channel, gltf_length(channels));
    size_t sampler_count = 0;
    GLTF_EACH (sampler, sampler_list)
        samplers[sampler_count++] = read_sampler(sampler);
    GLTF_EACH (channel, channels)
        if (read_channel(channel, rig, samplers, sampler_count,
                         &animation->channels[animation->channel_count]))
            animation->channel_count++;
}

bool gltf_read_animations(Document *document, Rig *rig) {
    size_t count = gltf_count(document, GLTF_ANIMATIONS);
    rig->animations = GLTF_KEPT(gltf_root(document), RigAnimation, count);
    for (size_t i = 0; i < count && gltf_ok(document); i++)
        read_animation(gltf_entry(document, GLTF_ANIMATIONS, i), rig, &rig->animations[i]);
    return gltf_ok(document);
}

// The last key that is not after `time`, or else the first.
static size_t find_key(const Stream *times, double time) {
    size_t low = 0, high = times->count;
    while (high - low > 1) {
        size_t middle = low + (high - low) / 2;
        *(times->values[middle] <= time ? &low : &high) = middle;
    }
    return low;
}

// The shares of two quaternions a fraction `t` along the shorter arc between them.
static void slerp_shares(const float *from, const float *to, double t, double shares[2]) {
    double dot = 0, from_norm = 0, to_norm = 0;
    for (int i = 0; i < 4; i++) {
        dot += (double)from[i] * to[i];
        from_norm += (double)from[i] * from[i];
        to_norm += (double)to[i] * to[i];
    }
    double angle = acos(fmin(fabs(dot) / sqrt(from_norm * to_norm), 1));
    if (angle > 1e-6) {
        shares[0] = sin((1 - t) * angle) / sin(angle);
        shares[1] = sin(t * angle) / sin(angle);
    }
    shares[1] = copysign(shares[1], dot);
}

void channel_sample(const Channel *channel, double time, double *value) {
    const float *times = channel->times->values;
    size_t key = find_key(channel->times, time), width = channel->width;
    bool cubic = channel->interpolation == INTERPOLATION_CUBIC;
    size_t step = cubic ? 3 * width : width;
    const float *from = channel->values->values + key * step + (cubic ? width : 0);
    if (channel->interpolation == INTERPOLATION_STEP || key + 1 == channel->times->count ||
        !(time > times[key])) {
        for (size_t i = 0; i < width; i++)
            value[i] = from[i];
        return;
    }
    const float *to = from + step;
    double span = (double)times[key + 1] - times[key], t = (time - times[key]) / span, shares[2] = {1 - t, t};
    if (cubic) { // Hermite's basis
        shares[1] = t * t * (3 - 2 * t);
        shares[0] = 1 - shares[1];
    } else if (channel->property == PROPERTY_ROTATION) {
        slerp_shares(from, to, t, shares);
    }
    const float *out_tangent = from + width, *in_tangent = to - width;
    for (size_t i = 0; i < width; i++) {
        value[i] = shares[0] * from[i] + shares[1] * to[i];
        if (cubic)
            value[i] += span * t * (1 - t) * ((1 - t) * out_tangent[i] - t * in_tangent[i]);
    }
}
