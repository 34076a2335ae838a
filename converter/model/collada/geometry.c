#include "converter/model/collada/geometry.h"

#include "converter/model/polygon.h"

enum {
    ATTRIBUTE_NORMAL,
    ATTRIBUTE_COLOR,
    ATTRIBUTE_FIRST_UV,
    ATTRIBUTE_COUNT = ATTRIBUTE_FIRST_UV + MAX_UV_SETS
};

typedef LIST(uint32_t) IndexList;

typedef struct Input {
    const ColladaSource *source; // NULL if the primitives lack this attribute
    size_t offset;
} Input;

// An element of primitives. A tuple holds the indices of one corner: one for each input offset.
typedef struct PrimitiveSet {
    const XmlElement *element;
    size_t stride, point_offset;
    Input inputs[ATTRIBUTE_COUNT];
    IndexList tuples;
    size_t first_corner;
} PrimitiveSet;

typedef struct MeshReader {
    ColladaDocument *document;
    const char *name;
    ColladaMesh *result;
    Arena *scratch;
    LIST(PrimitiveSet) sets;
    IndexList face_starts, face_slots;
    IndexList corner_tuples; // by corner: the index of its tuple within its set
} MeshReader;

const Vec3 *collada_read_points(ColladaDocument *document, const XmlElement *geometry, size_t *count) {
    const XmlElement *vertices = xml_find_child(xml_find_child(geometry, "mesh"), "vertices");
    const ColladaSource *source = collada_get_source(document, collada_find_input(vertices, "POSITION"));
    *count = source->numbers ? source->count : 0;
    if (source->stride == 3)
        return (const Vec3 *)source->numbers;
    double *points = ARENA_ZEROED(document->scene->arena, double, 3 * *count);
    for (size_t i = 0; i < *count; i++)
        memcpy(points + 3 * i, source->numbers + i * source->stride, MIN(source->stride, 3) * sizeof(double));
    return (const Vec3 *)points;
}

static void add_input(MeshReader *reader, PrimitiveSet *set, ColladaSlot *slot, const XmlElement *input,
                      size_t offset) {
    Bytes semantic = element_get_attribute(input, "semantic");
    bool is_uv = bytes_equal_string(semantic, "TEXCOORD") && slot->uv_set_count < MAX_UV_SETS;
    Input *target = bytes_equal_string(semantic, "NORMAL")  ? &set->inputs[ATTRIBUTE_NORMAL]
                    : bytes_equal_string(semantic, "COLOR") ? &set->inputs[ATTRIBUTE_COLOR]
                    : is_uv ? &set->inputs[ATTRIBUTE_FIRST_UV + slot->uv_set_count]
                            : NULL;
    if (!target || target->source || !collada_get_source(reader->document, input)->numbers)
        return;
    *target = (Input){collada_get_source(reader->document, input), offset};
    if (is_uv)
        slot->uv_set_numbers[slot->uv_set_count++] = xml_parse_number(element_get_attribute(input, "set"), 0);
}

// Appends the tuples in the text of `element` to `set`. Returns how many there are.
static uint32_t read_tuples(MeshReader *reader, PrimitiveSet *set, const XmlElement *element) {
    SCOPED_ARENA scratch = arena_create_infallible();
    size_t count;
    const double *indices = parse_numbers(scratch, element_get_text(element), ' ', &count);
    count -= count % set->stride;
    IndexList *tuples = &set->tuples;
    tuples->items = arena_grow(reader->scratch, tuples->items, &tuples->capacity, tuples->count + count,
                               sizeof(uint32_t));
    uint32_t *added = tuples->items + tuples->count;
    for (size_t i = 0; i < count; i++)
        added[i] = to_index(indices[i]);
    for (size_t i = set->point_offset; i < count; i += set->stride)
        if (added[i] >= reader->result->mesh.point_count)
            reject_file("the geometry \"%.60s\" refers to vertex %.0f, but has %zu vertices", reader->name,
                        indices[i], reader->result->mesh.point_count);
    tuples->count += count;
    return count / set->stride;
}

// Adds a face whose corners are the tuples first + offsets[i] or, if `offsets` is NULL, first + i.
static void add_face(MeshReader *reader, uint32_t first, const uint32_t *offsets, size_t corner_count) {
    if (!corner_count)
        return;
    for (size_t i = 0; i < corner_count; i++)
        LIST_APPEND(reader->scratch, &reader->corner_tuples, first + (offsets ? offsets[i] : i));
    LIST_APPEND(reader->scratch, &reader->face_starts, reader->corner_tuples.count);
    LIST_APPEND(reader->scratch, &reader->face_slots, reader->sets.count);
}

// Reads a <ph>: a <p> for the outline, and an <h> for each hole.
static void add_polygon_with_holes(MeshReader *reader, PrimitiveSet *set, const XmlElement *polygon) {
    SCOPED_ARENA scratch = arena_create_infallible();
    uint32_t first = set->tuples.count / set->stride;
    IndexList ring_starts = {}, points = {};
    LIST_APPEND(scratch, &ring_starts, 0);
    for (const XmlElement *ring = polygon->first_child; ring; ring = ring->next) {
        uint32_t count = read_tuples(reader, set, ring);
        if (count < 3) {
            set->tuples.count -= count * set->stride;
            continue;
        }
        for (size_t i = set->tuples.count - count * set->stride; i < set->tuples.count; i += set->stride)
            LIST_APPEND(scratch, &points, set->tuples.items[i + set->point_offset]);
        LIST_APPEND(scratch, &ring_starts, points.count);
    }
    if (!points.count)
        return;
    size_t count;
    const uint32_t *corners = polygon_bridge_holes(reader->result->mesh.points, points.items,
                                                   ring_starts.items, ring_starts.count - 1, scratch, &count);
    add_face(reader, first, corners, count);
}

// Adds the faces of one <p> of `set`, other than a <polylist>, whose tuples start at `first`.
static void add_faces(MeshReader *reader, const PrimitiveSet *set, uint32_t first, uint32_t count) {
    const XmlElement *kind = set->element;
    if (xml_has_name(kind, "polygons")) {
        add_face(reader, first, NULL, count);
    } else if (xml_has_name(kind, "tristrips") || xml_has_name(kind, "trifans")) {
        bool is_fan = xml_has_name(kind, "trifans");
        for (uint32_t i = 0; i + 2 < count; i++) {
            uint32_t swap = !is_fan && i % 2;
            add_face(reader, first, (uint32_t[]){is_fan ? 0 : i, i + 1 + swap, i + 2 - swap}, 3);
        }
    } else {
        uint32_t size = xml_has_name(kind, "triangles") ? 3 : 2,
                 step = xml_has_name(kind, "linestrips") ? 1 : size;
        for (uint32_t i = 0; i + size <= count; i += step)
            add_face(reader, first + i, NULL, size);
    }
}

static void add_polylist_faces(MeshReader *reader, const PrimitiveSet *set) {
    size_t count, first = 0, tuple_count = set->tuples.count / set->stride;
    const double *sizes =
        parse_numbers(reader->scratch, element_get_text(xml_find_child(set->element, "vcount")), ' ', &count);
    for (size_t i = 0; i < count && first + to_index(sizes[i]) <= tuple_count; first += to_index(sizes[i++]))
        add_face(reader, first, NULL, to_index(sizes[i]));
}

static void read_primitive_set(MeshReader *reader, const XmlElement *element) {
    PrimitiveSet set = {.element = element,
                        .stride = collada_get_index_stride(element),
                        .point_offset = collada_get_offset(collada_find_input(element, "VERTEX")),
                        .first_corner = reader->corner_tuples.count};
    ColladaSlot slot = {.material_symbol = element_get_attribute(element, "material")};
    XML_EACH_CHILD (input, element, "input")
        add_input(reader, &set, &slot, input, collada_get_offset(input));
    XML_EACH_CHILD (input, xml_find_child(element->parent, "vertices"), "input")
        add_input(reader, &set, &slot, input, set.point_offset);

    size_t first_face = reader->face_slots.count;
    bool is_polylist = xml_has_name(element, "polylist");
    for (const XmlElement *child = element->first_child; child; child = child->next) {
        uint32_t first = set.tuples.count / set.stride;
        uint32_t count = xml_has_name(child, "p") ? read_tuples(reader, &set, child) : 0;
        if (xml_has_name(child, "ph"))
            add_polygon_with_holes(reader, &set, child);
        else if (!is_polylist)
            add_faces(reader, &set, first, count);
    }
    if (is_polylist)
        add_polylist_faces(reader, &set);
    // SketchUp writes a wrong count for lines.
    size_t face_count = reader->face_slots.count - first_face;
    double stated_count = xml_parse_number(element_get_attribute(element, "count"), 0);
    if ((double)face_count < stated_count && (is_polylist || xml_has_name(element, "triangles")))
        scene_add_warning(reader->document->scene, "missing-geometry",
                          "the COLLADA geometry \"%.80s\" declares %.0f faces, but holds %zu", reader->name,
                          stated_count, face_count);
    LIST_APPEND(reader->scratch, &reader->sets, set);
    LIST_APPEND(reader->document->scene->arena, &reader->result->slots, slot);
}

static size_t get_set_end(const MeshReader *reader, size_t set) {
    return set + 1 < reader->sets.count ? reader->sets.items[set + 1].first_corner
                                        : reader->corner_tuples.count;
}

static uint32_t get_corner_index(const MeshReader *reader, const PrimitiveSet *set, size_t corner,
                                 size_t offset) {
    return set->tuples.items[reader->corner_tuples.items[corner] * set->stride + offset];
}

// Returns `width` values for each corner, with `fallback` where one is missing; NULL if no set has
// `attribute`.
static float *gather_attribute(const MeshReader *reader, int attribute, size_t width, float fallback) {
    bool is_present = false;
    for (size_t s = 0; s < reader->sets.count; s++)
        is_present |= reader->sets.items[s].inputs[attribute].source != NULL;
    if (!is_present)
        return NULL;
    float *values = ARENA_ARRAY(reader->document->scene->arena, float, reader->corner_tuples.count *width);
    for (size_t s = 0; s < reader->sets.count; s++) {
        const PrimitiveSet *set = &reader->sets.items[s];
        const ColladaSource *source = set->inputs[attribute].source;
        for (size_t corner = set->first_corner, end = get_set_end(reader, s); corner < end; corner++) {
            size_t index = get_corner_index(reader, set, corner, set->inputs[attribute].offset);
            for (size_t i = 0; i < width; i++)
                values[corner * width + i] = source && index < source->count && i < source->stride
                                                 ? source->numbers[index * source->stride + i]
                                                 : fallback;
        }
    }
    return values;
}

static void finish_mesh(const MeshReader *reader) {
    Arena *arena = reader->document->scene->arena;
    SourceMesh *mesh = &reader->result->mesh;
    uint32_t *corner_points = ARENA_ARRAY(arena, uint32_t, reader->corner_tuples.count);
    for (size_t s = 0; s < reader->sets.count; s++) {
        const PrimitiveSet *set = &reader->sets.items[s];
        for (size_t corner = set->first_corner, end = get_set_end(reader, s); corner < end; corner++)
            corner_points[corner] = get_corner_index(reader, set, corner, set->point_offset);
    }
    mesh->corner_points = corner_points;
    mesh->face_count = reader->face_slots.count;
    mesh->face_starts = arena_copy(arena, reader->face_starts.items, mesh->face_count + 1, sizeof(uint32_t));
    mesh->face_slots = arena_copy(arena, reader->face_slots.items, mesh->face_count, sizeof(uint32_t));
    mesh->slot_count = reader->sets.count;
    mesh->normals = gather_attribute(reader, ATTRIBUTE_NORMAL, 3, 0);
    mesh->colors = gather_attribute(reader, ATTRIBUTE_COLOR, 3, 1);
    for (int set = 0; set < MAX_UV_SETS; set++)
        mesh->uvs[set] = gather_attribute(reader, ATTRIBUTE_FIRST_UV + set, 2, 0);
}

ColladaMesh *collada_get_mesh(ColladaDocument *document, XmlElement *geometry) {
    static const char *const kinds[] = {"triangles", "polylist", "polygons",  "tristrips",
                                        "trifans",   "lines",    "linestrips"};
    if (geometry->converted)
        return geometry->converted;
    const XmlElement *mesh = xml_find_child(geometry, "mesh");
    if (!mesh) {
        scene_add_warning(
            document->scene, "unsupported-geometry",
            "the COLLADA geometry \"%.80s\" is not a <mesh>, and is not drawn; convert it to polygons",
            collada_get_name(document, geometry));
        return NULL;
    }
    SCOPED_ARENA scratch = arena_create_infallible();
    ColladaMesh *result = geometry->converted = ARENA_ZEROED(document->scene->arena, ColladaMesh, 1);
    MeshReader reader = {.document = document,
                         .name = collada_get_name(document, geometry),
                         .result = result,
                         .scratch = scratch};
    result->mesh.points = collada_read_points(document, geometry, &result->mesh.point_count);
    LIST_APPEND(scratch, &reader.face_starts, 0);
    for (const XmlElement *element = mesh->first_child; element; element = element->next)
        for (size_t i = 0; i < COUNT_OF(kinds); i++)
            if (xml_has_name(element, kinds[i]))
                read_primitive_set(&reader, element);
    finish_mesh(&reader);
    return result;
}
