// Instances the build of a 3MF. Each build item, component and volume becomes a node. Each mesh is built
// once, and shared by all its instances.
#include "api/import/3mf/threemf.h"

#include "api/import/3mf/package.h"
#include "api/import/3mf/painter.h"
#include "api/import/3mf/plates.h"
#include "api/import/3mf/settings.h"

#include <inttypes.h>

constexpr size_t SNIFFED_BYTES = 4096;

typedef struct Instancer {
    const Import *import;
    Palette palette;
    PartList parts;
    ModelNodeList nodes;
} Instancer;

// What a node passes on to its children.
typedef struct InheritedState {
    Affine to_model;
    PrintSettings settings;
    uint32_t node;
} InheritedState;

bool threemf_recognize(Bytes file) {
    static const char NAMESPACE[] = "schemas.microsoft.com/3dmanufacturing/";
    Text head = text_of(bytes_without_bom((Bytes){file.data, MIN(file.size, SNIFFED_BYTES)}));
    return text_skip_blanks(&head) && *head.at == '<' &&
           (memmem(head.at, text_length(head), "<model", 6) ||
            memmem(head.at, text_length(head), ":model ", 7)) &&
           memmem(head.at, text_length(head), NAMESPACE, sizeof NAMESPACE - 1);
}

static bool is_transform_finite(const Affine *transform) {
    double sum = 0;
    for (int i = 0; i < 12; i++)
        sum += fabs(transform->m[i / 4][i % 4]);
    return sum < 1e38;
}

// Returns whether an object or a volume with `settings` is drawn, and warns if omitting it changes the shape.
static bool check_drawn(const Instancer *instancer, const PrintSettings *settings) {
    if (settings->role == ROLE_NEGATIVE)
        warnings_add(instancer->import->warnings, "negative-parts",
                     "the 3MF has negative parts, which are left out and not subtracted from their objects");
    return settings->role == ROLE_SOLID;
}

// Appends a child of `state->node`, and updates `state` to that child.
static bool enter_node(Instancer *instancer, const PrintSettings *settings, InheritedState *state) {
    if (!nodes_append(instancer->import, &instancer->nodes, (ModelNode){settings->name, state->node}))
        return false;
    state->node = instancer->nodes.count - 1;
    settings_merge(&state->settings, settings);
    return true;
}

static bool instance_volume(Instancer *instancer, const Resource *resource, MeshVolume *volume,
                            const InheritedState *state) {
    const Import *import = instancer->import;
    if (!volume->is_built && !painter_build_volume(&instancer->palette, resource, volume))
        return false;
    volume->is_built = true;
    for (size_t i = 0; i < volume->parts.count; i++) {
        ModelPart part = volume->parts.items[i];
        part.to_model = affine_multiply(&state->to_model, &part.to_model);
        part.name = state->settings.name, part.node = state->node;
        if (!is_transform_finite(&part.to_model))
            return problem_set(import->problem, PROBLEM_INVALID,
                               "the transform of object %" PRIu32 " of %.200s in the 3MF is not finite",
                               resource->id, document_get_name(resource->document));
        if (!palette_apply_filament(&instancer->palette, state->settings.filament, &part) ||
            !parts_append(import, &instancer->parts, part))
            return false;
    }
    return import_continues(import);
}

// Adds a volume for each range of triangles that the slicer's volumes do not cover.
static bool complete_volumes(const Import *import, Object *object) {
    List volumes = {};
    size_t covered_count = 0;
    for (size_t i = 0; i <= object->volumes.count; i++) {
        const MeshVolume *next = i < object->volumes.count ? LIST_AT(MeshVolume, object->volumes, i) : NULL;
        MeshVolume gap = {
            .triangles = {covered_count, next ? next->triangles.begin : object->corners.count / 3}};
        if (!list_append(&volumes, &gap, gap.triangles.begin < gap.triangles.end, sizeof gap,
                         import->scratch) ||
            (next && !list_append(&volumes, next, next->triangles.begin < next->triangles.end, sizeof *next,
                                  import->scratch)))
            return problem_interrupted(import->problem);
        covered_count = next ? next->triangles.end : covered_count;
    }
    object->volumes = volumes, object->has_all_volumes = true;
    return true;
}

static bool instance_mesh(Instancer *instancer, Resource *resource, const InheritedState *parent) {
    Object *object = &resource->object;
    if (!object->has_all_volumes && !complete_volumes(instancer->import, object))
        return false;
    for (size_t i = 0; i < object->volumes.count; i++) {
        MeshVolume *volume = LIST_AT(MeshVolume, object->volumes, i);
        InheritedState state = *parent;
        if (!check_drawn(instancer, &volume->settings))
            continue;
        // An only volume needs no node, unless that is to keep a name of its own.
        const char *name = volume->settings.name;
        bool needs_node = object->volumes.count > 1 ||
                          (name && (!state.settings.name || strcmp(name, state.settings.name) != 0));
        settings_merge(&state.settings, &volume->settings);
        if ((needs_node && !enter_node(instancer, &volume->settings, &state)) ||
            !instance_volume(instancer, resource, volume, &state))
            return false;
    }
    return import_continues(instancer->import);
}

static bool instance_reference(Instancer *instancer, const Reference *reference,
                               const InheritedState *parent) {
    const Object *object = &reference->target->object;
    PrintSettings settings = object->settings;
    settings_merge(&settings, &reference->settings);
    if (!check_drawn(instancer, &settings))
        return true;
    InheritedState state = *parent;
    state.to_model = affine_multiply(&parent->to_model, &reference->transform);
    if (!enter_node(instancer, &settings, &state) || !instance_mesh(instancer, reference->target, &state))
        return false;
    for (size_t i = 0; i < object->components.count; i++)
        if (!instance_reference(instancer, LIST_AT(Reference, object->components, i), &state))
            return false;
    return true;
}

bool threemf_read(const Import *import, Model *model) {
    Package package;
    Project project;
    if (!package_open(import, &package) || !package_resolve_build(&package) ||
        !project_read(import, package.root, &project))
        return false;
    const List *build = &package.root->build;
    if (build->count == 0)
        return problem_set(
            import->problem, PROBLEM_INVALID,
            "%.200s in the 3MF has no build items; a slicer's export of G-code, for one, has no meshes",
            document_get_name(package.root));
    Instancer instancer = {.import = import};
    palette_initialize(&instancer.palette, import, &project);
    PlacedItem *items = ARENA_ARRAY(import->scratch, PlacedItem, build->count);
    if (!items)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < build->count; i++) {
        items[i] = (PlacedItem){LIST_AT(Reference, *build, i), {.begin = instancer.parts.count}};
        if (!instance_reference(&instancer, items[i].reference,
                                &(InheritedState){AFFINE_IDENTITY, {}, NO_PARENT}))
            return false;
        items[i].parts.end = instancer.parts.count;
    }
    *model = (Model){.format = "3mf",
                     .unit = package.root->unit,
                     .z_up = true,
                     .neutral = !instancer.palette.has_colors,
                     .parts = instancer.parts.items,
                     .part_count = instancer.parts.count,
                     .nodes = instancer.nodes.items,
                     .node_count = instancer.nodes.count};
    return palette_build_textures(&instancer.palette) &&
           plates_assign(import, &project, items, build->count, model);
}
