// The passes and formats that a request may ask for.
#include "api/output/output.h"

// clang-format off
#define PASSES(ROW)                                                     \
    ROW("color",      CODING_PICTURE,   .explain = EXPLAIN_NONE)        \
    ROW("depth",      CODING_MEASURE,   .plane = PLANE_DEPTH)           \
    ROW("normal",     CODING_DIRECTION, .plane = PLANE_NORMAL)          \
    ROW("id",         CODING_NUMBER,    .plane = PLANE_ID)              \
    ROW("part",       CODING_NUMBER,    .plane = PLANE_PART)            \
    ROW("albedo",     CODING_COLOR,     .plane = PLANE_ALBEDO)          \
    ROW("position",   CODING_MEASURE,   .plane = PLANE_POSITION)        \
    ROW("uv",         CODING_MEASURE,   .plane = PLANE_UV)              \
    ROW("overdraw",   CODING_PICTURE,   .explain = EXPLAIN_OVERDRAW)    \
    ROW("layers",     CODING_PICTURE,   .explain = EXPLAIN_LAYERS)      \
    ROW("stencil",    CODING_PICTURE,   .explain = EXPLAIN_STENCIL)     \
    ROW("cascades",   CODING_PICTURE,   .explain = EXPLAIN_CASCADES)    \
    ROW("shadow-map", CODING_PICTURE,   .explain = EXPLAIN_SHADOW_MAP)
// clang-format on

#define PASS_KIND(...) {__VA_ARGS__},
#define PASS_NAME(name, ...) name,
const PassKind pass_kinds[] = {PASSES(PASS_KIND)};
const char *const pass_names[] = {PASSES(PASS_NAME) NULL};
static_assert(COUNT_OF(pass_kinds) <= MAX_PASSES, "a set of passes is one unsigned");

const char *const format_names[] = {"png", "jpeg", "webp", "npy", NULL};
