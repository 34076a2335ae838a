#include "converter/model/glb/vertices.h"

// A corner is compared with this many of its point's latest vertices, which keeps the time linear.
enum { MAX_COMPARISONS = 8 };

VertexTable vertex_table_create(const SourceMesh *mesh, Arena *arena) {
    // Triangulation visits a corner several times, and each visit may add a vertex.
    size_t capacity = 3 * (size_t)mesh->face_starts[mesh->face_count];
    return (VertexTable){.mesh = mesh,
                         .corners = ARENA_ARRAY(arena, uint32_t, capacity),
                         .previous = ARENA_ARRAY(arena, uint32_t, capacity),
                         .last_of_point = ARENA_ZEROED(arena, uint32_t, mesh->point_count)};
}

void vertex_table_begin_primitive(VertexTable *table) { table->primitive_start = table->count; }

static inline bool are_values_equal(const float *values, size_t width, size_t a, size_t b) {
    return !values ||
           memcmp((const char *)(values + a * width), values + b * width, width * sizeof(float)) == 0;
}

static bool are_corners_equal(const SourceMesh *mesh, uint32_t a, uint32_t b) {
    for (int set = 0; set < MAX_UV_SETS && mesh->uvs[set]; set++)
        if (!are_values_equal(mesh->uvs[set], 2, a, b))
            return false;
    return are_values_equal(mesh->normals, 3, a, b) && are_values_equal(mesh->colors, 3, a, b);
}

uint32_t vertex_table_add_corner(VertexTable *table, uint32_t corner) {
    uint32_t *last = &table->last_of_point[table->mesh->corner_points[corner]], candidate = *last;
    for (int i = 0; i < MAX_COMPARISONS && candidate > table->primitive_start; i++) {
        if (are_corners_equal(table->mesh, table->corners[candidate - 1], corner))
            return candidate - 1 - table->primitive_start;
        candidate = table->previous[candidate - 1];
    }
    table->corners[table->count] = corner;
    table->previous[table->count] = *last;
    *last = ++table->count;
    return table->count - 1 - table->primitive_start;
}

VertexRange vertex_table_get_primitive(const VertexTable *table) {
    return (VertexRange){table->corners + table->primitive_start, table->count - table->primitive_start};
}

static void insert_influence(PointInfluences *point, uint32_t joint, float weight) {
    for (int i = MAX_INFLUENCES - 1; i >= 0 && weight > point->weights[i]; i--) {
        if (i + 1 < MAX_INFLUENCES)
            point->joints[i + 1] = point->joints[i], point->weights[i + 1] = point->weights[i];
        point->joints[i] = joint, point->weights[i] = weight;
    }
}

const PointInfluences *mesh_get_influences(const SourceMesh *mesh, uint32_t default_joint, Arena *arena,
                                           unsigned *max_count) {
    PointInfluences *points = ARENA_ZEROED(arena, PointInfluences, mesh->point_count);
    for (size_t i = 0; i < mesh->weights.count; i++) {
        SkinWeight weight = mesh->weights.items[i];
        if (weight.point < mesh->point_count)
            insert_influence(&points[weight.point], MIN(weight.joint, default_joint), weight.weight);
    }
    *max_count = 1;
    for (PointInfluences *point = points; point < points + mesh->point_count; point++) {
        if (point->weights[0] == 0)
            insert_influence(point, default_joint, 1);
        while (*max_count < MAX_INFLUENCES && point->weights[*max_count] > 0)
            ++*max_count;
    }
    return points;
}
