// All patches of a set are cut into the same square grid, so their borders meet whichever way they are
// turned.
#include "renderer/base/spans.h"
#include "renderer/geometry/bernstein.h"
#include "renderer/geometry/bezier.h"

enum { MAX_STEPS = 1 << 15, STRIP = 4, VERTICES_PER_TASK = 1 << 14 };
constexpr double INSET = 1e-6; // normals are taken this far inside, where a collapsed border still has one

typedef struct Form {
    Patches patches;
    double size;
    double bend; // a grid of n steps is within bend / n^2 of the surface (Filip, Magedson and Markot, 1986)
} Form;

// The weights at one step along u or v.
typedef struct Basis {
    double exact[PATCH_MAX_DEGREE + 1], inset[PATCH_MAX_DEGREE + 1], slope[PATCH_MAX_DEGREE];
} Basis;

typedef struct Grid {
    const Patches *patches;
    size_t steps, rows_per_task;
    Basis *bases[2];
    Mesh *mesh;
} Grid;

static double second_difference(const Vec3 *p, size_t first, size_t second) {
    return vec3_length(vec3_sub(vec3_sub(p[first + second], p[first]), vec3_sub(p[second], p[0])));
}

static double patch_bend(const Vec3 *points, const unsigned degrees[2]) {
    size_t m = degrees[0], n = degrees[1], row = m + 1;
    double uu = 0, uv = 0, vv = 0;
    for (size_t j = 0; j <= n; j++)
        for (size_t i = 0; i <= m; i++) {
            const Vec3 *p = &points[j * row + i];
            uu = fmax(uu, i + 2 <= m ? second_difference(p, 1, 1) : 0);
            uv = fmax(uv, i < m && j < n ? second_difference(p, 1, row) : 0);
            vv = fmax(vv, j + 2 <= n ? second_difference(p, row, row) : 0);
        }
    return (m * (m - 1) * uu + 2 * m * n * uv + n * (n - 1) * vv) / 8;
}

static size_t steps_at(const Form *form, unsigned level) {
    return (size_t)fmin(fmax(ceil(sqrt(form->bend / bezier_level_error(form->size, level))), 1), MAX_STEPS);
}

static uint64_t count_triangles(const void *form, unsigned level) {
    size_t steps = steps_at(form, level);
    return 2 * steps * steps * ((const Form *)form)->patches.count;
}

// A row of one patch. The patch is first reduced to a curve along u, and to that curve's slope along v.
static void store_row(const Grid *grid, size_t row) {
    size_t side = grid->steps + 1, j = row % side;
    unsigned m = grid->patches->degrees[0], n = grid->patches->degrees[1];
    const Vec3 *points = grid->patches->points + row / side * patch_point_count(grid->patches);
    Vec3 exact[PATCH_MAX_DEGREE + 1], inset[PATCH_MAX_DEGREE + 1], slope[PATCH_MAX_DEGREE + 1];
    for (size_t i = 0; i <= m; i++) {
        exact[i] = bezier_point(points + i, m + 1, n, grid->bases[1][j].exact);
        inset[i] = bezier_point(points + i, m + 1, n, grid->bases[1][j].inset);
        slope[i] = bezier_tangent(points + i, m + 1, n, grid->bases[1][j].slope);
    }
    for (size_t i = 0, vertex = row * side; i < side; i++, vertex++) {
        const Basis *basis = &grid->bases[0][i];
        Vec3 normal =
            vec3_cross(bezier_tangent(inset, 1, m, basis->slope), bezier_point(slope, 1, m, basis->inset));
        vec3_store(grid->mesh->positions + 3 * vertex, bezier_point(exact, 1, m, basis->exact));
        vec3_store(grid->mesh->normals + 3 * vertex, vec3_unit(normal));
        grid->mesh->uvs[0][2 * vertex] = (double)i / grid->steps;
        grid->mesh->uvs[0][2 * vertex + 1] = 1 - (double)j / grid->steps;
    }
}

// In bands of a few rows, so that a run of triangles is compact and can be culled as one.
static void store_band(const Grid *grid, size_t row) {
    size_t steps = grid->steps, side = steps + 1, j = row % side;
    uint32_t *index = grid->mesh->indices + 6 * steps * (row / side * steps + j);
    for (size_t i = 0; j % STRIP == 0 && i < steps; i++)
        for (size_t k = 0; k < STRIP && j + k < steps; k++) {
            uint32_t first = (row + k) * side + i, above = first + side;
            *index++ = first, *index++ = first + 1, *index++ = above + 1;
            *index++ = first, *index++ = above + 1, *index++ = above;
        }
}

static void store_rows(void *context, Span rows) {
    const Grid *grid = context;
    for (size_t row = rows.begin; row < rows.end; row++) {
        store_row(grid, row);
        store_band(grid, row);
    }
}

static Basis *bases_create(unsigned degree, size_t steps, Arena *arena) {
    Basis *bases = ARENA_ARRAY(arena, Basis, steps + 1);
    for (size_t i = 0; bases && i <= steps; i++) {
        double t = (double)i / steps;
        bernstein_weights(degree, t, bases[i].exact);
        bernstein_weights(degree, CLAMP(t, INSET, 1 - INSET), bases[i].inset);
        bernstein_weights(degree - 1, CLAMP(t, INSET, 1 - INSET), bases[i].slope);
    }
    return bases;
}

static bool tessellate(const void *form, unsigned level, const TaskContext *work, Mesh *mesh) {
    const Patches *patches = &((const Form *)form)->patches;
    size_t steps = steps_at(form, level), rows = patches->count * (steps + 1);
    Grid grid = {patches, steps, chunk_count(VERTICES_PER_TASK, steps + 1), {NULL}, mesh};
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    for (int axis = 0; scratch && axis < 2; axis++)
        grid.bases[axis] = bases_create(patches->degrees[axis], steps, scratch);
    bool done =
        grid.bases[0] && grid.bases[1] &&
        mesh_alloc(mesh, MESH_TRIANGLES, rows * (steps + 1), count_triangles(form, level), work->arena) &&
        for_each_span(work, rows, grid.rows_per_task, store_rows, &grid);
    mesh->vertex_count = rows * (steps + 1), mesh->primitive_count = count_triangles(form, level);
    return done;
}

const Mesh *patches_create(const Patches *patches, uint64_t limit, const TaskContext *work,
                           uint64_t *primitives) {
    size_t each = patch_point_count(patches);
    Form *form = arena_copy(work->arena, &(Form){.patches = *patches}, 1, sizeof(Form));
    *primitives = 0;
    if (!form || !(form->patches.points =
                       arena_copy(work->arena, patches->points, patches->count * each, sizeof(Vec3))))
        return NULL;
    Box box = box_of_points(patches->points, patches->count * each);
    form->size = vec3_length(box_size(box));
    for (size_t i = 0; i < patches->count; i++) {
        if (is_cancelled(work))
            return NULL;
        form->bend = fmax(form->bend, patch_bend(patches->points + i * each, patches->degrees));
    }
    return bezier_levels(form, box, count_triangles, tessellate, limit, work, primitives);
}
