#include "api/scene/tables/rows.h"

// clang-format off
static const Field mesh_fields[] = {
    {"mode", FIELD_CHOICE, MEMBER(MeshSpec, mode), "What each three, two or one of the vertices make.",
     .choices = WORDS("triangles", "lines", "points")},
    {"positions", FIELD_NUMBERS, MEMBER(MeshSpec, positions), "x, y and z of each vertex.", .required = true},
    {"indices", FIELD_NUMBERS, MEMBER(MeshSpec, indices), "Vertex numbers from 0. Left out, all in order."},
    {"polygons", FIELD_NUMBERS, MEMBER(MeshSpec, polygons),
     "In place of indices, an array of vertex numbers for each face, however many corners it has.",
     .only_with = 1 << MESH_TRIANGLES, .excludes = WORDS("indices")},
    {"normals", FIELD_NUMBERS, MEMBER(MeshSpec, normals),
     "x, y and z for each vertex. Left out, curves are smooth and creases sharp."},
    {"uvs", FIELD_NUMBERS, MEMBER(MeshSpec, uvs), "u and v for each vertex, from the image's top left."},
    {"colors", FIELD_COLORS, MEMBER(MeshSpec, colors),
     "A colour for each vertex, or its linear RGB or RGBA. Multiplies the material's."},
};
const Table mesh_table = {"Mesh", "Geometry given in place.", ROWS(mesh_fields), .size = sizeof(MeshSpec)};

static_assert(PLATE_ALL == -1, "FIELD_INTEGER stores its first choice as -1");

#define OBJECT(member) MEMBER(ObjectSpec, member)
#define NEEDS_GEOMETRY .needs = WORDS("shape", "mesh", "model", "curve", "patches")
static const Field object_fields[] = {
    {"shape", FIELD_CHOICE, OBJECT(shape), "A built-in shape, centred on the origin and 1 across.",
     .choices = WORDS("box", "sphere", "plane", "cylinder", "cone", "torus", "capsule"), UNSTATED},
    {"mesh", FIELD_LATER, OBJECT(mesh), "Geometry given in place.", .table = &mesh_table,
     .excludes = WORDS("shape")},
    {"model", FIELD_TEXT, OBJECT(model), "An asset id, a data: URI, the name of a multipart file, or a URL.",
     .excludes = WORDS("shape", "mesh")},
    {"curve", FIELD_LATER, OBJECT(curve), "A Bézier curve, as a line or a tube.", .table = &curve_table,
     .excludes = WORDS("shape", "mesh", "model")},
    {"patches", FIELD_LATER, OBJECT(patches), "A surface of Bézier patches.", .table = &patches_table,
     .excludes = WORDS("shape", "mesh", "model", "curve")},
    {"name", FIELD_TEXT, OBJECT(name), "Names the object in the statistics."},
    {"material", FIELD_LATER, OBJECT(material), "For this object, and not its children.",
     .table = &material_table,
     NEEDS_GEOMETRY},
    {"position", FIELD_VECTOR, OBJECT(position), "Moves the object, after scale and rotation.", ANY},
    {"rotation", FIELD_VECTOR, OBJECT(rotation), "Degrees about X, then Y, then Z.", ANY},
    {"scale", FIELD_FACTORS, OBJECT(scale), "Along the object's own axes; a negative one mirrors.", ANY,
     .initial = 1},
    {"matrix", FIELD_MATRIX, OBJECT(matrix), "The whole transform.", ANY,
     .excludes = WORDS("position", "rotation", "scale")},
    {"up", FIELD_CHOICE, OBJECT(up),
     "The axis that is up in the geometry. Left out, z for STL and 3MF, else y.",
     .choices = WORDS("y", "z", "x", "-x", "-y", "-z"), UNSTATED, NEEDS_GEOMETRY},
    {"scene", FIELD_NAME, OBJECT(pose.scene), "Which of a glTF model's scenes to show.",
     .needs = WORDS("model")},
    {"variant", FIELD_NAME, OBJECT(pose.variant), "Which of its material variants.", .needs = WORDS("model")},
    {"animation", FIELD_NAME, OBJECT(pose.animation), "Which of its animations poses it.",
     .needs = WORDS("model")},
    {"time", FIELD_NUMBER, OBJECT(pose.time),
     "Seconds into the animation, or into the first if none is named.",
     RANGE(0, 1e9), .needs = WORDS("model")},
    {"plate", FIELD_INTEGER, OBJECT(pose.plate),
     "Which build plate of a slicer's project to show. Left out, the first that is not empty.",
     RANGE(1, 1e6), .choices = WORDS("all"), UNSTATED, .needs = WORDS("model")},
    {"light_shadows", FIELD_BOOLEAN, OBJECT(light_shadows),
     "Whether the model's own lights cast shadows. Left out, only in a traced picture.", UNSTATED,
     .needs = WORDS("model")},
    {"subdivide", FIELD_OBJECT, OBJECT(subdivide), "Rounds the geometry.", .table = &subdivide_table,
     NEEDS_GEOMETRY},
    {"displacement", FIELD_OBJECT, OBJECT(displacement), "Then moves it by a height map.",
     .table = &displacement_table, NEEDS_GEOMETRY},
    {"simplify", FIELD_OBJECT, OBJECT(simplify), "Then removes triangles.", .table = &simplify_table,
     NEEDS_GEOMETRY},
    {"lod", FIELD_OBJECT, OBJECT(lod), "Draws it more coarsely where it is small. Left out, it is off.",
     .table = &lod_table, NEEDS_GEOMETRY},
    {"cast_shadow", FIELD_BOOLEAN, OBJECT(cast_shadow), "If false, it and its children cast no shadow.",
     .initial = true},
    {"receive_shadow", FIELD_BOOLEAN, OBJECT(receive_shadow), "If false, none falls on it or its children.",
     .initial = true},
    {"children", FIELD_LIST, OBJECT(children), "Objects that move with this one.", .table = &object_table},
};
const Table object_table = {"Object", "A piece of geometry, or only a group of children.",
                            ROWS(object_fields), .size = sizeof(ObjectSpec)};
// clang-format on
