// A stack has layers, a layer has a curve node for each animated property, and a curve node has a curve for
// each component of that property.
#include "converter/model/fbx/animations.h"

#include "converter/model/fbx/geometry.h"
#include "converter/model/fbx/transform.h"

constexpr double TICKS_PER_SECOND = 46'186'158'000;
enum { KEY_CONSTANT = 0x2, KEY_CUBIC = 0x8, NUMBERS_PER_ATTRIBUTE = 4 };

// ASCII files hold the bits of each float as an integer.
static float decode_slope(const FbxDocument *document, double stored) {
    if (document->is_binary || stored != floor(stored) || fabs(stored) > UINT32_MAX)
        return stored;
    uint32_t bits = (int64_t)stored;
    float slope;
    memcpy(&slope, &bits, sizeof slope);
    return isfinite(slope) ? slope : 0;
}

// Consecutive keys share an attribute: flags, the slope after the key, and the slope before the next key.
static const CurveSegment *read_segments(const FbxDocument *document, const FbxRecord *record,
                                         size_t key_count, double value_scale) {
    SCOPED_ARENA scratch = arena_create_infallible();
    FbxArray flags = fbx_read_array(record, "KeyAttrFlags", scratch);
    FbxArray slopes = fbx_read_array(record, "KeyAttrDataFloat", scratch);
    FbxArray run_lengths = fbx_read_array(record, "KeyAttrRefCount", scratch);
    size_t attribute_count = MIN(MIN(flags.count, run_lengths.count), slopes.count / NUMBERS_PER_ATTRIBUTE);
    CurveSegment *segments = ARENA_ZEROED(document->scene->arena, CurveSegment, key_count);
    for (size_t a = 0, key = 0; a < attribute_count; a++) {
        uint32_t bits = fabs(flags.values[a]) <= UINT32_MAX ? (int64_t)flags.values[a] : 0;
        const double *stored = slopes.values + a * NUMBERS_PER_ATTRIBUTE;
        CurveSegment segment = {bits & KEY_CONSTANT ? INTERPOLATION_STEP
                                : bits & KEY_CUBIC  ? INTERPOLATION_CUBIC
                                                    : INTERPOLATION_LINEAR,
                                decode_slope(document, stored[0]) * value_scale,
                                decode_slope(document, stored[1]) * value_scale};
        for (size_t end = MIN(key + to_index(run_lengths.values[a]), key_count); key < end; key++)
            segments[key] = segment;
    }
    return segments;
}

// Returns the curve that is connected to `component` of `curve_node`; it has no keys if there is none.
static Curve read_curve(const FbxDocument *document, const FbxObject *curve_node, const char *component,
                        double value_scale) {
    for (size_t i = 0; i < curve_node->children.count; i++) {
        FbxConnection connection = curve_node->children.items[i];
        if (!fbx_is_class(connection.object, "AnimationCurve", NULL) ||
            !bytes_equal_string(connection.property, component))
            continue;
        const FbxRecord *record = connection.object->record;
        FbxArray times = fbx_read_array(record, "KeyTime", document->scene->arena);
        FbxArray values = fbx_read_array(record, "KeyValueFloat", document->scene->arena);
        size_t count = MIN(times.count, values.count);
        for (size_t key = 0; key < count; key++) {
            times.values[key] /= TICKS_PER_SECOND;
            values.values[key] *= value_scale;
        }
        return (Curve){
            count, 1, times.values, values.values, read_segments(document, record, count, value_scale),
            false};
    }
    return (Curve){};
}

// The local transform of a child depends on its parent's scaling, unless it inherits that normally.
static void add_dependent_channels(const FbxDocument *document, const FbxObject *model, SourceChannel channel,
                                   SourceAnimation *animation) {
    size_t position = 0;
    for (const FbxObject *child; (child = fbx_find_next_object(model, "Model", NULL, &position));) {
        const FbxTransform *transform = channel.owner = child->converted;
        if (transform && transform->inheritance != INHERIT_NORMAL)
            LIST_APPEND(document->scene->arena, &animation->channels, channel);
    }
}

static void add_transform_channels(const FbxDocument *document, const FbxObject *curve_node,
                                   FbxConnection target, SourceAnimation *animation) {
    static const char *const components[] = {"d|X", "d|Y", "d|Z"};
    FbxTransform *transform = target.object->converted;
    double *values = bytes_equal_string(target.property, "Lcl Translation") ? transform->translation
                     : bytes_equal_string(target.property, "Lcl Rotation")  ? transform->rotation
                     : bytes_equal_string(target.property, "Lcl Scaling")   ? transform->scaling
                                                                            : NULL;
    for (size_t i = 0; values && i < 3; i++) {
        SourceChannel channel = {transform, &values[i], read_curve(document, curve_node, components[i], 1)};
        // A component without a curve has the curve node's value throughout this animation.
        const FbxRecord *constant = fbx_find_own_property(curve_node, components[i]);
        if (!channel.curve.key_count && constant) {
            const double key[] = {0, fbx_get_number(constant, FBX_PROPERTY_VALUE, values[i])};
            const double *copy = arena_copy(document->scene->arena, key, 1, sizeof key);
            channel.curve = (Curve){.key_count = 1, .times = copy, .values = copy + 1};
        }
        LIST_APPEND(document->scene->arena, &animation->channels, channel);
        if (values == transform->scaling)
            add_dependent_channels(document, target.object, channel, animation);
    }
}

static void add_channels(const FbxDocument *document, const FbxObject *curve_node,
                         SourceAnimation *animation) {
    for (size_t i = 0; i < curve_node->parents.count; i++) {
        FbxConnection target = curve_node->parents.items[i];
        if (!target.object->converted)
            continue;
        if (fbx_is_class(target.object, "Model", NULL)) {
            add_transform_channels(document, curve_node, target, animation);
        } else if (fbx_is_class(target.object, "Deformer", "BlendShapeChannel")) {
            FbxMorphChannel *morph = target.object->converted;
            LIST_APPEND(document->scene->arena, &animation->channels,
                        (SourceChannel){morph->mesh, &morph->weight,
                                        read_curve(document, curve_node, "d|DeformPercent", 0.01)});
        }
    }
}

// Only the base layer is read; the layers above it hold offsets.
void fbx_add_animations(FbxDocument *document) {
    for (size_t i = 0; i < document->objects.count; i++) {
        const FbxObject *stack = document->objects.items[i];
        if (!fbx_is_class(stack, "AnimationStack", NULL))
            continue;
        SourceAnimation animation = {.name = stack->name,
                                     .start = fbx_get_property(stack, "LocalStart", 0) / TICKS_PER_SECOND,
                                     .end = fbx_get_property(stack, "LocalStop", 0) / TICKS_PER_SECOND};
        size_t next_layer = 0;
        for (const FbxObject *layer;
             !animation.channels.count &&
             (layer = fbx_find_next_object(stack, "AnimationLayer", NULL, &next_layer));) {
            size_t position = 0;
            for (const FbxObject *node;
                 (node = fbx_find_next_object(layer, "AnimationCurveNode", NULL, &position));)
                add_channels(document, node, &animation);
        }
        LIST_APPEND(document->scene->arena, &document->scene->animations, animation);
    }
}
