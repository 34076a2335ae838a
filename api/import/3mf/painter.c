// Each triangle gets a material slot. Painting takes precedence over properties, and those over the filament
// of the part. Colours that need no material of their own share one slot, as vertex colours.
#include "api/import/3mf/painter.h"

#include "api/import/3mf/segmentation.h"

constexpr size_t TRIANGLES_PER_CHECK = 4096;
constexpr float MAX_BAKED_COORDINATE = 1e6f;

// Triangles are indexed from the first of the volume.
typedef struct Painter {
    const Import *import;
    Palette *palette;
    const Resource *resource;
    MeshVolume *volume;
    size_t triangle_count;
    const Resource *last_group; // caches the lookup by id

    List slots;             // MaterialSlot
    uint32_t *slot_indices; // by triangle

    PaletteSlot vertex_color_slot;
    Color *colors; // by corner; allocated for the first triangle in `vertex_color_slot`
    Color first_color;
    bool has_several_colors, has_gradients;

    float *uvs; // by corner; these two are allocated for the first textured triangle
    uint32_t *uv_indices;
} Painter;

// `slot` is NULL after a failure.
static bool use_slot(Painter *painter, PaletteSlot *slot, uint32_t *index) {
    if (!slot)
        return false;
    if (slot->volume != painter->volume) {
        slot->volume = painter->volume, slot->index_in_volume = painter->slots.count;
        if (!list_append(&painter->slots, &slot->slot, 1, sizeof slot->slot, painter->import->scratch))
            return problem_interrupted(painter->import->problem);
    }
    *index = slot->index_in_volume;
    return true;
}

// Returns one word for each corner with all bits set, which is both COLOR_WHITE and NO_INDEX.
static uint32_t *allocate_corner_words(const Painter *painter) {
    uint32_t *words = ARENA_ARRAY(painter->import->scratch, uint32_t, 3 * painter->triangle_count);
    return words ? memset(words, 0xFF, 3 * painter->triangle_count * sizeof *words) : NULL;
}

static bool set_vertex_colors(Painter *painter, size_t triangle, const Color colors[3]) {
    if (!painter->colors) {
        painter->first_color = colors[0];
        if (!(painter->colors = allocate_corner_words(painter)))
            return problem_interrupted(painter->import->problem);
    }
    memcpy(painter->colors + 3 * triangle, colors, 3 * sizeof *colors);
    painter->has_gradients |= colors[0] != colors[1] || colors[0] != colors[2];
    painter->has_several_colors |= painter->has_gradients || colors[0] != painter->first_color;
    return use_slot(painter, &painter->vertex_color_slot, &painter->slot_indices[triangle]);
}

// One texture is drawn, so this keeps the texture layers that have the coordinates of layer `top`, and takes
// the colour layers from the first corner.
static void select_layers(const Painter *painter, const CornerLayers corners[3], size_t top,
                          LayerStack *stack) {
    bool is_simplified = false;
    stack->count = 0;
    for (size_t i = 0; i < corners[0].stack.count; i++) {
        const Layer *layer = &corners[0].stack.layers[i];
        bool is_exact = true;
        for (int c = 0; c < 3 && i != top; c++)
            is_exact &= layer->texture ? corners[c].uvs[i][0] == corners[c].uvs[top][0] &&
                                             corners[c].uvs[i][1] == corners[c].uvs[top][1]
                                       : corners[c].stack.layers[i].color == layer->color;
        is_simplified |= !is_exact;
        if (is_exact || !layer->texture)
            stack->layers[stack->count++] = *layer;
    }
    if (is_simplified)
        bake_warn_simplified(painter->import);
}

static void extend_bake_range(TextureBake *bake, const float uv[2]) {
    for (int axis = 0; axis < 2; axis++) {
        float coordinate = axis == 0 ? uv[0] : 1 - uv[1];
        if (fabsf(coordinate) < MAX_BAKED_COORDINATE) {
            bake->uv_min[axis] = MIN(bake->uv_min[axis], coordinate);
            bake->uv_max[axis] = MAX(bake->uv_max[axis], coordinate);
        }
    }
}

static bool set_texture(Painter *painter, size_t triangle, const CornerLayers corners[3], size_t top) {
    if (!painter->uvs) {
        painter->uvs = ARENA_ARRAY(painter->import->scratch, float, 6 * painter->triangle_count);
        painter->uv_indices = allocate_corner_words(painter);
        if (!painter->uvs || !painter->uv_indices)
            return problem_interrupted(painter->import->problem);
    }
    LayerStack stack;
    select_layers(painter, corners, top, &stack);
    PaletteSlot *slot = palette_get_textured_slot(painter->palette, &stack);
    for (size_t c = 0, corner = 3 * triangle; slot && c < 3; c++, corner++) {
        memcpy(painter->uvs + 2 * corner, corners[c].uvs[top], 2 * sizeof(float));
        painter->uv_indices[corner] = corner;
        if (slot->bake)
            extend_bake_range(slot->bake, corners[c].uvs[top]);
    }
    return use_slot(painter, slot, &painter->slot_indices[triangle]);
}

static const Resource *find_group(Painter *painter, uint32_t id) {
    if (painter->last_group && painter->last_group->id == id)
        return painter->last_group;
    const Resource *group = painter->last_group = document_find_resource(painter->resource->document, id);
    if (group && group->display_id != NO_INDEX && !palette_has_entry_slots(group))
        palette_warn_display_omitted(painter->palette);
    return group;
}

static Color blend_corner(const Painter *painter, const LayerStack *stack) {
    Color colors[MAX_LAYERS] = {};
    for (size_t i = 0; i < stack->count; i++)
        colors[i] = stack->layers[i].color;
    return layers_blend(stack, colors, &painter->palette->table);
}

static bool set_uncolored(Painter *painter, size_t triangle) {
    return use_slot(painter, palette_get_filament_slot(painter->palette, 0),
                    &painter->slot_indices[triangle]);
}

static bool apply_triangle_properties(Painter *painter, size_t triangle, const Properties *properties) {
    if (properties->group == NO_INDEX)
        return set_uncolored(painter, triangle);
    const Resource *group = find_group(painter, properties->group);
    CornerLayers corners[3];
    bool is_uniform = true;
    for (int c = 0; c < 3; c++) {
        uint32_t entry = properties->entries[properties->entries[c] == NO_INDEX ? 0 : c];
        is_uniform &= entry == properties->entries[0];
        if (!layers_resolve(group, entry, &corners[c])) {
            warnings_add(painter->import->warnings, "missing-material",
                         "%.100s in the 3MF lacks colours that its triangles name; they are drawn plain",
                         document_get_name(painter->resource->document));
            return set_uncolored(painter, triangle);
        }
    }
    for (size_t layer = corners[0].stack.count; layer-- > 0;)
        if (corners[0].stack.layers[layer].texture)
            return set_texture(painter, triangle, corners, layer);
    Color colors[3];
    for (int c = 0; c < 3; c++)
        colors[c] = c > 0 && is_uniform ? colors[0] : blend_corner(painter, &corners[c].stack);
    if (!is_uniform || !palette_has_entry_slots(group))
        return set_vertex_colors(painter, triangle, colors);
    return use_slot(painter,
                    palette_get_entry_slot(painter->palette, group, properties->entries[0], colors[0]),
                    &painter->slot_indices[triangle]);
}

// Returns the range of `list` that concerns the volume. Its items begin with an ascending triangle index.
static Span find_volume_items(const Painter *painter, const List *list, size_t item_size) {
    size_t bounds[2] = {painter->volume->triangles.begin, painter->volume->triangles.end};
    for (int i = 0; i < 2; i++) {
        size_t low = 0;
        for (size_t high = list->count; low < high;) {
            size_t middle = (low + high) / 2;
            if (*(const uint32_t *)((const char *)list->items + middle * item_size) < bounds[i])
                low = middle + 1;
            else
                high = middle;
        }
        bounds[i] = low;
    }
    return (Span){bounds[0], bounds[1]};
}

// `overrides` is the volume's range of the object's triangle_properties.
static bool apply_properties(Painter *painter, Span overrides) {
    const Object *object = &painter->resource->object;
    const TriangleProperties *own = object->triangle_properties.items;
    Properties previous = {};
    for (size_t triangle = 0; triangle < painter->triangle_count; triangle++) {
        Properties properties = object->properties;
        if (overrides.begin < overrides.end &&
            own[overrides.begin].triangle == painter->volume->triangles.begin + triangle)
            properties = own[overrides.begin++].properties;
        if (properties.group == NO_INDEX)
            properties.group = object->properties.group;
        if (triangle > 0 && !painter->uvs && memcmp(&properties, &previous, sizeof previous) == 0) {
            painter->slot_indices[triangle] = painter->slot_indices[triangle - 1];
            if (painter->colors)
                memcpy(painter->colors + 3 * triangle, painter->colors + 3 * triangle - 3, 3 * sizeof(Color));
        } else if (!apply_triangle_properties(painter, triangle, &properties)) {
            return false;
        }
        previous = properties;
        if (triangle % TRIANGLES_PER_CHECK == 0 && !import_continues(painter->import))
            return false;
    }
    return true;
}

// Where all vertex colours are equal, the material has that colour and the mesh needs none.
static bool finish_vertex_color_slot(Painter *painter) {
    if (!painter->colors)
        return true;
    MaterialSlot *slot = LIST_AT(MaterialSlot, painter->slots, painter->vertex_color_slot.index_in_volume);
    slot->material = palette_get_material(painter->palette,
                                          painter->has_several_colors ? COLOR_WHITE : painter->first_color,
                                          painter->has_gradients);
    painter->colors = painter->has_several_colors ? painter->colors : NULL;
    return slot->material;
}

// Leaves `*index` unchanged where the filament is unpainted or undefined.
static bool apply_painted_filament(Painter *painter, uint32_t filament, uint32_t *index) {
    if (filament == 0 || filament == NO_INDEX)
        return true;
    PaletteSlot *slot = palette_get_filament_slot(painter->palette, filament);
    return slot && (slot == painter->palette->filaments[0] || use_slot(painter, slot, index));
}

// Applies the paints that cover whole triangles, and sets `*has_splits` if there are others.
static bool apply_whole_paints(Painter *painter, const TrianglePaint *paints, size_t count,
                               bool *has_splits) {
    for (size_t i = 0; i < count; i++) {
        uint32_t filament = segmentation_get_filament(&paints[i]);
        *has_splits |= filament == NO_INDEX;
        if (!apply_painted_filament(
                painter, filament,
                &painter->slot_indices[paints[i].triangle - painter->volume->triangles.begin]))
            return false;
    }
    return true;
}

static bool add_surface(const Painter *painter, Surface surface) {
    surface.slots = painter->slots.items, surface.slot_count = painter->slots.count;
    surface.slot_indices = painter->slots.count > 1 ? painter->slot_indices : NULL;
    return parts_add_surface(painter->import, &painter->volume->parts, &surface);
}

// The mesh is first built whole, so that the subdivision interpolates its normals and does not change its
// shading.
static bool add_subdivided_surface(Painter *painter, Surface surface, SegmentationInput input) {
    Import scratch_import = *painter->import;
    TaskContext scratch = context_with_arena(painter->import->work, painter->import->scratch);
    scratch_import.work = &scratch;
    PartList whole = {};
    surface.slots = &(MaterialSlot){.material = LIST_AT(MaterialSlot, painter->slots, 0)->material};
    surface.slot_count = 1;
    if (!parts_add_surface(&scratch_import, &whole, &surface))
        return false;
    // Non-finite triangles were dropped, with a warning, and the paints no longer match the others.
    if (whole.count != 1 || whole.items->mesh->primitive_count != surface.face_count)
        return add_surface(painter, surface);
    RawMesh raw = {.origin = affine_column(&whole.items->to_model, 3)};
    const PaintedTriangle *triangles;
    input.mesh = whole.items->mesh;
    if (!segmentation_subdivide(painter->import, &input, &raw.mesh, &triangles))
        return false;
    if (!(raw.slot_indices = ARENA_ARRAY(painter->import->scratch, uint32_t, raw.mesh.primitive_count)))
        return problem_interrupted(painter->import->problem);
    for (size_t i = 0; i < raw.mesh.primitive_count; i++) {
        raw.slot_indices[i] = painter->slot_indices[triangles[i].source];
        if (!apply_painted_filament(painter, triangles[i].filament, &raw.slot_indices[i]))
            return false;
    }
    raw.slots = painter->slots.items, raw.slot_count = painter->slots.count;
    return parts_add_mesh(painter->import, &painter->volume->parts, &raw);
}

// The rasterizer attenuates light over one thickness per material. The shortest side of the bounds estimates
// it.
static bool set_translucent_thickness(const Import *import, const PartList *parts) {
    for (size_t i = 0; i < parts->count; i++) {
        ModelPart *part = &parts->items[i];
        if (part->material->transmission == 0)
            continue;
        Material material = *part->material;
        Vec3 size = box_size(part->mesh->bounds);
        material.thickness = MIN(size.x, MIN(size.y, size.z));
        if (!(part->material = arena_copy(import->work->arena, &material, 1, sizeof material)))
            return problem_interrupted(import->problem);
    }
    return true;
}

bool painter_build_volume(Palette *palette, const Resource *object, MeshVolume *volume) {
    const Object *mesh = &object->object;
    Painter painter = {.import = palette->import,
                       .palette = palette,
                       .resource = object,
                       .volume = volume,
                       .triangle_count = volume->triangles.end - volume->triangles.begin};
    if (painter.triangle_count == 0)
        return true;
    Span overrides = find_volume_items(&painter, &mesh->triangle_properties, sizeof(TriangleProperties));
    Span paints = find_volume_items(&painter, &mesh->triangle_paints, sizeof(TrianglePaint));
    Surface surface = {.points = mesh->points.items,
                       .point_count = mesh->points.count,
                       .face_count = painter.triangle_count,
                       .corners = LIST_AT(uint32_t, mesh->corners, 3 * volume->triangles.begin)};
    const Resource *group = find_group(&painter, mesh->properties.group);
    bool is_textured = group && (group->kind == RESOURCE_UVS || group->kind == RESOURCE_LAYERS);
    if (overrides.begin == overrides.end && paints.begin == paints.end && !is_textured)
        painter.triangle_count = 1; // all triangles have the slot of the first
    painter.slot_indices = ARENA_ARRAY(painter.import->scratch, uint32_t, painter.triangle_count);
    if (!painter.slot_indices)
        return problem_interrupted(painter.import->problem);
    SegmentationInput input = {
        .object = object,
        .paints = paints.end ? LIST_AT(TrianglePaint, mesh->triangle_paints, paints.begin) : NULL,
        .first_triangle = volume->triangles.begin,
        .paint_count = paints.end - paints.begin};
    bool has_splits = false;
    if (!apply_properties(&painter, overrides) || !finish_vertex_color_slot(&painter) ||
        !apply_whole_paints(&painter, input.paints, input.paint_count, &has_splits))
        return false;
    surface.corner_colors = painter.colors;
    surface.uvs = (Channel){painter.uvs, painter.uv_indices};
    return (has_splits ? add_subdivided_surface(&painter, surface, input) : add_surface(&painter, surface)) &&
           set_translucent_thickness(painter.import, &volume->parts);
}
