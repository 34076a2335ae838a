// Detects an OBJ that is truncated, or has geometry that the reader does not draw. The format has no counts
// and no end marker, so truncation is inferred.
#pragma once

#include "api/import/obj/statements.h"

// Adds a warning for each finding. Returns false, and sets the import's problem, if all the geometry is
// unsupported.
[[nodiscard]] bool obj_check_completeness(const Import *import, const ObjData *obj);
