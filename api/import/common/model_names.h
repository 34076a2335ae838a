// Lists the names in a model.
#pragma once

#include "api/import/common/model.h"

// Each writes distinct, non-empty names to `list`, in order of first use and allocated in `arena`, and
// returns false if an allocation fails. The strings belong to `model`.

// The names of the parts, and of their nodes and those nodes' ancestors. An ancestor precedes its
// descendants.
[[nodiscard]] bool model_list_part_names(const Model *model, Arena *arena, NameList *list);
// The names of the parts' materials.
[[nodiscard]] bool model_list_material_names(const Model *model, Arena *arena, NameList *list);
