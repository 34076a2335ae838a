#include "renderer/geometry/cloud_normals.h"

#include <string.h>

enum {
    COLOR_SAMPLE_COUNT = 256,
    MAX_FLAT_COLORS = 16,      // a sample with more distinct colours is photographic
    MAX_VERTICES_PER_POINT = 4 // with more, the cloud is a small part of a shared vertex array
};

constexpr uint32_t MORTON_X_BITS = 0x09249249;
constexpr uint32_t NO_CELL = UINT32_MAX;

bool cloud_needs_normals(const Mesh *mesh) {
    if (mesh->normals || mesh->uvs[0] || mesh->vertex_count / MAX_VERTICES_PER_POINT > mesh->primitive_count)
        return false;
    const float *distinct[MAX_FLAT_COLORS];
    size_t distinct_count = 0;
    for (size_t i = 0; mesh->colors && i < COLOR_SAMPLE_COUNT; i++) {
        const float *color =
            mesh->colors + (size_t)4 * mesh->indices[i * mesh->primitive_count / COLOR_SAMPLE_COUNT];
        size_t match = 0;
        while (match < distinct_count && (distinct[match][0] != color[0] || distinct[match][1] != color[1] ||
                                          distinct[match][2] != color[2]))
            match++;
        if (match == MAX_FLAT_COLORS)
            return false;
        if (match == distinct_count)
            distinct[distinct_count++] = color;
    }
    return true;
}

// Sums over points p, relative to one origin: of 1, of p, of (xx, yy, zz) and of (xy, yz, zx).
typedef struct Moments {
    double count;
    Vec3 sum, squares, products;
} Moments;

typedef struct Cell {
    Moments moments;
    uint32_t code;
    size_t end; // of its points
} Cell;

// An open-addressed hash table from Morton codes to indices of cells.
typedef struct CellTable {
    const Cell *cells;
    uint32_t *slots;
    int bit_count;
} CellTable;

static void add_moments(Moments *total, const Moments *moments) {
    *total =
        (Moments){total->count + moments->count, vec3_add(total->sum, moments->sum),
                  vec3_add(total->squares, moments->squares), vec3_add(total->products, moments->products)};
}

// Returns the slot that holds `code`, or else the empty one where it belongs.
static uint32_t *find_slot(const CellTable *table, uint32_t code) {
    uint32_t slot = code * 0x9E3779B1u >> (32 - table->bit_count);
    while (table->slots[slot] != NO_CELL && table->cells[table->slots[slot]].code != code)
        slot = (slot + 1) & ((1u << table->bit_count) - 1);
    return &table->slots[slot];
}

// The eigenvector of the covariance's least eigenvalue is that of its adjugate's greatest, which a few steps
// of power iteration find.
static Vec3 fit_plane_normal(const Moments *moments) {
    Vec3 mean = vec3_scale(moments->sum, 1 / moments->count), sum = moments->sum;
    double xx = moments->squares.x - sum.x * mean.x, yy = moments->squares.y - sum.y * mean.y,
           zz = moments->squares.z - sum.z * mean.z, xy = moments->products.x - sum.x * mean.y,
           yz = moments->products.y - sum.y * mean.z, zx = moments->products.z - sum.z * mean.x;
    if (moments->count < 3 || !(xx + yy + zz > 0))
        return (Vec3){};
    double scale = 1 / (xx + yy + zz);
    Vec3 a = vec3_scale((Vec3){xx, xy, zx}, scale), b = vec3_scale((Vec3){xy, yy, yz}, scale),
         c = vec3_scale((Vec3){zx, yz, zz}, scale);
    Vec3 x = vec3_cross(b, c), y = vec3_cross(c, a), z = vec3_cross(a, b);
    Vec3 normal = x.x >= y.y && x.x >= z.z ? x : y.y >= z.z ? y : z;
    for (int step = 0; step < 3; step++)
        normal = (Vec3){vec3_dot(x, normal), vec3_dot(y, normal), vec3_dot(z, normal)};
    return vec3_unit(normal);
}

static Moments sum_neighbourhood(const CellTable *table, uint32_t code) {
    uint32_t steps[3][3]; // for each axis, its bits of the code minus 1, as they are, and plus 1
    for (int axis = 0; axis < 3; axis++) {
        uint32_t mask = MORTON_X_BITS << axis, bits = code & mask;
        steps[axis][0] = bits ? (bits - 1) & mask : NO_CELL;
        steps[axis][1] = bits;
        steps[axis][2] = bits != mask ? ((bits | ~mask) + 1) & mask : NO_CELL;
    }
    Moments total = {};
    for (int i = 0; i < 27; i++) {
        uint32_t index = *find_slot(table, steps[0][i % 3] | steps[1][i / 3 % 3] | steps[2][i / 9]);
        if (index != NO_CELL)
            add_moments(&total, &table->cells[index].moments);
    }
    return total;
}

bool cloud_estimate_normals(const SortedPoints *points, size_t cell_count, Arena *scratch, float *normals) {
    Cell *cells = ARENA_ZEROED(scratch, Cell, cell_count);
    CellTable table = {.cells = cells, .bit_count = 34 - __builtin_clz((uint32_t)cell_count)};
    table.slots = ARENA_ARRAY(scratch, uint32_t, (size_t)1 << table.bit_count);
    if (!cells || !table.slots)
        return false;
    memset(table.slots, 0xFF, sizeof(uint32_t) << table.bit_count);
    Vec3 origin = vec3_load(points->positions + (size_t)3 * points->indices[0]);
    for (size_t index = 0, i = 0; index < cell_count; index++) {
        Cell *cell = &cells[index];
        cell->code = points->keys[i] >> points->cell_shift;
        for (; i < points->count && points->keys[i] >> points->cell_shift == cell->code; i++) {
            Vec3 p = vec3_sub(vec3_load(points->positions + (size_t)3 * points->indices[i]), origin);
            add_moments(
                &cell->moments,
                &(Moments){1, p, {p.x * p.x, p.y * p.y, p.z * p.z}, {p.x * p.y, p.y * p.z, p.z * p.x}});
        }
        cell->end = i;
        *find_slot(&table, cell->code) = index;
    }
    for (size_t index = 0, i = 0; index < cell_count; index++) {
        Moments moments = sum_neighbourhood(&table, cells[index].code);
        Vec3 normal = fit_plane_normal(&moments);
        for (; i < cells[index].end; i++)
            vec3_store(normals + (size_t)3 * points->indices[i], normal);
    }
    return true;
}
