// The form in which a surface is reshaped. Faces share a point wherever they share a position, across texture
// seams and from one material to the next, so that nothing tears. All else belongs to the corners.
#pragma once

#include "renderer/base/spans.h"
#include "renderer/geometry/mesh.h"

// Triangle meshes in one space, which are reshaped as one surface.
typedef struct Patchwork {
    const Mesh *const *meshes;
    size_t count;
} Patchwork;

static inline Box patchwork_bounds(Patchwork patchwork) {
    Box box = BOX_EMPTY;
    for (size_t i = 0; i < patchwork.count; i++)
        box = box_union(box, patchwork.meshes[i]->bounds);
    return box;
}

enum { FACETS_MAX_TRIANGLES = UINT32_MAX / 4 }; // corners are numbered in 32 bits
enum { NO_TRAIT = -1, MAX_TRAITS = 2 * MESH_UV_SETS + 4 + 3 };
constexpr uint32_t NO_MATE = UINT32_MAX;
constexpr double COS_SAME_SIDE = 0.9; // normals that differ by more meet at a crease

// Where each attribute starts among a corner's floats. The normal is last.
typedef struct TraitLayout {
    int uvs[MESH_UV_SETS], color, normal;
    size_t width;
} TraitLayout;

// Corners sorted into classes, which are numbered in the order of their first corners.
typedef struct Classes {
    uint32_t *of, *first;
    uint32_t count;
} Classes;

// A corner also stands for the edge from it to the next.
typedef struct Facets {
    TaskContext work; // with an arena of its own
    uint32_t point_count, face_count, corner_count;
    uint32_t sides;             // of every face; or 0, and then:
    uint32_t *starts, *face_of; // the first corner of each face and the end; the face of each corner
    float *positions;           // by point
    uint32_t *point_of;         // by corner
    float *traits;              // by corner
    TraitLayout layout;
    uint32_t *mesh_of; // by face, ascending: its place in the patchwork

    uint32_t *fan_starts, *fans; // the corners at each point, ascending; from facets_find_fans
    Classes edges;               // from facets_find_edges, as is:
    uint32_t *mates;             // the other corner on an edge; NO_MATE unless just two faces meet there
} Facets;

static inline uint32_t corner_face(const Facets *f, uint32_t corner) {
    return f->sides == 4 ? corner / 4 : f->sides == 3 ? corner / 3 : f->face_of[corner];
}

static inline Span face_corners(const Facets *f, size_t face) {
    return f->sides ? (Span){face * f->sides, (face + 1) * f->sides}
                    : (Span){f->starts[face], f->starts[face + 1]};
}

static inline uint32_t corner_next(const Facets *f, uint32_t corner) {
    Span face = face_corners(f, corner_face(f, corner));
    return corner + 1 < face.end ? corner + 1 : face.begin;
}

static inline uint32_t corner_previous(const Facets *f, uint32_t corner) {
    Span face = face_corners(f, corner_face(f, corner));
    return corner > face.begin ? corner - 1 : face.end - 1;
}

static inline float *point_position(const Facets *f, size_t point) { return f->positions + 3 * point; }
static inline Vec3 corner_position(const Facets *f, size_t corner) {
    return vec3_load(point_position(f, f->point_of[corner]));
}
static inline float *corner_traits(const Facets *f, size_t corner) {
    return f->traits + corner * f->layout.width;
}
static inline Vec3 corner_normal(const Facets *f, size_t corner) {
    return vec3_load(corner_traits(f, corner) + f->layout.normal);
}
static inline Span point_fan(const Facets *f, size_t point) {
    return (Span){f->fan_starts[point], f->fan_starts[point + 1]};
}

// Along the normal, and as long as the parallelogram on the corner's two edges is large.
static inline Vec3 corner_cross(const Facets *f, uint32_t corner) {
    Vec3 apex = corner_position(f, corner);
    return vec3_cross(vec3_sub(corner_position(f, corner_next(f, corner)), apex),
                      vec3_sub(corner_position(f, corner_previous(f, corner)), apex));
}

// A corner on its way to a new face.
typedef struct Corner {
    uint32_t point;
    float traits[MAX_TRAITS];
} Corner;

static inline Corner corner_load(const Facets *f, size_t corner) {
    Corner loaded = {f->point_of[corner], {0}};
    for (size_t i = 0; i < f->layout.width; i++)
        loaded.traits[i] = corner_traits(f, corner)[i];
    return loaded;
}

// The same bits whichever way the edge runs, so that the faces on its two sides go on sharing vertices.
static inline Corner corner_between(const Facets *f, const Corner *a, const Corner *b, uint32_t point) {
    Corner middle = {point, {0}};
    for (size_t i = 0; i < f->layout.width; i++)
        middle.traits[i] = a->traits[i] / 2 + b->traits[i] / 2;
    return middle;
}

static inline void face_store(const Facets *f, size_t face, uint32_t mesh, const Corner *const *corners,
                              size_t sides) {
    f->mesh_of[face] = mesh;
    for (size_t k = 0; k < sides; k++) {
        f->point_of[face * sides + k] = corners[k]->point;
        for (size_t i = 0; i < f->layout.width; i++)
            corner_traits(f, face * sides + k)[i] = corners[k]->traits[i];
    }
}

// For a loop that runs outside any task.
static inline bool facets_stopped_at(const Facets *f, size_t step) {
    return step % 65536 == 0 && is_cancelled(&f->work);
}

// All below are false if the work was stopped or memory was refused. Facets must be dropped even then.

// With arrays for that many, unset.
[[nodiscard]] bool facets_create(Facets *f, const TaskContext *work, TraitLayout layout, size_t points,
                                 size_t faces, unsigned sides);
static inline void facets_drop(Facets *f) {
    arena_destroy(f->work.arena);
    *f = (Facets){};
}

// Runs the function over spans of `count` items, in parallel.
bool facets_run(const Facets *f, size_t count, SpanTask *task, void *context);

bool facets_find_fans(Facets *f);
bool facets_find_edges(Facets *f); // and the fans
// Corners are one vertex if their point, mesh and first `traits` floats are equal. Finds the fans too.
bool facets_find_vertices(Facets *f, size_t traits, Classes *vertices);
// For classes whose `of` gives each of `count` items its first equal.
bool facets_number_classes(const Facets *f, size_t count, Classes *classes);

typedef enum Gathering {
    GATHER_POLYGONS, // as they were before they were cut into triangles
    GATHER_TRIANGLES,
    GATHER_WITH_NORMALS, // triangles; where they have no normals, they get their faces'
} Gathering;

// Leaves out triangles with two corners at one position. Tangents are not kept.
[[nodiscard]] bool facets_gather(Facets *f, Patchwork patchwork, Gathering gathering,
                                 const TaskContext *work);

// A finished mesh for each of the patchwork's, in the work's arena, from triangles or quadrilaterals. With
// `new_normals` they follow the faces, and are smooth wherever the corners' own normals were.
[[nodiscard]] bool facets_to_meshes(Facets *f, Patchwork patchwork, bool new_normals, const TaskContext *work,
                                    Mesh *meshes);
