// PrusaSlicer 3 keeps its settings and its painting in JSON. Each volume is a component of its object.
#include "api/import/3mf/settings.h"

#include <stdlib.h>

// Returns NULL if `object` is NULL or lacks the key.
static const cJSON *get_member(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

static double get_finite_number(const cJSON *number) {
    return cJSON_IsNumber(number) && isfinite(number->valuedouble) ? number->valuedouble : 0;
}

static uint32_t get_index(const cJSON *object, const char *key, uint32_t fallback) {
    double value = cJSON_GetNumberValue(get_member(object, key));
    return value >= 0 && value < NO_INDEX ? (uint32_t)value : fallback;
}

static bool apply_object(const SettingsContext *context, const cJSON *json) {
    Resource *object = document_find_object(context->root, get_index(json, "id", NO_INDEX));
    if (!object)
        return true;
    object->object.settings.filament = get_index(get_member(json, "object_settings"), "extruder", 0);
    const cJSON *element;
    cJSON_ArrayForEach(element, get_member(json, "instances")) {
        uint32_t item = get_index(element, "ord", NO_INDEX);
        if (item < context->root->build.count && cJSON_IsFalse(get_member(element, "printable")))
            LIST_AT(Reference, context->root->build, item)->is_unprintable = true;
    }
    List parts = {};
    cJSON_ArrayForEach(element, get_member(json, "volumes")) {
        PartSettings part = {
            get_index(element, "id", NO_INDEX),
            {.filament = get_index(get_member(element, "volume_settings"), "extruder", 0),
             .role = settings_parse_role(cJSON_GetStringValue(get_member(element, "type")))}};
        if (!list_append(&parts, &part, 1, sizeof part, context->import->scratch))
            return problem_interrupted(context->import->problem);
    }
    return settings_apply_parts(context, object, &parts);
}

// A container is one printer with its beds. The filament colours of the first take precedence.
static bool apply_container(const SettingsContext *context, const cJSON *container) {
    const cJSON *configuration = get_member(container, "configuration"), *element;
    Project *project = context->project;
    settings_set_filament_colors(
        project, get_member(get_member(configuration, "project_settings"), "extruder_colour"));
    settings_set_filament_colors(
        project, get_member(get_member(configuration, "filament_settings"), "filament_colour"));
    Box shape = BOX_EMPTY;
    cJSON_ArrayForEach(element, get_member(get_member(configuration, "printer_settings"), "bed_shape")) {
        shape = box_with_point(shape, (Vec3){get_finite_number(cJSON_GetArrayItem(element, 0)),
                                             get_finite_number(cJSON_GetArrayItem(element, 1)), 0});
    }
    cJSON_ArrayForEach(element, get_member(container, "beds")) {
        if (!settings_add_bed(context, shape, get_finite_number(get_member(element, "position_x")),
                              get_finite_number(get_member(element, "position_y"))))
            return false;
    }
    project->listed_plate_count = MAX(project->listed_plate_count, project->beds.count);
    return true;
}

bool settings_read_prusa3_project(const SettingsContext *context, const NamedFile *file) {
    const cJSON *project = settings_parse_json(context, file), *element;
    cJSON_ArrayForEach(element, get_member(project, "objects")) {
        if (!apply_object(context, element))
            return false;
    }
    cJSON_ArrayForEach(element, get_member(project, "config_containers")) {
        if (!apply_container(context, element))
            return false;
    }
    return project;
}

// Returns the mesh object of `volume`, or NULL. Volumes may share a mesh, so one that is a component is
// copied.
static Object *detach_volume_mesh(const SettingsContext *context, Resource *volume) {
    if (volume->object.components.count != 1)
        return &volume->object;
    Reference *mesh = volume->object.components.items;
    if (mesh->target)
        mesh->target = arena_copy(context->import->scratch, mesh->target, 1, sizeof(Resource));
    return mesh->target ? &mesh->target->object : NULL;
}

static int compare_paints(const void *first, const void *second) {
    const TrianglePaint *a = first, *b = second;
    return (a->triangle > b->triangle) - (a->triangle < b->triangle);
}

static bool apply_paints(const SettingsContext *context, const NamedFile *file, const cJSON *facets,
                         Object *mesh) {
    List paints = {};
    const cJSON *facet;
    cJSON_ArrayForEach(facet, facets) {
        const char *code = cJSON_GetStringValue(get_member(facet, "dividing"));
        TrianglePaint paint = {get_index(facet, "triangle", NO_INDEX), PAINT_PRUSA,
                               text_of_string(code ? code : "")};
        if (!list_append(&paints, &paint, 1, sizeof paint, context->import->scratch))
            return problem_interrupted(context->import->problem);
    }
    TrianglePaint *items = paints.items;
    if (!items)
        return true;
    qsort(items, paints.count, sizeof *items, compare_paints);
    for (size_t i = 0; i < paints.count; i++)
        if (items[i].triangle >= mesh->corners.count / 3 ||
            (i > 0 && items[i].triangle == items[i - 1].triangle))
            return problem_set(context->import->problem, PROBLEM_INVALID,
                               "%.100s has a triangle index that is repeated or out of range", file->name);
    mesh->triangle_paints = paints;
    return true;
}

bool settings_read_prusa3_paints(const SettingsContext *context, const NamedFile *file) {
    const cJSON *volumes = settings_parse_json(context, file), *json;
    cJSON_ArrayForEach(json, volumes) {
        Resource *volume = document_find_object(context->root, get_index(json, "id", NO_INDEX));
        const cJSON *facets = get_member(json, "mmSegmentationFacets");
        Object *mesh = volume && facets ? detach_volume_mesh(context, volume) : NULL;
        if (!import_continues(context->import) || (mesh && !apply_paints(context, file, facets, mesh)))
            return false;
    }
    return volumes;
}
