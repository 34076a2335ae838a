// What the readers of the slicers' settings files share. Only project.c calls the readers.
#pragma once

#include "api/import/3mf/project.h"
#include "api/json/json.h"

typedef struct SettingsContext {
    const Import *import; // has a problem of its own, which project_read turns into a warning
    Document *root;
    Project *project;
} SettingsContext;

// On failure, returns false and sets the problem of `context->import`.
typedef bool SettingsReader(const SettingsContext *context, const NamedFile *file);

SettingsReader settings_read_model_config;   // Slic3r_PE_model.config and model_settings.config: XML
SettingsReader settings_read_prusa_profile;  // Slic3r_PE.config: "; key = value" lines
SettingsReader settings_read_bambu_profile;  // project_settings.config: JSON
SettingsReader settings_read_prusa3_project; // PrusaSlicer3_project.json
SettingsReader settings_read_prusa3_paints;  // Slic3r_facets_annotation.json

// The settings of the component that refers to object `id`.
typedef struct PartSettings {
    uint32_t id;
    PrintSettings settings;
} PartSettings;

// Takes a volume type in Prusa's or Bambu's spelling. An unknown type, or NULL, is ROLE_SOLID.
VolumeRole settings_parse_role(const char *type);

// Copies each member of `overrides` that differs from its default.
void settings_merge(PrintSettings *settings, const PrintSettings *overrides);

// Applies a List of PartSettings to the components of `object`, or to `object` itself if it has none. Only
// the first non-empty list for an object applies.
[[nodiscard]] bool settings_apply_parts(const SettingsContext *context, Resource *object, const List *parts);

// Sets the colour of filament `index`, from 0, unless it has one. `text` may be quoted, or not a colour.
void settings_set_filament_color(Project *project, size_t index, Text text);

// The same for each string of a JSON array, which may be NULL.
void settings_set_filament_colors(Project *project, const cJSON *colors);

// Parses `file` into the scratch arena. On failure, returns NULL and sets the problem.
[[nodiscard]] const cJSON *settings_parse_json(const SettingsContext *context, const NamedFile *file);

// Appends the bed of the next plate: `shape` moved by (x, y). Ignores an empty shape, and plates past
// MAX_PLATES.
[[nodiscard]] bool settings_add_bed(const SettingsContext *context, Box shape, double x, double y);
