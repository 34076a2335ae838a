#include "api/import/3mf/hex_color.h"
#include "api/import/3mf/settings.h"
#include "renderer/base/memo.h"

VolumeRole settings_parse_role(const char *type) {
    static const struct {
        const char *type;
        VolumeRole role;
    } ROLES[] = {{"NegativeVolume", ROLE_NEGATIVE},
                 {"negative_part", ROLE_NEGATIVE},
                 {"ParameterModifier", ROLE_AUXILIARY},
                 {"modifier_part", ROLE_AUXILIARY},
                 {"SupportBlocker", ROLE_AUXILIARY},
                 {"support_blocker", ROLE_AUXILIARY},
                 {"SupportEnforcer", ROLE_AUXILIARY},
                 {"support_enforcer", ROLE_AUXILIARY},
                 {"1", ROLE_AUXILIARY}};
    for (size_t i = 0; type && i < COUNT_OF(ROLES); i++)
        if (strcmp(type, ROLES[i].type) == 0)
            return ROLES[i].role;
    return ROLE_SOLID;
}

void settings_merge(PrintSettings *settings, const PrintSettings *overrides) {
    settings->name = overrides->name ? overrides->name : settings->name;
    settings->filament = overrides->filament ? overrides->filament : settings->filament;
    settings->role = overrides->role != ROLE_SOLID ? overrides->role : settings->role;
}

// Components that share a mesh have the same id, so the part at the same index takes precedence.
bool settings_apply_parts(const SettingsContext *context, Resource *object, const List *parts) {
    const List *components = &object->object.components;
    if (parts->count == 0 || object->object.has_part_settings)
        return true;
    object->object.has_part_settings = true;
    Memo parts_by_id = {.arena = context->import->scratch};
    for (size_t i = parts->count; i-- > 0;) {
        const PartSettings *part = LIST_AT(PartSettings, *parts, i);
        const void **slot = memo_slot(&parts_by_id, &part->id, sizeof part->id);
        if (!slot)
            return problem_interrupted(context->import->problem);
        *slot = part;
    }
    if (components->count == 0 && parts->count == 1)
        settings_merge(&object->object.settings, &LIST_AT(PartSettings, *parts, 0)->settings);
    for (size_t i = 0; i < components->count; i++) {
        Reference *component = LIST_AT(Reference, *components, i);
        const void **slot = memo_slot(&parts_by_id, &component->id, sizeof component->id);
        if (!slot)
            return problem_interrupted(context->import->problem);
        bool matches_index = i < parts->count && LIST_AT(PartSettings, *parts, i)->id == component->id;
        const PartSettings *part = matches_index ? LIST_AT(PartSettings, *parts, i) : *slot;
        if (part)
            settings_merge(&component->settings, &part->settings);
    }
    return true;
}

void settings_set_filament_color(Project *project, size_t index, Text text) {
    Color color;
    if (index >= MAX_FILAMENTS || project->filament_colors[index] ||
        !hex_color_parse(text_trim(text), &color))
        return;
    project->filament_colors[index] = color | COLOR_ALPHA;
    project->filament_count = MAX(project->filament_count, index + 1);
}

void settings_set_filament_colors(Project *project, const cJSON *colors) {
    size_t index = 0;
    const cJSON *color;
    cJSON_ArrayForEach(color, colors) {
        settings_set_filament_color(project, index++,
                                    text_of_string(cJSON_IsString(color) ? color->valuestring : ""));
    }
}

const cJSON *settings_parse_json(const SettingsContext *context, const NamedFile *file) {
    TaskContext scratch = context_with_arena(context->import->work, context->import->scratch);
    return json_parse_in(file->bytes, file->name, &scratch, context->import->problem);
}

bool settings_add_bed(const SettingsContext *context, Box shape, double x, double y) {
    List *beds = &context->project->beds;
    Box bed = {{shape.min.x + x, shape.min.y + y, -INFINITY}, {shape.max.x + x, shape.max.y + y, INFINITY}};
    return box_is_empty(shape) || beds->count == MAX_PLATES ||
           list_append(beds, &bed, 1, sizeof bed, context->import->scratch) ||
           problem_interrupted(context->import->problem);
}

bool project_read(const Import *import, Document *root, Project *project) {
    // Bambu's profile lays out the plates that its model configuration lists, so it comes second.
    static const struct {
        const char *path;
        SettingsReader *read;
    } FILES[] = {{"Metadata/Slic3r_PE_model.config", settings_read_model_config},
                 {"Metadata/model_settings.config", settings_read_model_config},
                 {"Metadata/project_settings.config", settings_read_bambu_profile},
                 {"Metadata/PrusaSlicer3_project.json", settings_read_prusa3_project},
                 {"Metadata/Slic3r_facets_annotation.json", settings_read_prusa3_paints},
                 {"Metadata/Slic3r_PE.config", settings_read_prusa_profile}};
    *project = (Project){};
    for (size_t i = 0; i < COUNT_OF(FILES); i++) {
        const NamedFile *file = files_find(import->files, "", FILES[i].path);
        Problem problem = {};
        Import tolerant = *import;
        tolerant.problem = &problem;
        if (!file || FILES[i].read(&(SettingsContext){&tolerant, root, project}, file))
            continue;
        if (problem.kind == PROBLEM_INTERRUPTED)
            return problem_interrupted(import->problem);
        warnings_add(import->warnings, "unreadable-settings",
                     "%.190s; parts, colours or plates may differ from the slicer's", problem.detail);
    }
    return import_continues(import);
}
