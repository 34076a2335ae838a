#include "api/scene/tables/rows.h"

// clang-format off
#define OCCLUSION(member) MEMBER(OcclusionStyle, member)
static const Field occlusion_fields[] = {
    {"method", FIELD_CHOICE, OCCLUSION(method), "It is hbao for true, and in an object that names none.",
     .choices = WORDS("none", "ssao", "hbao", "ray-traced"), .false_true = WORDS("none", "hbao")},
    {"radius", FIELD_NUMBER, OCCLUSION(radius),
     "How far off a surface still hides light, in scene units. Left out, it follows the scene's size.", POSITIVE,
     UNSTATED},
    {"strength", FIELD_NUMBER, OCCLUSION(strength), "The power that the unhidden share of light is raised to.",
     RANGE(0, 16), .initial = 2},
};
const Table occlusion_table = {"Occlusion", "Dims ambient and environment light where nearby surfaces hide it.",
                               ROWS(occlusion_fields), sizeof(OcclusionStyle), .shorthand = true};

#define OUTLINE(member) MEMBER(OutlineStyle, member)
static const Field outline_fields[] = {
    {"method", FIELD_CHOICE, OUTLINE(method), "It is silhouette for true, and in an object that names none.",
     .choices = WORDS("none", "view-angle", "hull", "image", "silhouette"),
     .false_true = WORDS("none", "silhouette")},
    {"color", FIELD_COLOR, OUTLINE(color), "Of the lines, which are not lit.", FRACTION},
    {"width", FIELD_NUMBER, OUTLINE(width), "In pixels.", RANGE(0.1, 64), .initial = 2},
    {"crease_angle", FIELD_NUMBER, OUTLINE(crease_angle),
     "For image and silhouette: an edge is drawn where the surface turns by more degrees than this.",
     RANGE(1, 179), .initial = 35},
};
const Table outline_table = {"Outline", "Lines around all objects, as in a drawing.", ROWS(outline_fields),
                             sizeof(OutlineStyle), .shorthand = true};

#define WIREFRAME(member) MEMBER(Wireframe, member)
static const Field wireframe_fields[] = {
    {"mode", FIELD_CHOICE, WIREFRAME(mode), "It is over for true, and in an object that names none.",
     .choices = WORDS("none", "over", "alone"), .false_true = WORDS("none", "over")},
    {"color", FIELD_COLOR, WIREFRAME(color), "Of the lines, which are not lit.", FRACTION},
    {"width", FIELD_NUMBER, WIREFRAME(width), "In pixels.", RANGE(0.1, 64), .initial = 1},
};
const Table wireframe_table = {"Wireframe", "The edges that can be seen, over the surface or in its place.",
                               ROWS(wireframe_fields), sizeof(Wireframe), .shorthand = true};
// clang-format on
