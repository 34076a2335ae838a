// The settings that slicers store beside the model parts, in the package's Metadata directory.
#pragma once

#include "api/import/3mf/document.h"

constexpr uint32_t MAX_PLATES = 1024;

typedef struct Project {
    Color filament_colors[MAX_FILAMENTS]; // opaque, or 0 where the settings have none
    size_t filament_count;                // 0 if they have no colours at all
    size_t listed_plate_count;            // 0 if they list no plates
    List beds;                            // Box, one per plate, in build coordinates; empty if unknown
} Project;

// Fills in `project`, and sets the print settings, volumes and paints of the objects of `root` and the plates
// of its build items. Requires package_resolve_build. A damaged settings file is a warning. On failure,
// returns false and sets the import's problem.
[[nodiscard]] bool project_read(const Import *import, Document *root, Project *project);
