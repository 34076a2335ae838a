#include "api/scene/tables/rows.h"

// clang-format off
static const Field curve_fields[] = {
    {"points", FIELD_NUMBERS, MEMBER(CurveSpec, points),
     "x, y and z of each control point. A span starts at the last point of the one before.", .required = true},
    {"degree", FIELD_INTEGER, MEMBER(CurveSpec, degree),
     "Of each span: 3 for a piecewise cubic, 1 for a polyline. Left out, all points make one span.",
     RANGE(1, CURVE_MAX_DEGREE), UNSTATED},
    {"radius", FIELD_NUMBER, MEMBER(CurveSpec, radius), "Of a tube around the curve; 0 draws a line.",
     RANGE(0, 1e15)},
};
const Table curve_table = {"Curve", "A Bézier curve.", ROWS(curve_fields), .size = sizeof(CurveSpec)};

static const Field patches_fields[] = {
    {"points", FIELD_NUMBERS, MEMBER(PatchesSpec, points), "x, y and z of each control point.",
     .required = true},
    {"indices", FIELD_NUMBERS, MEMBER(PatchesSpec, indices),
     "The point numbers of each patch, row by row, from 0. Left out, all in order."},
    {"degree", FIELD_FACTORS, MEMBER(PatchesSpec, degree), "Along a row, and from row to row.",
     RANGE(1, PATCH_MAX_DEGREE), .initial = 3},
};
const Table patches_table = {"Patches", "Bézier patches, which are two-sided.", ROWS(patches_fields),
                             .size = sizeof(PatchesSpec)};

static const Field subdivide_fields[] = {
    {"scheme", FIELD_CHOICE, MEMBER(Subdivision, scheme), "For polygons, or for triangles.",
     .choices = WORDS("catmull-clark", "loop")},
    {"levels", FIELD_INTEGER, MEMBER(Subdivision, levels), "Each makes four times as many faces.",
     RANGE(1, 12), .initial = 3},
};
const Table subdivide_table = {"Subdivide", "Rounds a coarse mesh into a smooth surface.",
                               ROWS(subdivide_fields), sizeof(Subdivision), .shorthand = true};

#define SETTING(member) MEMBER(DisplacementSpec, settings.member)
static const Field displacement_fields[] = {
    {"source", FIELD_TEXT, MEMBER(DisplacementSpec, source), "An image whose red is the height.",
     .required = true},
    {"height", FIELD_NUMBER, SETTING(height), "From black to white, in the object's own units.",
     RANGE(-1e15, 1e15), .initial = 0.1},
    {"midlevel", FIELD_NUMBER, SETTING(midlevel), "The grey that stays in place, from 0 for black.", FRACTION},
    {"scale", FIELD_FACTORS, SETTING(scale), "Multiplies u and v.", RANGE(-1e6, 1e6), .initial = 1},
    {"offset", FIELD_VECTOR, SETTING(offset), "Is then added to u and v.", RANGE(-1e6, 1e6)},
    {"tolerance", FIELD_NUMBER, SETTING(tolerance),
     "How far triangles may be from the heights. Left out, it suits the object's size and the height.",
     POSITIVE, UNSTATED},
};
const Table displacement_table = {"Displacement", "Moves a surface along its normals.",
                                  ROWS(displacement_fields), sizeof(DisplacementSpec), .shorthand = true};

static void preset_simplify(void *spec) { *(Simplification *)spec = (Simplification){0, INFINITY}; }
static const Field simplify_fields[] = {
    {"ratio", FIELD_NUMBER, MEMBER(Simplification, ratio), "The share of triangles to keep.",
     .range = {0, 1, .above_min = true}, UNSTATED},
    {"error", FIELD_NUMBER, MEMBER(Simplification, error),
     "How far the surface may move, in the object's own units.", POSITIVE, UNSTATED},
};
const Table simplify_table = {"Simplify", "Removes triangles, until the ratio or the error is reached.",
                              ROWS(simplify_fields), sizeof(Simplification), .preset = preset_simplify};

static const Field level_fields[] = {
    {"below", FIELD_NUMBER, MEMBER(LevelSpec, below),
     "It is drawn when the diagonal of the object's box spans fewer pixels than this.", POSITIVE,
     .required = true},
    {"object", FIELD_LATER, MEMBER(LevelSpec, object),
     "What is drawn, placed like a child. With no material of its own, it gets the object's.",
     .table = &object_table, .required = true},
};
const Table level_table = {"Level", "A stand-in for an object that is small on screen.", ROWS(level_fields),
                           .size = sizeof(LevelSpec)};

static const Field lod_fields[] = {
    {"automatic", FIELD_BOOLEAN, MEMBER(LodSpec, automatic),
     "Makes levels by simplifying. With `levels`, it is off unless given.", .initial = true},
    {"error", FIELD_NUMBER, MEMBER(LodSpec, error),
     "How many pixels a level that is made for the object may be from it.", RANGE(0.01, 1000), .initial = 1},
    {"levels", FIELD_LIST, MEMBER(LodSpec, levels), "Stand-ins, for ever smaller sizes.",
     .table = &level_table},
};
const Table lod_table = {"Lod", "Levels of detail, chosen by size on screen.", ROWS(lod_fields),
                         sizeof(LodSpec), .shorthand = true};
// clang-format on
