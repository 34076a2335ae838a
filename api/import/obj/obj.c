// Assembles the model: one mesh for each primitive mode, divided into a part for each combination of node,
// material and UDIM tile.
#include "api/import/obj/obj.h"

#include "api/import/common/named_parts.h"
#include "api/import/obj/completeness.h"
#include "api/import/obj/hierarchy.h"
#include "api/import/obj/materials.h"
#include "api/import/obj/polypaint.h"

enum { SNIFFED_BYTES = 1 << 20, MAX_UNKNOWN_LINES = 8 };

// The faces of one part.
typedef struct SlotKey {
    const ObjMaterial *material;
    uint32_t node;
    UdimTile tile;
    bool has_vertex_colors;
} SlotKey;

// The mesh of one primitive mode, and its slots.
typedef struct SlottedMesh {
    RawMesh raw;
    uint32_t *face_slots; // NULL if all faces have slot 0
    SlotKey *keys;        // by slot
    MaterialSlot *slots;
    size_t slot_count, key_capacity;
    Memo slot_indices;
} SlottedMesh;

typedef struct ModelBuilder {
    const Import *import;
    ObjData obj;
    FaceRunList runs;
    ModelNodeList nodes;
    const uint32_t *run_nodes; // NULL without nodes
    MaterialSet materials;
    SlottedMesh meshes[MESH_MODE_COUNT];
    bool has_defined_material;
} ModelBuilder;

// `keywords` ends with NULL.
static bool is_one_of(Text word, const char *const *keywords) {
    while (*keywords && !text_is(word, *keywords))
        keywords++;
    return *keywords;
}

bool obj_recognize(Bytes file) {
    static const char *const VERTEX_KEYWORDS[] = {"v", "vn", "vt", NULL};
    static const char *const OTHER_KEYWORDS[] = {"o",  "g",      "s",   "mtllib", "usemtl",
                                                 "vp", "cstype", "deg", NULL};
    Text text = text_of(bytes_without_bom((Bytes){file.data, MIN(file.size, SNIFFED_BYTES)})), line;
    for (int unknown_count = 0; unknown_count < MAX_UNKNOWN_LINES && text_line(&text, &line);) {
        Text word = text_word(&line);
        double numbers[2];
        if (is_one_of(word, VERTEX_KEYWORDS) && text_numbers(&line, numbers, 2) == 2)
            return true;
        if (memchr(word.at, 0, text_length((Text){word.at, line.end})))
            return false;
        unknown_count += *word.at != '#' && !is_one_of(word, OTHER_KEYWORDS);
    }
    return false;
}

// Maya and SketchUp name the unit in a header comment.
static LengthUnit find_unit(Bytes file) {
    static const char *const NAMES[UNIT_COUNT] = {
        [UNIT_MILLIMETER] = "millimeters",
        [UNIT_CENTIMETER] = "centimeters",
        [UNIT_METER] = "meters",
        [UNIT_KILOMETER] = "kilometers",
        [UNIT_INCH] = "inches",
        [UNIT_FOOT] = "feet",
        [UNIT_YARD] = "yards",
        [UNIT_MILE] = "miles",
    };
    Text rest;
    if (!text_find_header_comment(file, "This file uses", &rest) &&
        !text_find_header_comment(file, "File units =", &rest))
        return UNIT_UNKNOWN;
    Text name = text_word(&rest);
    for (LengthUnit unit = 0; unit < UNIT_COUNT; unit++)
        if (NAMES[unit] && text_is(name, NAMES[unit]))
            return unit;
    return UNIT_UNKNOWN;
}

// Sets *slot to the index of `key` in `mesh`, and adds the key if it is new.
static bool find_slot(const Import *import, SlottedMesh *mesh, SlotKey key, uint32_t *slot) {
    uint64_t words[] = {(uintptr_t)key.material, key.node, key.tile, key.has_vertex_colors};
    mesh->slot_indices.arena = import->scratch;
    const void **entry = memo_slot(&mesh->slot_indices, words, sizeof words);
    if (entry && !*entry) {
        mesh->keys =
            arena_grow(import->scratch, mesh->keys, &mesh->key_capacity, mesh->slot_count + 1, sizeof key);
        if (!mesh->keys)
            return problem_interrupted(import->problem);
        *entry = arena_copy(import->scratch, &(uint32_t){mesh->slot_count}, 1, sizeof(uint32_t));
        mesh->keys[mesh->slot_count++] = key;
    }
    if (!entry || !*entry)
        return problem_interrupted(import->problem);
    *slot = *(const uint32_t *)*entry;
    return import_continues(import);
}

// A file may have vertex colours for only some of its objects.
static bool has_colored_corner(const ObjData *obj, MeshMode mode, Span faces) {
    Span corners = obj_get_corner_span(obj, mode, faces);
    for (size_t i = corners.begin; obj->has_colors && i < corners.end; i++)
        if (obj->colors[obj->corners[mode].points[i]] != OBJ_NO_COLOR)
            return true;
    return false;
}

static bool assign_face_slots(ModelBuilder *builder, MeshMode mode) {
    static const ObjMaterial MERGED_MATERIAL = {};
    const Import *import = builder->import;
    SlottedMesh *mesh = &builder->meshes[mode];
    for (size_t i = 0; i < builder->runs.count; i++) {
        const FaceRun *run = &builder->runs.items[i];
        Span faces = run->faces[mode];
        if (faces.begin == faces.end)
            continue;
        SlotKey key = {.material = run->material,
                       .node = builder->run_nodes ? builder->run_nodes[i] : 0,
                       .has_vertex_colors = has_colored_corner(&builder->obj, mode, faces)};
        // An undefined material is only a name.
        if (!builder->run_nodes && !key.material->properties &&
            mesh->slot_count + 1 >= get_max_named_part_count(import) && key.material->name) {
            warn_parts_merged(import, "undefined materials of the OBJ");
            key.material = &MERGED_MATERIAL;
        }
        uint32_t slot = 0;
        if (!find_slot(import, mesh, key, &slot))
            return false;
        if (!mesh->face_slots && (slot > 0 || key.material->is_tiled) &&
            !(mesh->face_slots = ARENA_ZEROED(import->scratch, uint32_t, builder->obj.counts.faces[mode])))
            return problem_interrupted(import->problem);
        for (size_t face = faces.begin; slot > 0 && face < faces.end; face++)
            mesh->face_slots[face] = slot;
    }
    return true;
}

// Moves the triangles of materials with UDIM textures to a slot for each tile.
static bool assign_tile_slots(const Import *import, SlottedMesh *mesh) {
    bool *is_slot_tiled = ARENA_ARRAY(import->scratch, bool, mesh->slot_count), is_any_tiled = false;
    for (size_t i = 0; is_slot_tiled && i < mesh->slot_count; i++)
        is_any_tiled |= is_slot_tiled[i] = mesh->keys[i].material->is_tiled;
    if (!is_any_tiled || !mesh->raw.mesh.uvs[0])
        return import_continues(import);
    UdimTile *tiles;
    if (!udim_assign_tiles(import, &mesh->raw, is_slot_tiled, &tiles))
        return false;
    uint32_t *slots = mesh->raw.slot_indices, base_slot = NO_INDEX, tile_slot = 0;
    for (size_t i = 0; i < mesh->raw.mesh.primitive_count; i++) {
        if (slots[i] != base_slot || tiles[i] != mesh->keys[tile_slot].tile) {
            SlotKey key = mesh->keys[base_slot = slots[i]];
            key.tile = tiles[i];
            if (!find_slot(import, mesh, key, &tile_slot))
                return false;
        }
        slots[i] = tile_slot;
    }
    return true;
}

static Surface get_base_surface(const ObjData *obj, MeshMode mode) {
    return (Surface){.mode = mode,
                     .points = obj->points,
                     .point_count = obj->counts.points,
                     .point_colors = obj->has_colors ? obj->colors : NULL};
}

static bool build_mesh(ModelBuilder *builder, MeshMode mode) {
    const Import *import = builder->import;
    const ObjData *obj = &builder->obj;
    const ObjCorners *corners = &obj->corners[mode];
    SlottedMesh *mesh = &builder->meshes[mode];
    Surface surface = get_base_surface(obj, mode);
    surface.face_count = obj->counts.faces[mode];
    surface.corners = corners->points;
    surface.uvs = (Channel){obj->uvs, corners->uvs};
    surface.slot_indices = mesh->face_slots;
    if (surface.face_count == 0)
        return true;
    if (mode == MESH_TRIANGLES || (obj->normals && corners->normals[0] != NO_INDEX))
        surface.normals = (Channel){obj->normals, corners->normals};
    if (mode != MESH_TRIANGLES)
        return surface_build_mesh(import, &surface, &mesh->raw);
    surface.starts = obj->polygon_starts;
    return obj_list_smoothing_groups(import, obj, builder->runs, &surface.smoothing_groups) &&
           surface_build_mesh(import, &surface, &mesh->raw) && assign_tile_slots(import, mesh);
}

// For a file of vertices alone.
static bool build_point_cloud(ModelBuilder *builder) {
    static const ObjMaterial CLOUD_MATERIAL = {};
    const ObjData *obj = &builder->obj;
    SlottedMesh *mesh = &builder->meshes[MESH_POINTS];
    Surface surface = get_base_surface(obj, MESH_POINTS);
    surface.face_count = obj->counts.points;
    surface.normals.values = obj->counts.normals == obj->counts.points ? obj->normals : NULL;
    SlotKey key = {.material = &CLOUD_MATERIAL, .has_vertex_colors = obj->has_colors};
    uint32_t slot;
    return surface.face_count == 0 || (find_slot(builder->import, mesh, key, &slot) &&
                                       surface_build_mesh(builder->import, &surface, &mesh->raw));
}

static bool build_meshes(ModelBuilder *builder) {
    ObjData *obj = &builder->obj;
    obj->has_colors = obj->has_colors && has_significant_colors(obj->colors, obj->counts.points);
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
        if (!assign_face_slots(builder, mode))
            return false;
    for (size_t i = 0; obj->has_colors && i < obj->counts.points; i++)
        obj->colors[i] |= COLOR_ALPHA;
    if (builder->runs.count == 0)
        return build_point_cloud(builder);
    return build_mesh(builder, MESH_TRIANGLES) && build_mesh(builder, MESH_LINES) &&
           build_mesh(builder, MESH_POINTS);
}

// Creates materials only for the slots in use, since the first UDIM tile need not exist.
static bool create_slots(ModelBuilder *builder, SlottedMesh *mesh) {
    const Import *import = builder->import;
    const RawMesh *raw = &mesh->raw;
    mesh->slots = ARENA_ZEROED(import->scratch, MaterialSlot, mesh->slot_count);
    if (!mesh->slots)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < (raw->slot_indices ? raw->mesh.primitive_count : MIN(mesh->slot_count, 1)); i++) {
        size_t slot = raw->slot_indices ? raw->slot_indices[i] : 0;
        if (mesh->slots[slot].material)
            continue;
        SlotKey key = mesh->keys[slot];
        const MtlProperties *properties = key.material->properties;
        const Material *material = material_set_get(
            &builder->materials, (MaterialKey){properties, raw->mesh.mode, key.tile, key.has_vertex_colors});
        if (!material)
            return false;
        mesh->slots[slot] = (MaterialSlot){.material = material,
                                           .name = builder->run_nodes ? builder->nodes.items[key.node].name
                                                                      : key.material->name,
                                           .material_name = key.material->name,
                                           .node = key.node};
        builder->has_defined_material |= properties != NULL;
    }
    return true;
}

static bool add_parts(const Import *import, SlottedMesh *mesh, PartList *parts) {
    for (size_t i = 0; i < mesh->slot_count; i++) {
        MaterialSlot *slot = &mesh->slots[i];
        slot->ignores_colors =
            !mesh->keys[i].has_vertex_colors || (slot->material && slot->material->maps[MAP_COLOR].texture);
    }
    mesh->raw.slots = mesh->slots, mesh->raw.slot_count = mesh->slot_count;
    return mesh->slot_count == 0 || parts_add_mesh(import, parts, &mesh->raw);
}

// A stable counting sort, because the parts of a node must be consecutive.
static bool sort_parts_by_node(const Import *import, PartList *parts, size_t node_count) {
    if (node_count < 2 || parts->count == 0)
        return true;
    size_t *next_indices = ARENA_ZEROED(import->scratch, size_t, node_count + 1);
    const ModelPart *unsorted = arena_copy(import->scratch, parts->items, parts->count, sizeof(ModelPart));
    if (!next_indices || !unsorted)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < parts->count; i++)
        next_indices[unsorted[i].node + 1]++;
    for (size_t node = 0; node < node_count; node++)
        next_indices[node + 1] += next_indices[node];
    for (size_t i = 0; i < parts->count; i++)
        parts->items[next_indices[unsorted[i].node]++] = unsorted[i];
    return true;
}

static bool build_parts(ModelBuilder *builder, PartList *parts) {
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
        if (!create_slots(builder, &builder->meshes[mode]))
            return false;
    if (!material_set_finish(&builder->materials))
        return false;
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
        if (!add_parts(builder->import, &builder->meshes[mode], parts))
            return false;
    return sort_parts_by_node(builder->import, parts, builder->nodes.count);
}

bool obj_read(const Import *import, Model *model) {
    ModelBuilder builder = {.import = import, .materials.textures.import = import};
    if (!obj_parse_statements(import, &builder.obj) || !obj_check_completeness(import, &builder.obj))
        return false;
    obj_apply_polypaint(&builder.obj);
    PartList parts = {};
    if (!obj_list_runs(import, &builder.obj, &builder.runs) ||
        !obj_build_hierarchy(import, builder.runs, &builder.nodes, &builder.run_nodes) ||
        !build_meshes(&builder) || !build_parts(&builder, &parts))
        return false;
    *model = (Model){.format = "obj",
                     .unit = find_unit(import->file->bytes),
                     .neutral = !builder.has_defined_material && !builder.obj.has_colors,
                     .parts = parts.items,
                     .part_count = parts.count,
                     .nodes = builder.nodes.items,
                     .node_count = builder.nodes.count};
    return true;
}
