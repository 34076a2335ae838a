// Assigns the build items of a 3MF to build plates, and selects one plate's parts.
#pragma once

#include "api/import/3mf/project.h"

// A build item after instancing.
typedef struct PlacedItem {
    const Reference *reference;
    Span parts; // of the model
} PlacedItem;

// `model` has the parts of all `items`, in their order. Reduces them to the default plate, and sets the
// model's plate count and poser. On failure, returns false and sets the import's problem.
[[nodiscard]] bool plates_assign(const Import *import, const Project *project, const PlacedItem *items,
                                 size_t item_count, Model *model);
