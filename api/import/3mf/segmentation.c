// The first pass collects the position of every midpoint. The second emits the leaves, and splits each again
// wherever one of its edges has a collected midpoint, which removes the T-junctions. Midpoints are matched by
// position, so this also works where the source mesh duplicates vertices.
#include "api/import/3mf/segmentation.h"

#include "api/import/3mf/hex_color.h"

#include <inttypes.h>

constexpr int MAX_TREE_DEPTH = 64;
constexpr int MAX_JUNCTION_DEPTH = 3 * MAX_TREE_DEPTH;
// A midpoint causes one split for each adjacent triangle, so only a very non-manifold edge exceeds this.
constexpr size_t MAX_JUNCTIONS_PER_MIDPOINT = 16;
constexpr size_t TRIANGLES_PER_CHECK = 4096;
constexpr size_t ATTRIBUTE_COUNT = 4;
constexpr size_t MAX_ATTRIBUTE_WIDTH = 4;
constexpr unsigned ALL_EDGES = 7;

// The children of a node, in the order of the code. Vertices 0 to 2 are its corners, starting from the one
// that its digit names; vertex 3 + i is the midpoint of the edge from corner i to the next.
static const struct {
    unsigned edge_mask;
    uint8_t children[4][3];
} SPLITS[] = {
    [1] = {0b010, {{4, 2, 0}, {0, 1, 4}}},
    [2] = {0b101, {{1, 2, 5}, {3, 1, 5}, {0, 3, 5}}},
    [3] = {0b111, {{3, 4, 5}, {4, 2, 5}, {3, 1, 4}, {0, 3, 5}}},
};

typedef struct PaintNode {
    unsigned split_count; // 0 for a leaf
    uint32_t value;       // a leaf's filament, or a split's first corner
} PaintNode;

// Returns -1 at the end of the code or for an invalid digit.
static int consume_digit(TrianglePaint *paint) {
    return paint->code.at < paint->code.end ? hex_digit_parse(*--paint->code.end) : -1;
}

// Filaments from 3 up are 3 plus the next digit. In Bambu's dialect each digit F adds 15 and continues. In
// Prusa's, the digit E is followed by a byte that is added to 17.
static bool consume_extended_filament(TrianglePaint *paint, uint32_t *filament) {
    int digit = consume_digit(paint);
    if (paint->dialect == PAINT_PRUSA && digit == 0xE) {
        int low = consume_digit(paint), high = consume_digit(paint);
        *filament = 17 + low + 16 * high;
        return low >= 0 && high >= 0;
    }
    for (*filament = 3; paint->dialect == PAINT_BAMBU && digit == 0xF && *filament <= MAX_FILAMENTS;
         *filament += 15)
        digit = consume_digit(paint);
    *filament += digit;
    return digit >= 0;
}

static bool consume_node(TrianglePaint *paint, PaintNode *node) {
    int digit = consume_digit(paint);
    *node = (PaintNode){digit & 3, (digit >> 2) & 3};
    if (digit < 0 || node->value < 3)
        return digit >= 0;
    return node->split_count == 0 && consume_extended_filament(paint, &node->value) &&
           node->value <= MAX_FILAMENTS;
}

uint32_t segmentation_get_filament(const TrianglePaint *paint) {
    TrianglePaint remaining = *paint;
    PaintNode node;
    return consume_node(&remaining, &node) && node.split_count == 0 ? node.value : NO_INDEX;
}

// Consumes one subtree. Returns its leaf count, or 0 if it is invalid.
static size_t count_leaves(TrianglePaint *paint, int depth) {
    PaintNode node;
    if (depth > MAX_TREE_DEPTH || !consume_node(paint, &node))
        return 0;
    size_t leaf_count = node.split_count == 0;
    for (unsigned i = 0; node.split_count > 0 && i <= node.split_count; i++) {
        size_t child_leaf_count = count_leaves(paint, depth + 1);
        if (child_leaf_count == 0)
            return 0;
        leaf_count += child_leaf_count;
    }
    return leaf_count;
}

// Compared by its bytes. A zeroed one marks an empty slot of the midpoint table.
typedef struct PositionKey {
    uint32_t inverted_bits[3];
} PositionKey;

typedef struct Attribute {
    List values; // each `width` floats
    unsigned width;
} Attribute;

typedef struct Subdivider {
    const Import *import;
    Attribute attributes[ATTRIBUTE_COUNT]; // positions first; those that the mesh lacks are empty
    PositionKey *midpoints;                // a hash table with open addressing, at most half full
    unsigned midpoint_bits;                // the binary logarithm of its capacity
    size_t remaining_junctions;
    bool is_emitting; // the second pass
    uint32_t source;
    List indices, triangles; // uint32_t, PaintedTriangle
} Subdivider;

static PositionKey get_midpoint_key(const Subdivider *subdivider, size_t from, size_t to) {
    const float *positions = subdivider->attributes[0].values.items;
    PositionKey key;
    for (size_t i = 0; i < 3; i++) {
        float coordinate = 0.5f * positions[3 * from + i] + 0.5f * positions[3 * to + i] + 0.0f; // never -0
        memcpy(&key.inverted_bits[i], &coordinate, sizeof coordinate);
        key.inverted_bits[i] = ~key.inverted_bits[i];
    }
    return key;
}

static bool are_keys_equal(PositionKey a, PositionKey b) { return memcmp(&a, &b, sizeof a) == 0; }

// Returns the slot that holds `key`, or the empty one where it belongs.
static PositionKey *find_midpoint_slot(const Subdivider *subdivider, PositionKey key) {
    uint64_t hash = 0;
    for (size_t i = 0; i < 3; i++)
        hash = (hash ^ hash >> 29 ^ key.inverted_bits[i]) * 0x9E3779B97F4A7C15u;
    size_t mask = ((size_t)1 << subdivider->midpoint_bits) - 1;
    for (size_t i = hash >> (64 - subdivider->midpoint_bits);; i++) {
        PositionKey *slot = &subdivider->midpoints[i & mask];
        if (slot->inverted_bits[0] == 0 || are_keys_equal(*slot, key))
            return slot;
    }
}

static bool has_midpoint(const Subdivider *subdivider, uint32_t from, uint32_t to) {
    PositionKey key = get_midpoint_key(subdivider, from, to);
    return find_midpoint_slot(subdivider, key)->inverted_bits[0] != 0 &&
           !are_keys_equal(key, get_midpoint_key(subdivider, from, from)) &&
           !are_keys_equal(key, get_midpoint_key(subdivider, to, to));
}

static bool add_midpoint_vertex(Subdivider *subdivider, size_t from, size_t to, uint32_t *vertex) {
    *vertex = subdivider->attributes[0].values.count;
    for (size_t i = 0; i < (subdivider->is_emitting ? ATTRIBUTE_COUNT : 1); i++) {
        Attribute *attribute = &subdivider->attributes[i];
        const float *values = attribute->values.items;
        float mean[MAX_ATTRIBUTE_WIDTH];
        for (size_t k = 0; values && k < attribute->width; k++)
            mean[k] = 0.5f * values[attribute->width * from + k] + 0.5f * values[attribute->width * to + k];
        if (values && !list_append(&attribute->values, mean, 1, attribute->width * sizeof(float),
                                   subdivider->import->scratch))
            return false;
    }
    return true;
}

// Bit i of `edge_mask` is set if the edge from corner i may have a midpoint.
static bool emit_leaf(Subdivider *subdivider, const uint32_t corners[3], unsigned edge_mask,
                      uint32_t filament, int depth) {
    for (unsigned edge = 0; edge < 3 && depth < MAX_JUNCTION_DEPTH; edge++) {
        unsigned second = (edge + 1) % 3, third = (edge + 2) % 3;
        if (!(edge_mask >> edge & 1) || !has_midpoint(subdivider, corners[edge], corners[second])) {
            edge_mask &= ~(1u << edge);
            continue;
        }
        uint32_t middle;
        if (subdivider->remaining_junctions == 0 ||
            !add_midpoint_vertex(subdivider, corners[edge], corners[second], &middle))
            return false;
        subdivider->remaining_junctions--;
        return emit_leaf(subdivider, (uint32_t[]){corners[edge], middle, corners[third]},
                         1 | (edge_mask >> third & 1) << 2, filament, depth + 1) &&
               emit_leaf(subdivider, (uint32_t[]){middle, corners[second], corners[third]},
                         1 | (edge_mask >> second & 1) << 1, filament, depth + 1);
    }
    Arena *scratch = subdivider->import->scratch;
    PaintedTriangle triangle = {subdivider->source, filament};
    return list_append(&subdivider->indices, corners, 3, sizeof *corners, scratch) &&
           list_append(&subdivider->triangles, &triangle, 1, sizeof triangle, scratch);
}

// Consumes one subtree of a validated code.
static bool visit_subtree(Subdivider *subdivider, TrianglePaint *paint, const uint32_t corners[3]) {
    PaintNode node;
    if (!consume_node(paint, &node))
        return false;
    if (node.split_count == 0)
        return !subdivider->is_emitting || emit_leaf(subdivider, corners, ALL_EDGES, node.value, 0);
    uint32_t vertices[6] = {corners[node.value % 3], corners[(node.value + 1) % 3],
                            corners[(node.value + 2) % 3]};
    size_t vertex_count = subdivider->attributes[0].values.count;
    for (unsigned edge = 0; edge < 3; edge++) {
        uint32_t from = vertices[edge], to = vertices[(edge + 1) % 3];
        if (!(SPLITS[node.split_count].edge_mask >> edge & 1))
            continue;
        if (!subdivider->is_emitting) {
            PositionKey key = get_midpoint_key(subdivider, from, to);
            *find_midpoint_slot(subdivider, key) = key;
        }
        if (!add_midpoint_vertex(subdivider, from, to, &vertices[3 + edge]))
            return false;
    }
    for (unsigned i = 0; i <= node.split_count; i++) {
        const uint8_t *child = SPLITS[node.split_count].children[i];
        if (!visit_subtree(subdivider, paint,
                           (uint32_t[]){vertices[child[0]], vertices[child[1]], vertices[child[2]]}))
            return false;
    }
    if (!subdivider->is_emitting) // the first pass keeps no vertices
        subdivider->attributes[0].values.count = vertex_count;
    return true;
}

static bool visit_triangles(Subdivider *subdivider, const SegmentationInput *input, const bool *is_valid) {
    for (size_t triangle = 0, next = 0; triangle < input->mesh->primitive_count; triangle++) {
        const uint32_t *corners = input->mesh->given_indices + 3 * triangle;
        bool has_paint =
            next < input->paint_count && input->paints[next].triangle == input->first_triangle + triangle;
        TrianglePaint paint =
            has_paint && is_valid[next] ? input->paints[next] : (TrianglePaint){.code = text_of_string("0")};
        next += has_paint;
        subdivider->source = triangle;
        if (!visit_subtree(subdivider, &paint, corners) ||
            (triangle % TRIANGLES_PER_CHECK == 0 && is_cancelled(subdivider->import->work)))
            return false;
    }
    return true;
}

// Sets `is_valid` for each paint. Returns the number of split edges in the valid ones.
static size_t validate_paints(const Import *import, const SegmentationInput *input, bool *is_valid) {
    size_t split_count = 0;
    bool are_all_valid = true;
    for (size_t i = 0; i < input->paint_count; i++) {
        TrianglePaint paint = input->paints[i];
        size_t leaf_count = count_leaves(&paint, 0);
        are_all_valid &= is_valid[i] = leaf_count > 0;
        split_count += leaf_count - is_valid[i];
    }
    if (!are_all_valid)
        warnings_add(
            import->warnings, "unreadable-settings",
            "object %" PRIu32
            " of %.100s in the 3MF has triangles with an invalid paint code; they are drawn unpainted",
            input->object->id, document_get_name(input->object->document));
    return split_count;
}

static bool store_mesh(const Subdivider *subdivider, Mesh *output) {
    Arena *arena = subdivider->import->work->arena;
    *output = (Mesh){
        .vertex_count = subdivider->attributes[0].values.count,
        .primitive_count = subdivider->triangles.count,
        .indices = arena_copy(arena, subdivider->indices.items, subdivider->indices.count, sizeof(uint32_t))};
    float **arrays[ATTRIBUTE_COUNT] = {&output->positions, &output->normals, &output->uvs[0],
                                       &output->colors};
    for (size_t i = 0; i < ATTRIBUTE_COUNT; i++) {
        const Attribute *attribute = &subdivider->attributes[i];
        if (attribute->values.items &&
            (*arrays[i] = mesh_attribute_alloc(arena, output->vertex_count, attribute->width)))
            memcpy(*arrays[i], attribute->values.items,
                   attribute->values.count * attribute->width * sizeof(float));
    }
    for (size_t i = 0; output->normals && i < output->vertex_count; i++)
        vec3_store(output->normals + 3 * i, vec3_unit(vec3_load(output->normals + 3 * i)));
    return import_continues(subdivider->import);
}

bool segmentation_subdivide(const Import *import, const SegmentationInput *input, Mesh *output,
                            const PaintedTriangle **triangles) {
    const Mesh *mesh = input->mesh;
    bool *is_valid = ARENA_ARRAY(import->scratch, bool, input->paint_count);
    if (!is_valid)
        return problem_interrupted(import->problem);
    size_t split_count = validate_paints(import, input, is_valid);
    if (!primitives_allowed(import, mesh->primitive_count + split_count))
        return false;
    Subdivider subdivider = {.import = import,
                             .attributes = {{.width = 3}, {.width = 3}, {.width = 2}, {.width = 4}},
                             .midpoint_bits = 65 - __builtin_clzll(split_count + 1),
                             .remaining_junctions =
                                 MAX_JUNCTIONS_PER_MIDPOINT * split_count + mesh->primitive_count};
    subdivider.midpoints = ARENA_ZEROED(import->scratch, PositionKey, (size_t)1 << subdivider.midpoint_bits);
    const float *arrays[ATTRIBUTE_COUNT] = {mesh->positions, mesh->normals, mesh->uvs[0], mesh->colors};
    bool succeeded = subdivider.midpoints;
    for (size_t i = 0; succeeded && i < ATTRIBUTE_COUNT; i++)
        succeeded =
            list_append(&subdivider.attributes[i].values, arrays[i], arrays[i] ? mesh->vertex_count : 0,
                        subdivider.attributes[i].width * sizeof(float), import->scratch);
    succeeded = succeeded && visit_triangles(&subdivider, input, is_valid);
    subdivider.is_emitting = true;
    succeeded = succeeded && visit_triangles(&subdivider, input, is_valid);
    if (!import_continues(import))
        return false;
    if (!succeeded)
        return problem_set(
            import->problem, PROBLEM_INVALID,
            "object %" PRIu32 " of %.200s in the 3MF has painted edges that more than %zu triangles share",
            input->object->id, document_get_name(input->object->document), MAX_JUNCTIONS_PER_MIDPOINT);
    *triangles = subdivider.triangles.items;
    return primitives_allowed(import, subdivider.triangles.count) && store_mesh(&subdivider, output);
}
