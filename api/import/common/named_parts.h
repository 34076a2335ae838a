// The limit on dividing one mesh by the names in its file. Each part costs time in every frame, and some
// exporters name every face.
#pragma once

#include "api/import/common/reader.h"

static inline size_t get_max_named_part_count(const Import *import) {
    enum { MAX_NAMED_PART_COUNT = 10'000 };
    return MIN(import->limits->objects, MAX_NAMED_PART_COUNT);
}

// `subject` is what the reader merged, such as "solids of the STL".
static inline void warn_parts_merged(const Import *import, const char *subject) {
    warnings_add(import->warnings, "merged-parts",
                 "the %s would make more than %zu parts, so they are merged and their names are ignored",
                 subject, get_max_named_part_count(import));
}
