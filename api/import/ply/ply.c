// Assembles the model from the rows of a PLY.
#include "api/import/ply/ply.h"

#include "api/import/image/images.h"
#include "api/import/ply/colors.h"
#include "api/import/ply/rows.h"
#include "api/import/ply/strips.h"

enum { SNIFFED_BYTES = 256 };

typedef struct PlyAssembly {
    const Import *import;
    const PlyHeader *header;
    PlyData data;
    PartList parts;
    bool has_color; // some part has colours or a texture
} PlyAssembly;

bool ply_recognize(Bytes file) {
    Text text = text_of(bytes_without_bom((Bytes){file.data, MIN(file.size, SNIFFED_BYTES)})), line;
    return text_line(&text, &line) && text_is(text_trim(line), "ply");
}

static bool are_colors_equal(const Color *colors, size_t count) {
    return count < 2 || memcmp(colors, colors + 1, (count - 1) * sizeof *colors) == 0;
}

// Vertex colours take precedence over `corner_colors`, unless they are one default that the others vary from.
static void choose_colors(const PlyData *data, Color *corner_colors, size_t corner_count, Surface *surface) {
    surface->point_colors = ply_filter_colors(data->colors[KIND_VERTEX], data->point_count);
    if (corner_colors &&
        (!surface->point_colors || (are_colors_equal(surface->point_colors, data->point_count) &&
                                    !are_colors_equal(corner_colors, corner_count))))
        surface->corner_colors = ply_filter_colors(corner_colors, corner_count);
    if (surface->corner_colors)
        surface->point_colors = NULL;
}

// Gives the slot of each texture that can be decoded its own material.
static bool add_textures(PlyAssembly *assembly, MaterialSlot *slots) {
    const Import *import = assembly->import;
    const PlyHeader *header = assembly->header;
    Material **materials = ARENA_ZEROED(import->scratch, Material *, header->texture_count);
    TextureSet set = {.import = import};
    for (size_t i = 0; materials && i < header->texture_count; i++) {
        const char *name = text_copy(import->scratch, header->textures[i]);
        const NamedFile *file = name ? texture_file_find(import, import->file->name, name) : NULL;
        materials[i] = file ? material_painted(import, COLOR_WHITE) : NULL;
        if (materials[i] && !texture_set_assign(&set, materials[i], MAP_COLOR, file->bytes, name))
            return false;
    }
    if (!import_continues(import) || !texture_set_decode(&set))
        return false;
    for (size_t i = 0; materials && i < header->texture_count; i++)
        if (materials[i] && texture_is_decoded(materials[i]->maps[MAP_COLOR].texture)) {
            slots[i] = (MaterialSlot){.material = materials[i], .ignores_colors = true};
            assembly->has_color = true;
        }
    return true;
}

// There is a slot for each texture of the header, and a last one for faces without.
static bool add_surface(PlyAssembly *assembly, Surface surface) {
    const Import *import = assembly->import;
    bool has_colors = surface.point_colors || surface.corner_colors;
    const Material *untextured = material_painted(import, has_colors ? COLOR_WHITE : COLOR_NEUTRAL);
    size_t slot_count = assembly->header->texture_count + 1;
    MaterialSlot *slots = ARENA_ARRAY(import->scratch, MaterialSlot, slot_count);
    if (!untextured || !slots)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < slot_count; i++)
        slots[i] = (MaterialSlot){.material = untextured};
    assembly->has_color |= has_colors;
    surface.points = assembly->data.points, surface.point_count = assembly->data.point_count;
    surface.slots = slots, surface.slot_count = slot_count;
    return (!surface.uvs.values || add_textures(assembly, slots)) &&
           parts_add_surface(import, &assembly->parts, &surface);
}

static bool add_faces(PlyAssembly *assembly) {
    const PlyData *data = &assembly->data;
    Surface surface = {.mode = MESH_TRIANGLES,
                       .face_count = data->face_count,
                       .starts = data->face_starts,
                       .corners = data->corners,
                       .uvs = {data->corner_uvs ? data->corner_uvs : data->uvs, data->corner_uv_indices},
                       .normals.values = data->normals,
                       .slot_indices = data->face_textures};
    choose_colors(data, data->colors[KIND_FACE], data->corner_count, &surface);
    return (!data->has_strips || strips_unroll(assembly->import, &surface)) && add_surface(assembly, surface);
}

// Beside faces, most edges repeat them or mark their creases. This keeps those with a vertex that no face
// has.
static bool keep_loose_edges(const Import *import, PlyData *data) {
    bool *is_on_face = ARENA_ZEROED(import->scratch, bool, data->point_count);
    if (!is_on_face)
        return problem_interrupted(import->problem);
    for (size_t i = 0; i < data->corner_count; i++)
        if (data->corners[i] != STRIP_BREAK)
            is_on_face[data->corners[i]] = true;
    Color *colors = data->colors[KIND_EDGE];
    size_t kept_count = 0;
    for (size_t i = 0; i < data->edge_count; i++) {
        uint32_t start = data->edge_corners[2 * i], end = data->edge_corners[2 * i + 1];
        if (start == NO_INDEX || end == NO_INDEX || (is_on_face[start] && is_on_face[end]))
            continue;
        data->edge_corners[2 * kept_count] = start, data->edge_corners[2 * kept_count + 1] = end;
        if (colors)
            colors[2 * kept_count] = colors[2 * kept_count + 1] = colors[2 * i];
        kept_count++;
    }
    data->edge_count = kept_count;
    return primitives_allowed(import, kept_count);
}

static bool add_edges(PlyAssembly *assembly) {
    PlyData *data = &assembly->data;
    if (data->face_count > 0 && !keep_loose_edges(assembly->import, data))
        return false;
    Surface surface = {.mode = MESH_LINES, .face_count = data->edge_count, .corners = data->edge_corners};
    if (data->face_count == 0)
        surface.uvs.values = data->uvs, surface.normals.values = data->normals;
    choose_colors(data, data->colors[KIND_EDGE], 2 * data->edge_count, &surface);
    return data->edge_count == 0 || add_surface(assembly, surface);
}

static bool add_points(PlyAssembly *assembly) {
    const PlyData *data = &assembly->data;
    Surface surface = {.mode = MESH_POINTS,
                       .face_count = data->point_count,
                       .uvs.values = data->uvs,
                       .normals.values = data->normals};
    choose_colors(data, NULL, 0, &surface);
    return add_surface(assembly, surface);
}

bool ply_read(const Import *import, Model *model) {
    PlyAssembly assembly = {.import = import, .header = ply_parse_header(import)};
    if (!assembly.header || !ply_read_rows(import, assembly.header, &assembly.data))
        return false;
    bool has_faces = assembly.data.face_count > 0, has_edges = assembly.data.edge_count > 0;
    if ((has_faces && !add_faces(&assembly)) || (has_edges && !add_edges(&assembly)) ||
        (!has_faces && !has_edges && !add_points(&assembly)))
        return false;
    *model = (Model){.format = "ply",
                     .neutral = !assembly.has_color,
                     .parts = assembly.parts.items,
                     .part_count = assembly.parts.count};
    return true;
}
