// From meshes to facets.
#include "renderer/geometry/facets.h"
#include "renderer/geometry/weld.h"

#include <string.h>

// What the triangles of one polygon say of a point. Each diagonal leaves it once and reaches it once, so the
// exclusive or of all its neighbours is that of the two along the outline.
typedef struct Knot {
    uint32_t neighbours, triangles;
    uint32_t vertex; // of the mesh
} Knot;

typedef struct Gather {
    Facets *facets;
    Knot *knots; // by point, and zero between polygons
    const Mesh *mesh;
    uint32_t mesh_number;
    const uint32_t *point_of; // by that mesh's vertex
} Gather;

static int add_trait(TraitLayout *layout, bool present, size_t width) {
    layout->width += present ? width : 0;
    return present ? (int)(layout->width - width) : NO_TRAIT;
}

static TraitLayout layout_for(Patchwork patchwork, bool normals) {
    bool uvs[MESH_UV_SETS] = {}, colors = false;
    for (size_t i = 0; i < patchwork.count; i++) {
        for (int set = 0; set < MESH_UV_SETS; set++)
            uvs[set] |= patchwork.meshes[i]->uvs[set] != NULL;
        colors |= patchwork.meshes[i]->colors != NULL;
    }
    TraitLayout layout = {};
    for (int set = 0; set < MESH_UV_SETS; set++)
        layout.uvs[set] = add_trait(&layout, uvs[set], 2);
    layout.color = add_trait(&layout, colors, 4);
    layout.normal = add_trait(&layout, normals, 3);
    return layout;
}

static void copy_trait(float *traits, int start, const float *values, size_t vertex, size_t width) {
    for (size_t i = 0; start != NO_TRAIT && i < width; i++)
        traits[start + i] = values ? values[vertex * width + i] : 0;
}

static void add_corner(const Gather *gather, uint32_t vertex) {
    Facets *f = gather->facets;
    const Mesh *mesh = gather->mesh;
    float *traits = corner_traits(f, f->corner_count);
    for (int set = 0; set < MESH_UV_SETS; set++)
        copy_trait(traits, f->layout.uvs[set], mesh->uvs[set], vertex, 2);
    copy_trait(traits, f->layout.color, mesh->colors, vertex, 4);
    copy_trait(traits, f->layout.normal, mesh->normals, vertex, 3);
    if (f->face_of)
        f->face_of[f->corner_count] = f->face_count;
    f->point_of[f->corner_count++] = gather->point_of[vertex];
}

static void end_face(const Gather *gather) {
    Facets *f = gather->facets;
    f->mesh_of[f->face_count++] = gather->mesh_number;
    if (f->starts)
        f->starts[f->face_count] = f->corner_count;
}

static bool is_collapsed(const Gather *gather, const uint32_t *triangle) {
    uint32_t a = gather->point_of[triangle[0]], b = gather->point_of[triangle[1]],
             c = gather->point_of[triangle[2]];
    return a == b || b == c || c == a;
}

static void add_triangle(const Gather *gather, const uint32_t *triangle) {
    Facets *f = gather->facets;
    if (is_collapsed(gather, triangle))
        return;
    for (int k = 0; k < 3; k++)
        add_corner(gather, triangle[k]);
    end_face(gather);
    for (size_t corner = f->corner_count - 3; f->layout.normal != NO_TRAIT && corner < f->corner_count;
         corner++)
        if (vec3_dot(corner_normal(f, corner), corner_normal(f, corner)) == 0)
            vec3_store(corner_traits(f, corner) + f->layout.normal, vec3_unit(corner_cross(f, corner)));
}

// Returns how many corners the polygon should have.
static size_t tie_knots(const Gather *gather, const uint32_t *indices, size_t triangles) {
    size_t sides = 2;
    for (const uint32_t *triangle = indices; triangle < indices + 3 * triangles; triangle += 3) {
        if (is_collapsed(gather, triangle))
            continue;
        sides++;
        for (int k = 0; k < 3; k++) {
            Knot *knot = &gather->knots[gather->point_of[triangle[k]]];
            knot->neighbours ^=
                gather->point_of[triangle[(k + 1) % 3]] ^ gather->point_of[triangle[(k + 2) % 3]];
            knot->triangles++;
            knot->vertex = triangle[k];
        }
    }
    return sides;
}

// Starts at an ear. False for an outline that meets itself, as one that is bridged to a hole does.
static bool walk_outline(const Gather *gather, const uint32_t *indices, size_t triangles, size_t sides) {
    size_t ear = 0;
    while (ear < 3 * triangles && (gather->knots[gather->point_of[indices[ear]]].triangles != 1 ||
                                   is_collapsed(gather, indices + ear / 3 * 3)))
        ear++;
    if (ear == 3 * triangles)
        return false;
    uint32_t start = gather->point_of[indices[ear]], point = start;
    uint32_t previous = gather->point_of[indices[ear / 3 * 3 + (ear + 2) % 3]];
    for (size_t i = 0; i < sides; i++) {
        if (point >= gather->facets->point_count || gather->knots[point].triangles == 0)
            return false;
        Knot *knot = &gather->knots[point];
        add_corner(gather, knot->vertex);
        knot->triangles = 0;
        uint32_t next = knot->neighbours ^ previous;
        previous = point, point = next;
    }
    return point == start;
}

static bool add_polygon(const Gather *gather, const uint32_t *indices, size_t triangles) {
    uint32_t first_corner = gather->facets->corner_count;
    bool whole = walk_outline(gather, indices, triangles, tie_knots(gather, indices, triangles));
    for (size_t i = 0; i < 3 * triangles; i++)
        gather->knots[gather->point_of[indices[i]]] = (Knot){};
    if (whole)
        end_face(gather);
    else
        gather->facets->corner_count = first_corner;
    return whole;
}

static bool add_faces(const Gather *gather) {
    const Mesh *mesh = gather->mesh;
    const bool *same_polygon = gather->knots ? mesh->same_polygon : NULL;
    const uint32_t *indices = same_polygon ? mesh->given_indices : mesh->indices;
    for (size_t first = 0, end = 1, faces = 0; first < mesh->primitive_count; first = end++) {
        if (facets_stopped_at(gather->facets, faces++))
            return false;
        while (same_polygon && end < mesh->primitive_count && same_polygon[end])
            end++;
        if (end - first == 1 || !add_polygon(gather, indices + 3 * first, end - first))
            for (size_t i = first; i < end; i++)
                add_triangle(gather, indices + 3 * i);
    }
    return true;
}

// The parts of a model often share one array of vertices, which then counts once.
static bool shares_vertices(Patchwork patchwork, size_t i) {
    const Mesh *const *mesh = &patchwork.meshes[i];
    return i > 0 && mesh[0]->positions == mesh[-1]->positions &&
           mesh[0]->vertex_count == mesh[-1]->vertex_count;
}

// Leaves one point for each position, and returns the point of each vertex; NULL if interrupted.
static const uint32_t *weld_points(Facets *f, Patchwork patchwork) {
    for (size_t i = 0, filled = 0; i < patchwork.count; i++) {
        size_t count = shares_vertices(patchwork, i) ? 0 : patchwork.meshes[i]->vertex_count;
        memcpy(point_position(f, filled), patchwork.meshes[i]->positions, count * 3 * sizeof(float));
        filled += count;
    }
    Classes points = {.of = weld_positions(f->positions, f->point_count, &f->work)};
    if (!points.of || !facets_number_classes(f, f->point_count, &points))
        return NULL;
    for (size_t i = 0; i < points.count; i++)
        memmove(point_position(f, i), point_position(f, points.first[i]), 3 * sizeof(float));
    f->point_count = points.count;
    return points.of;
}

bool facets_gather(Facets *f, Patchwork patchwork, Gathering gathering, const TaskContext *work) {
    size_t vertices = 0, triangles = 0;
    for (size_t i = 0; i < patchwork.count; i++) {
        vertices += shares_vertices(patchwork, i) ? 0 : patchwork.meshes[i]->vertex_count;
        triangles += patchwork.meshes[i]->primitive_count;
    }
    *f = (Facets){};
    if (vertices > FACETS_MAX_TRIANGLES * (size_t)3 ||
        !facets_create(f, work, layout_for(patchwork, gathering == GATHER_WITH_NORMALS), vertices, triangles,
                       3))
        return false;
    Gather gather = {.facets = f, .point_of = weld_points(f, patchwork)};
    f->face_count = f->corner_count = 0;
    if (gathering == GATHER_POLYGONS) {
        f->sides = 0;
        f->starts = ARENA_ZEROED(f->work.arena, uint32_t, triangles + 1);
        f->face_of = ARENA_ARRAY(f->work.arena, uint32_t, 3 * triangles);
        gather.knots = ARENA_ZEROED(f->work.arena, Knot, f->point_count);
    }
    if (!gather.point_of || arena_failed(f->work.arena))
        return false;
    for (size_t i = 0; i < patchwork.count; i++) {
        if (i > 0 && !shares_vertices(patchwork, i))
            gather.point_of += patchwork.meshes[i - 1]->vertex_count;
        gather.mesh = patchwork.meshes[i];
        gather.mesh_number = i;
        if (!add_faces(&gather))
            return false;
    }
    return true;
}
