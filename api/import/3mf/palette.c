#include "api/import/3mf/palette.h"

#include <inttypes.h>

// Larger groups are per-triangle colours rather than materials, and become vertex colours.
constexpr size_t MAX_MATERIAL_ENTRIES = 256;
constexpr size_t MAX_BAKES = 32; // of layered textures, and of upsampled ones

// For filaments 2 and up of a project that has no filament colours.
static const Color DEFAULT_FILAMENT_COLORS[] = {0xFF1A7AFF, 0xFFD9822B, 0xFF4DA63F, 0xFF3A3AD6,
                                                0xFFB8568E, 0xFF30C8F0, 0xFFB0B51F, 0xFF404040};

void palette_initialize(Palette *palette, const Import *import, const Project *project) {
    *palette = (Palette){.import = import,
                         .project = project,
                         .textures.import = import,
                         .slots.arena = import->scratch,
                         .materials.arena = import->scratch};
    color_table_fill(&palette->table);
}

// Returns `result`, or NULL with the import's problem set if any allocation has failed.
static void *check_allocations(const Palette *palette, const void *result) {
    return import_continues(palette->import) ? (void *)result : NULL;
}

static PaletteSlot *create_slot(const Palette *palette, const Material *material, const char *name) {
    PaletteSlot slot = {.slot = {.material = material, .ignores_colors = true, .material_name = name}};
    return material ? check_allocations(palette, arena_copy(palette->import->scratch, &slot, 1, sizeof slot))
                    : check_allocations(palette, NULL);
}

static Rgb decode_color(const Palette *palette, Color color) {
    float rgba[4];
    color_unpack(&palette->table, color, rgba);
    return (Rgb){rgba[0], rgba[1], rgba[2]};
}

const Material *palette_get_material(Palette *palette, Color color, bool has_gradients) {
    const void **material =
        memo_slot(&palette->materials, (uint32_t[]){color, has_gradients}, 2 * sizeof color);
    if (material && !*material) {
        Material *created = material_painted(palette->import, color);
        if (created)
            created->srgb_gradients = has_gradients;
        *material = created;
    }
    palette->has_colors = true;
    return check_allocations(palette, material ? *material : NULL);
}

static PaletteSlot *create_filament_slot(Palette *palette, uint32_t filament) {
    const Import *import = palette->import;
    if (filament == 0)
        return create_slot(palette, material_painted(import, COLOR_NEUTRAL), NULL);
    Color color = palette->project->filament_colors[filament - 1];
    if (!color && filament > 1)
        warnings_add(import->warnings, "missing-material",
                     "the 3MF does not have the colours of all its filaments; default colours are drawn");
    if (!color)
        color = filament == 1 ? COLOR_NEUTRAL
                              : DEFAULT_FILAMENT_COLORS[(filament - 2) % COUNT_OF(DEFAULT_FILAMENT_COLORS)];
    return create_slot(palette, palette_get_material(palette, color, false),
                       arena_printf(import->work->arena, "Filament %" PRIu32, filament));
}

static bool is_filament_defined(const Palette *palette, uint32_t filament) {
    size_t filament_count = palette->project->filament_count;
    return filament <= (filament_count ? filament_count : MAX_FILAMENTS);
}

PaletteSlot *palette_get_filament_slot(Palette *palette, uint32_t filament) {
    filament = is_filament_defined(palette, filament) ? filament : 0;
    if (!palette->filaments[filament])
        palette->filaments[filament] = create_filament_slot(palette, filament);
    return palette->filaments[filament];
}

bool palette_apply_filament(Palette *palette, uint32_t filament, ModelPart *part) {
    // Like the slicers, this uses the first filament in place of an undefined one.
    filament = filament > 0 && is_filament_defined(palette, filament) ? filament : 1;
    if (!palette->filaments[0] || part->material != palette->filaments[0]->slot.material ||
        (filament == 1 && palette->project->filament_count == 0))
        return true;
    const PaletteSlot *slot = palette_get_filament_slot(palette, filament);
    if (slot)
        part->material = slot->slot.material, part->material_name = slot->slot.material_name;
    return slot;
}

bool palette_has_entry_slots(const Resource *group) {
    return (group->names.count > 0 || group->display_id != NO_INDEX) && group->kind != RESOURCE_UVS &&
           group->entries.count <= MAX_MATERIAL_ENTRIES;
}

void palette_warn_display_omitted(const Palette *palette) {
    warnings_add(
        palette->import->warnings, "unsupported-extension",
        "the 3MF has display properties that are undefined or not read; only their colours are drawn");
}

// The painter sets the thickness, which depends on the mesh.
static void make_translucent(Material *material, const DisplayProperties *display, const Document *document) {
    const double *per_meter = display->attenuation;
    double max_per_meter = MAX(per_meter[0], MAX(per_meter[1], per_meter[2]));
    material->color = rgb_grey(1), material->transmission = 1, material->ior = display->ior;
    if (max_per_meter < 1e-6)
        return;
    material->attenuation_distance =
        1 / (max_per_meter * (document->meters_per_unit > 0 ? document->meters_per_unit : 1e-3));
    material->attenuation_color =
        (Rgb){exp(-per_meter[0] / max_per_meter), exp(-per_meter[1] / max_per_meter),
              exp(-per_meter[2] / max_per_meter)};
}

static const Material *create_entry_material(Palette *palette, const Resource *group, uint32_t entry,
                                             Color color) {
    const Resource *displays = document_find_resource(group->document, group->display_id);
    if (!displays || displays->kind != RESOURCE_DISPLAY || entry >= displays->entries.count) {
        if (group->display_id != NO_INDEX)
            palette_warn_display_omitted(palette);
        return palette_get_material(palette, color, false);
    }
    const DisplayProperties *display = LIST_AT(DisplayProperties, displays->entries, entry);
    Material *material = material_painted(palette->import, color);
    if (!material)
        return NULL;
    palette->has_colors = true;
    material->roughness = display->roughness, material->metallic = display->metallic;
    if (display->kind == DISPLAY_SPECULAR)
        material->specular_glossiness = true,
        material->specular_color = decode_color(palette, display->specular_color);
    if (display->kind == DISPLAY_TRANSLUCENT)
        make_translucent(material, display, group->document);
    return material;
}

PaletteSlot *palette_get_entry_slot(Palette *palette, const Resource *group, uint32_t entry, Color color) {
    const void **slot =
        memo_slot(&palette->slots, (uintptr_t[]){(uintptr_t)group, entry}, 2 * sizeof(uintptr_t));
    if (!slot)
        return check_allocations(palette, NULL);
    if (!*slot) {
        const char *name = entry < group->names.count ? *LIST_AT(const char *, group->names, entry) : NULL;
        name = name ? text_copy(palette->import->work->arena, text_of_string(name)) : NULL;
        *slot = create_slot(palette, create_entry_material(palette, group, entry, color), name);
    }
    return (PaletteSlot *)*slot;
}

static bool needs_upsampling(const Palette *palette, const Resource *texture, const NamedFile *file) {
    int width, height;
    return !texture->is_nearest_filtered && palette->upsampled_count < MAX_BAKES &&
           image_measure(file->bytes, palette->import->limits, &width, &height, &(Problem){}) &&
           MAX(width, height) <= MAX_UPSAMPLED_SIDE;
}

static PaletteSlot *create_textured_slot(Palette *palette, const LayerStack *stack) {
    const Import *import = palette->import;
    const Resource *top = NULL;
    for (size_t i = stack->count; !top; i--)
        top = stack->layers[i - 1].texture;
    if (stack->count > 1 && palette->layered_count == MAX_BAKES) {
        bake_warn_simplified(import);
        return palette_get_textured_slot(palette, &(LayerStack){1, {{.texture = top}}});
    }
    Material *material = material_painted(import, COLOR_WHITE);
    PaletteSlot *slot = create_slot(palette, material, NULL);
    if (!slot)
        return NULL;
    palette->has_colors = true;
    TextureMap *map = &material->maps[MAP_COLOR];
    map->wrap_u = bake_get_wrap(top->tile_styles[0]), map->wrap_v = bake_get_wrap(top->tile_styles[1]);
    map->nearest_magnification = top->is_nearest_filtered;
    if (stack->count == 1) {
        const NamedFile *file = bake_find_image(import, top);
        if (!file || !needs_upsampling(palette, top, file))
            return !file ||
                           texture_set_assign(&palette->textures, material, MAP_COLOR, file->bytes, top->path)
                       ? slot
                       : NULL;
    }
    ++*(stack->count == 1 ? &palette->upsampled_count : &palette->layered_count);
    slot->bake =
        arena_copy(import->scratch, &(TextureBake){*stack, {0, 0}, {1, 1}, map}, 1, sizeof(TextureBake));
    bool is_listed = list_append(&palette->bakes, &slot->bake, 1, sizeof(TextureBake *), import->scratch);
    return check_allocations(palette, is_listed ? slot : NULL);
}

PaletteSlot *palette_get_textured_slot(Palette *palette, const LayerStack *stack) {
    const void **slot =
        memo_slot(&palette->slots, stack, offsetof(LayerStack, layers) + stack->count * sizeof(Layer));
    if (!slot)
        return check_allocations(palette, NULL);
    if (!*slot)
        *slot = create_textured_slot(palette, stack);
    return (PaletteSlot *)*slot;
}

bool palette_build_textures(Palette *palette) {
    for (size_t i = 0; i < palette->bakes.count; i++)
        if (!bake_texture(palette->import, *LIST_AT(TextureBake *, palette->bakes, i)))
            return false;
    return texture_set_decode(&palette->textures);
}
