// Assembles the model from the facets of an STL. Their normals are never read, because too many exporters
// write zero, wrong or "nan" ones.
#include "api/import/stl/stl.h"

#include "api/import/common/locality.h"
#include "api/import/common/named_parts.h"
#include "api/import/common/parts.h"
#include "api/import/stl/facets.h"

typedef struct StlVertexSource {
    StlFacets facets; // first, since describe_corners receives a pointer to the whole struct
    ColorTable color_table;
} StlVertexSource;

bool stl_recognize(Bytes file) { return stl_is_binary(file) || stl_is_ascii(file); }

static void store_vertices(const void *context, const VertexKey *keys, Span vertices, const Mesh *mesh) {
    const StlVertexSource *source = context;
    Vec3 shift = source->facets.are_keys_relative ? (Vec3){} : source->facets.origin;
    for (size_t i = vertices.begin; i < vertices.end; i++, keys++) {
        float position[3];
        memcpy(position, keys, sizeof position);
        vec3_store(mesh->positions + 3 * i, vec3_sub(vec3_load(position), shift));
        if (mesh->colors)
            color_unpack(&source->color_table, keys->words[3], mesh->colors + 4 * i);
    }
}

// Gives `raw` a slot for each solid, or a single one.
static bool assign_slots(const Import *import, const StlFacets *facets, RawMesh *raw) {
    size_t solid_count = facets->solid_count;
    if (solid_count > get_max_named_part_count(import)) {
        warn_parts_merged(import, "solids of the STL");
        solid_count = 0;
    }
    raw->slot_count = MAX(solid_count, 1);
    MaterialSlot *slots = ARENA_ARRAY(import->scratch, MaterialSlot, raw->slot_count);
    const Material *material =
        material_painted(import, facets->has_facet_colors ? COLOR_WHITE : facets->color);
    raw->slots = slots;
    raw->slot_indices = solid_count > 1 ? ARENA_ARRAY(import->scratch, uint32_t, facets->count) : NULL;
    if (!slots || !import_continues(import))
        return problem_interrupted(import->problem);
    slots[0] = (MaterialSlot){.material = material};
    for (size_t i = 0; i < solid_count; i++) {
        const StlSolid *solid = &facets->solids[i];
        slots[i] = (MaterialSlot){
            .material = material,
            .name = text_length(solid->name) > 0 ? text_copy(import->work->arena, solid->name) : NULL};
        size_t end = i + 1 < solid_count ? solid[1].first_facet : facets->count;
        for (size_t facet = solid->first_facet; raw->slot_indices && facet < end; facet++)
            raw->slot_indices[facet] = i;
    }
    return import_continues(import);
}

bool stl_read(const Import *import, Model *model) {
    StlVertexSource source;
    StlFacets *facets = &source.facets;
    if (!(stl_is_binary(import->file->bytes) ? stl_parse_binary : stl_parse_ascii)(import, facets))
        return false;
    if (facets->has_facet_colors)
        color_table_fill(&source.color_table);
    else if (!has_significant_colors(&facets->color, 1))
        facets->color = COLOR_NEUTRAL;
    facets->origin = choose_origin(3 * facets->count, facets->get_point, facets);

    RawMesh raw = {.mesh.primitive_count = facets->count, .origin = facets->origin};
    if (!assign_slots(import, facets, &raw) ||
        (!raw.slot_indices &&
         !order_by_place(import, &(Soup){facets->count, facets->get_point, facets}, &facets->order)))
        return false;
    raw.number_of = facets->order;
    VertexSource vertices = {facets->describe_corners, store_vertices, &source,
                             .colors = facets->has_facet_colors};
    PartList parts = {};
    if (!index_corners(import, &vertices, &raw.mesh) || !parts_add_mesh(import, &parts, &raw))
        return false;
    *model = (Model){.format = "stl",
                     .z_up = true,
                     .neutral = !facets->has_facet_colors && facets->color == COLOR_NEUTRAL,
                     .parts = parts.items,
                     .part_count = parts.count};
    return true;
}
