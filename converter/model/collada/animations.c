#include "converter/model/collada/animations.h"

#include "converter/model/collada/transform.h"

#include <stdio.h>

// The numbers that a <channel> animates.
typedef struct ChannelTarget {
    const void *owner; // as in SourceChannel
    double *values;    // NULL if the channel animates nothing that is drawn
    size_t count;
} ChannelTarget;

typedef struct Sampler {
    const ColladaSource *times, *values, *interpolations, *in_tangents, *out_tangents;
    size_t key_count;
} Sampler;

// Narrows `target` to the number that `selector` names: ".X", ".ANGLE", "(i)", or "(column)(row)" of a
// matrix.
static ChannelTarget select_member(ChannelTarget target, const char *selector) {
    static const char *const members[] = {".X", ".Y", ".Z", ".ANGLE"};
    if (!*selector)
        return target;
    size_t index = SIZE_MAX;
    unsigned first, second;
    int number_count = sscanf(selector, "(%9u)(%9u)", &first, &second);
    if (number_count > 0)
        index = number_count == 2 ? first + (size_t)4 * second : first;
    for (size_t i = 0; i < COUNT_OF(members); i++)
        index = strcmp(selector, members[i]) == 0 ? i : index;
    return index < target.count ? (ChannelTarget){target.owner, target.values + index, 1} : (ChannelTarget){};
}

// The address is "node/sid" and a selector for a transform, or the id of a source and a selector for a morph
// weight. An id may contain dots.
static ChannelTarget find_target(ColladaDocument *document, const XmlElement *channel) {
    const char *address = bytes_copy_string(document->scene->arena, element_get_attribute(channel, "target"));
    const char *slash = strrchr(address, '/');
    const char *selector = slash ? slash + strcspn(slash, ".(") : address + strcspn(address, "(");
    Bytes id = {(const uint8_t *)address, (slash ? slash : selector) - address};
    if (!slash) {
        const XmlElement *element = collada_find_element(document, "source", id);
        const ColladaSource *source =
            element && xml_has_name(element->parent, "morph") ? element->converted : NULL;
        if (!source || !source->numbers)
            return (ChannelTarget){};
        return select_member((ChannelTarget){element->parent->converted, source->numbers, source->count},
                             selector);
    }
    const XmlElement *node = collada_find_element(document, "node", id);
    Bytes sid = {(const uint8_t *)slash + 1, selector - slash - 1};
    for (const XmlElement *element = node ? node->first_child : NULL; element; element = element->next)
        if (element->converted && collada_get_transform_size(element) &&
            bytes_equal(element_get_attribute(element, "sid"), sid))
            return select_member(
                (ChannelTarget){node, element->converted, collada_get_transform_size(element)}, selector);
    return (ChannelTarget){};
}

// Returns the slope from a key of one component to its Bézier control point, which is a pair (time, value).
static float get_slope(const Sampler *sampler, const ColladaSource *tangents, size_t key, size_t component) {
    const double *control = tangents->numbers + key * tangents->stride + 2 * component;
    double slope = (control[1] - sampler->values->numbers[key * sampler->values->stride + component]) /
                   (control[0] - sampler->times->numbers[key]);
    return isfinite(slope) ? slope : 0;
}

static bool has_control_points(const Sampler *sampler, const ColladaSource *tangents) {
    return tangents->count >= sampler->key_count && tangents->stride == 2 * sampler->values->stride;
}

static const CurveSegment *read_segments(const Sampler *sampler, size_t component, Arena *arena) {
    const ColladaSource *names = sampler->interpolations;
    bool has_tangents = has_control_points(sampler, sampler->in_tangents) &&
                        has_control_points(sampler, sampler->out_tangents);
    CurveSegment *segments = NULL;
    for (size_t key = 0; names->names && key + 1 < sampler->key_count && key < names->count; key++) {
        bool is_step = bytes_equal_string(names->names[key], "STEP");
        if (!is_step && !(has_tangents && bytes_equal_string(names->names[key], "BEZIER")))
            continue;
        segments = segments ? segments : ARENA_ZEROED(arena, CurveSegment, sampler->key_count);
        segments[key] = is_step
                            ? (CurveSegment){.interpolation = INTERPOLATION_STEP}
                            : (CurveSegment){INTERPOLATION_CUBIC,
                                             get_slope(sampler, sampler->out_tangents, key, component),
                                             get_slope(sampler, sampler->in_tangents, key + 1, component)};
    }
    return segments;
}

static void add_channel(ColladaDocument *document, const XmlElement *channel, SourceAnimation *animation) {
    ChannelTarget target = find_target(document, channel);
    if (!target.values)
        return;
    const XmlElement *element = collada_resolve_attribute(document, channel, "source", "sampler");
    Sampler sampler = {
        .times = collada_get_source(document, collada_find_input(element, "INPUT")),
        .values = collada_get_source(document, collada_find_input(element, "OUTPUT")),
        .interpolations = collada_get_source(document, collada_find_input(element, "INTERPOLATION")),
        .in_tangents = collada_get_source(document, collada_find_input(element, "IN_TANGENT")),
        .out_tangents = collada_get_source(document, collada_find_input(element, "OUT_TANGENT"))};
    if (!sampler.times->numbers || !sampler.values->numbers)
        return;
    sampler.key_count = MIN(sampler.times->count, sampler.values->count);
    for (size_t i = 0; i < MIN(target.count, sampler.values->stride); i++) {
        Curve curve = {sampler.key_count,
                       sampler.values->stride,
                       sampler.times->numbers,
                       sampler.values->numbers + i,
                       read_segments(&sampler, i, document->scene->arena),
                       .is_matrix_entry = target.count == 16};
        LIST_APPEND(document->scene->arena, &animation->channels,
                    (SourceChannel){target.owner, target.values + i, curve});
    }
}

// `root` may be NULL.
static void add_channels_within(ColladaDocument *document, const XmlElement *root,
                                SourceAnimation *animation) {
    for (const XmlElement *element = root; element; element = xml_get_next_descendant(element, root))
        if (xml_has_name(element, "channel"))
            add_channel(document, element, animation);
}

void collada_add_animations(ColladaDocument *document) {
    SourceScene *scene = document->scene;
    XML_EACH_CHILD (clip, xml_find_child(document->root, "library_animation_clips"), "animation_clip") {
        SourceAnimation animation = {.name = collada_get_name(document, clip),
                                     .start = xml_parse_number(element_get_attribute(clip, "start"), 0),
                                     .end = xml_parse_number(element_get_attribute(clip, "end"), 0)};
        XML_EACH_CHILD (instance, clip, "instance_animation")
            add_channels_within(document, collada_resolve_attribute(document, instance, "url", "animation"),
                                &animation);
        if (animation.channels.count)
            LIST_APPEND(scene->arena, &scene->animations, animation);
    }
    if (scene->animations.count)
        return;
    SourceAnimation animation = {};
    XML_EACH_CHILD (library, document->root, "library_animations")
        add_channels_within(document, library, &animation);
    if (animation.channels.count)
        LIST_APPEND(scene->arena, &scene->animations, animation);
}
