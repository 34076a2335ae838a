#include "api/import/obj/materials.h"

// A material whose textures are not decoded yet.
typedef struct PendingMaterial {
    MaterialKey key;
    Material *material;
    TextureMap metallic_map; // the roughness map is in the material's slot for both
    struct PendingMaterial *previous;
} PendingMaterial;

static const MapSlot MAP_SLOTS[MTL_MAP_COUNT] = {
    [MTL_MAP_COLOR] = MAP_COLOR,
    [MTL_MAP_OPACITY] = MAP_OPACITY,
    [MTL_MAP_EMISSIVE] = MAP_EMISSIVE,
    [MTL_MAP_NORMAL] = MAP_NORMAL,
    [MTL_MAP_BUMP] = MAP_BUMP,
    [MTL_MAP_ROUGHNESS] = MAP_METALLIC_ROUGHNESS,
    [MTL_MAP_METALLIC] = MAP_METALLIC_ROUGHNESS,
};

static bool has_tile_file(const Import *import, const MtlProperties *properties, Text path, UdimTile tile) {
    const char *name = udim_format_path(import->scratch, path, udim_find_token(path), tile);
    return name && files_find(import->files, properties->file->name, name);
}

// A name with "1001" is only a pattern if the upload has an adjacent tile.
static bool is_map_tiled(const Import *import, const MtlProperties *properties, Text path) {
    Text token = udim_find_token(path);
    return text_length(token) > 0 && (*token.at == '<' || has_tile_file(import, properties, path, 1) ||
                                      has_tile_file(import, properties, path, UDIM_COLUMN_COUNT));
}

bool material_is_tiled(const Import *import, const MtlProperties *properties) {
    for (MtlMapKind kind = 0; kind < MTL_MAP_COUNT; kind++)
        if (is_map_tiled(import, properties, properties->maps[kind].path))
            return true;
    return false;
}

// Returns the file name of a map for `key.tile`, and adjusts *map to sample that file. NULL on allocation
// failure.
static const char *resolve_tile(const Import *import, MaterialKey key, MtlMap *map) {
    Text token = udim_find_token(map->path);
    if (!is_map_tiled(import, key.properties, map->path) ||
        (*token.at != '<' && !has_tile_file(import, key.properties, map->path, key.tile)))
        return text_copy(import->scratch, map->path);
    int column = key.tile % UDIM_COLUMN_COUNT, row = key.tile / UDIM_COLUMN_COUNT;
    map->scale[0] = map->scale[1] = 1;
    map->offset[0] = -column, map->offset[1] = -row;
    map->is_clamped = true;
    return udim_format_path(import->scratch, map->path, token, key.tile);
}

static bool assign_map(MaterialSet *set, MaterialKey key, MtlMapKind kind, Material *material) {
    const Import *import = set->textures.import;
    MtlMap source = key.properties->maps[kind];
    if (text_length(source.path) == 0)
        return true;
    const char *name = resolve_tile(import, key, &source);
    if (!name)
        return problem_interrupted(import->problem);
    TextureMap *map = &material->maps[MAP_SLOTS[kind]];
    if (source.is_clamped)
        map->wrap_u = map->wrap_v = WRAP_CLAMP;
    // The file's v runs upwards, and the texture's downwards.
    map->transform[0][0] = source.scale[0], map->transform[0][2] = source.offset[0];
    map->transform[1][1] = source.scale[1], map->transform[1][2] = 1 - source.scale[1] - source.offset[1];
    if (kind == MTL_MAP_BUMP)
        material->bump_scale *= source.bump_multiplier;
    const NamedFile *file = texture_file_find(import, key.properties->file->name, name);
    return !file || texture_set_assign(&set->textures, material, MAP_SLOTS[kind], file->bytes, name);
}

static void apply_factors(const MtlProperties *properties, Material *material) {
    material->color = properties->has_color ? properties->color : material->color;
    material->emissive = properties->emissive;
    material->opacity = properties->opacity;
    material->alpha_mode =
        properties->uses_color_alpha ? ALPHA_BLEND : ALPHA_OPAQUE; // so that alpha is decoded
    material->specular = properties->specular;
    material->metallic = properties->metallic;
    material->roughness = isnan(properties->roughness) ? material->roughness : properties->roughness;
    material->shininess = isnan(properties->shininess) ? material->shininess : properties->shininess;
    material->clearcoat = properties->clearcoat;
    material->clearcoat_roughness = properties->clearcoat_roughness;
    material->sheen_color = rgb_grey(properties->sheen);
    material->sheen_roughness = properties->sheen > 0 ? material->roughness : 0;
}

static bool add_pending_material(MaterialSet *set, MaterialKey key, Material *material) {
    const Import *import = set->textures.import;
    apply_factors(key.properties, material);
    Material metallic_holder = *material;
    for (MtlMapKind kind = 0; kind < MTL_MAP_COUNT; kind++)
        if (!assign_map(set, key, kind, kind == MTL_MAP_METALLIC ? &metallic_holder : material))
            return false;
    PendingMaterial pending = {key, material, metallic_holder.maps[MAP_METALLIC_ROUGHNESS],
                               set->last_pending};
    set->last_pending = arena_copy(import->scratch, &pending, 1, sizeof pending);
    return import_continues(import);
}

const Material *material_set_get(MaterialSet *set, MaterialKey key) {
    const Import *import = set->textures.import;
    set->materials_by_key.arena = import->scratch;
    uint64_t words[] = {(uintptr_t)key.properties, key.mode, key.tile, key.has_vertex_colors};
    const void **entry = memo_slot(&set->materials_by_key, words, sizeof words);
    if (entry && *entry)
        return *entry;
    Material *material = material_painted(import, key.has_vertex_colors ? COLOR_WHITE : COLOR_NEUTRAL);
    if (!entry || !material) {
        problem_interrupted(import->problem);
        return NULL;
    }
    *entry = material;
    return !key.properties || add_pending_material(set, key, material) ? material : NULL;
}

// The mean of a normal map is a pale blue, and that of a height map is grey.
static bool is_normal_map(const Texture *texture) {
    const Mipmap *data = &texture->data;
    uint32_t mean = data->level_count ? *mipmap_row(data, data->level_count - 1, 0) : 0;
    return (mean >> 16 & 255) > MAX(mean & 255, mean >> 8 & 255) + 48;
}

// Blender and others write their normal maps as map_Bump.
static void resolve_bump_map(Material *material) {
    TextureMap *bump = &material->maps[MAP_BUMP], *normal = &material->maps[MAP_NORMAL];
    if (!bump->texture || !is_normal_map(bump->texture))
        return;
    if (!normal->texture) {
        *normal = *bump;
        material->normal_scale = material->bump_scale / material_default().bump_scale;
    }
    bump->texture = NULL;
}

static bool is_translucent(const Material *material, const MtlProperties *properties) {
    const Texture *color = material->maps[MAP_COLOR].texture;
    return material->opacity < 1 || material->maps[MAP_OPACITY].texture ||
           (properties->uses_color_alpha && color && color->translucent);
}

// The renderer reads roughness from green and metallic from blue of one texture.
typedef struct ChannelPacking {
    const Mipmap *sources[2]; // for green and blue; NULL for a constant 1
    const Mipmap *target;
} ChannelPacking;

static void pack_rows(void *context, Span rows) {
    const ChannelPacking *packing = context;
    size_t width = packing->target->levels->width, height = packing->target->levels->height;
    for (size_t y = rows.begin; y < rows.end; y++) {
        uint32_t *row = memset(mipmap_row(packing->target, 0, y), 0xFF, width * sizeof(uint32_t));
        for (size_t i = 0; i < COUNT_OF(packing->sources); i++) {
            const Mipmap *source = packing->sources[i];
            if (!source)
                continue;
            const uint32_t *source_row = mipmap_row(source, 0, y * (size_t)source->levels->height / height);
            uint64_t step = ((uint64_t)source->levels->width << 32) / width;
            for (size_t x = 0; x < width; x++)
                row[x] &= source_row[(x * step + step / 2) >> 32] | ~(0xFF00u << 8 * i);
        }
    }
}

// Either texture may be NULL. Returns NULL on cancellation or allocation failure.
static const Texture *get_packed_texture(MaterialSet *set, const Texture *roughness,
                                         const Texture *metallic) {
    const Import *import = set->textures.import;
    ChannelPacking packing = {{roughness ? &roughness->data : NULL, metallic ? &metallic->data : NULL}, NULL};
    set->packed_textures.arena = import->scratch;
    const void **entry = memo_slot(&set->packed_textures, packing.sources, sizeof packing.sources);
    if (!entry || *entry)
        return entry ? *entry : NULL;
    int width = 1, height = 1;
    for (size_t i = 0; i < COUNT_OF(packing.sources); i++)
        if (packing.sources[i]) {
            width = MAX(width, (int)packing.sources[i]->levels->width);
            height = MAX(height, (int)packing.sources[i]->levels->height);
        }
    Texture *texture = ARENA_ZEROED(import->work->arena, Texture, 1);
    packing.target = texture ? texture_begin(texture, width, height, import->work->arena) : NULL;
    if (packing.target && for_each_band(import->work, height, pack_rows, &packing) &&
        texture_finish(texture, TEXTURE_DATA, false, import->work))
        *entry = texture;
    return *entry;
}

static bool resolve_metallic_roughness(MaterialSet *set, const PendingMaterial *pending) {
    Material *material = pending->material;
    TextureMap *map = &material->maps[MAP_METALLIC_ROUGHNESS];
    const Texture *roughness = map->texture, *metallic = pending->metallic_map.texture;
    metallic = texture_is_decoded(metallic) ? metallic : NULL;
    material->roughness = roughness ? 1 : material->roughness;
    material->metallic = metallic ? 1 : material->metallic;
    if (roughness == metallic || material->metallic == 0)
        return true;
    *map = roughness ? *map : pending->metallic_map;
    map->texture = get_packed_texture(set, roughness, metallic);
    return map->texture || problem_interrupted(set->textures.import->problem);
}

// A map replaces its factor, as in the programs that write these files.
static bool finish_material(MaterialSet *set, const PendingMaterial *pending) {
    Material *material = pending->material;
    for (MapSlot slot = 0; slot < MAP_COUNT; slot++)
        if (!texture_is_decoded(material->maps[slot].texture))
            material->maps[slot].texture = NULL;
    if (material->maps[MAP_COLOR].texture || pending->key.has_vertex_colors)
        material->color = rgb_grey(1);
    if (text_length(pending->key.properties->maps[MTL_MAP_EMISSIVE].path) > 0)
        material->emissive = rgb_grey(material->maps[MAP_EMISSIVE].texture ? 1 : 0);
    resolve_bump_map(material);
    material->alpha_mode = is_translucent(material, pending->key.properties) ? ALPHA_BLEND : ALPHA_OPAQUE;
    return resolve_metallic_roughness(set, pending);
}

bool material_set_finish(MaterialSet *set) {
    if (!texture_set_decode(&set->textures))
        return false;
    // If every material is invisible, the exporter wrote the transparency as d.
    bool is_any_visible = false;
    for (const PendingMaterial *pending = set->last_pending; pending; pending = pending->previous)
        is_any_visible |= pending->material->opacity > 0;
    for (const PendingMaterial *pending = set->last_pending; pending; pending = pending->previous) {
        pending->material->opacity = is_any_visible ? pending->material->opacity : 1;
        if (!finish_material(set, pending))
            return false;
    }
    return import_continues(set->textures.import);
}
