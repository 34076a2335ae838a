#include "api/import/gltf/materials.h"

#include "api/import/common/data_uri.h"
#include "api/import/common/paint.h"
#include "api/import/gltf/buffers.h"

// Bounds the factors that glTF leaves open above, so that their products stay finite.
constexpr double LARGE = 1e9;

enum { GL_NEAREST = 9728, GL_LINEAR = 9729, GL_CLAMP_TO_EDGE = 33071, GL_MIRRORED_REPEAT = 33648 };

// Every Material in this file is the start of one of these.
typedef struct GltfMaterial {
    RigMaterial material;
    UvSets uv_sets;
    Rgb untextured_color; // of a converted material
    uint32_t named_maps;  // a bit for each MapSlot that names a texture, even one whose image is missing
} GltfMaterial;

typedef struct ImageFile {
    const char *name;
    Bytes bytes; // its data is NULL if the upload lacks it
} ImageFile;

typedef struct TextureSource {
    const ImageFile *image;    // may be NULL
    const TextureMap *sampler; // its filter and wrap modes; may be NULL
} TextureSource;

static void *read_image(Item item) {
    const Import *import = item.document->import;
    ImageFile *image = GLTF_SCRATCH(item, ImageFile, 1);
    if (!image)
        return NULL;
    const char *uri = gltf_string(item, "uri", NULL);
    bool embedded = !uri || data_uri_recognize(uri);
    image->name = embedded ? arena_printf(import->scratch, "image %zu", item.index) : uri;
    if (item.document->is_converted)
        image->name = gltf_string(item, "name", image->name);
    if (!uri)
        gltf_embedded_file(item, &image->bytes);
    else if (!gltf_load_uri(item.document, uri, &image->bytes) && image->name)
        warnings_add(import->warnings, "missing-texture", "%.160s %s; its material is drawn plain",
                     image->name, embedded ? "is not valid base64" : "is missing");
    return image;
}

static Wrap read_wrap(Item sampler, const char *key) {
    size_t code = gltf_size(sampler, key, 0);
    return code == GL_CLAMP_TO_EDGE ? WRAP_CLAMP : code == GL_MIRRORED_REPEAT ? WRAP_MIRROR : WRAP_REPEAT;
}

static void *read_sampler(Item item) {
    TextureMap *map = GLTF_SCRATCH(item, TextureMap, 1);
    if (!map)
        return NULL;
    size_t minification = gltf_size(item, "minFilter", 0);
    map->nearest_magnification = gltf_size(item, "magFilter", 0) == GL_NEAREST;
    if (minification == GL_NEAREST && map->nearest_magnification)
        map->filter = FILTER_NEAREST;
    else if (minification == GL_NEAREST || minification == GL_LINEAR)
        map->filter = FILTER_BILINEAR;
    map->wrap_u = read_wrap(item, "wrapS");
    map->wrap_v = read_wrap(item, "wrapT");
    return map;
}

static void *read_texture(Item item) {
    TextureSource *texture = GLTF_SCRATCH(item, TextureSource, 1);
    if (!texture)
        return NULL;
    // Each extension names an alternative image. The first that the upload holds is used.
    const Item holders[] = {gltf_extension(item, "EXT_texture_webp"), item,
                            gltf_extension(item, "MSFT_texture_dds")};
    for (size_t i = 0; i < COUNT_OF(holders) && !(texture->image && texture->image->bytes.data); i++)
        texture->image = gltf_resolve(holders[i], "source", GLTF_IMAGES, read_image);
    texture->sampler = gltf_resolve(item, "sampler", GLTF_SAMPLERS, read_sampler);
    return texture;
}

// A factor a little out of range is an exporter's rounding, not damage.
static float factor(Item item, const char *key, double fallback, double low, double high) {
    double value = gltf_number(item, key, fallback);
    return CLAMP(value, low, high);
}

static float fraction(Item item, const char *key, double fallback) {
    return factor(item, key, fallback, 0, 1);
}

static Rgb clamped_rgb(const double *c, double high) {
    return (Rgb){CLAMP(c[0], 0, high), CLAMP(c[1], 0, high), CLAMP(c[2], 0, high)};
}

static Rgb color(Item item, const char *key, double fallback, double high) {
    double c[3] = {fallback, fallback, fallback};
    gltf_numbers(item, key, c, 3);
    return clamped_rgb(c, high);
}

static void read_transform(Item transform, TextureMap *map) {
    double offset[2] = {0, 0}, scale[2] = {1, 1}, angle = gltf_number(transform, "rotation", 0);
    gltf_numbers(transform, "offset", offset, 2);
    gltf_numbers(transform, "scale", scale, 2);
    const float rows[2][3] = {{cos(angle) * scale[0], sin(angle) * scale[1], offset[0]},
                              {-sin(angle) * scale[0], cos(angle) * scale[1], offset[1]}};
    memcpy(map->transform, rows, sizeof rows);
}

// TEXCOORD_0 prefers the first place, which is also that of the uv pass, and every other set the last.
// Returns the set's place, or -1.
static int place_uv_set(UvSets *sets, size_t set) {
    for (int place = 0; place < MESH_UV_SETS; place++)
        if (sets->used[place] && sets->number[place] == set)
            return place;
    for (int i = 0; i < MESH_UV_SETS; i++) {
        int place = set == 0 ? i : MESH_UV_SETS - 1 - i;
        if (!sets->used[place]) {
            sets->used[place] = true, sets->number[place] = set;
            return place;
        }
    }
    return -1;
}

// Gives back the texture's info, which may hold a scale or a strength.
static Item read_map(Item owner, const char *key, Material *material, MapSlot slot) {
    Item info = gltf_object(owner, key), transform = gltf_extension(info, "KHR_texture_transform");
    const TextureSource *texture = gltf_resolve(info, "index", GLTF_TEXTURES, read_texture);
    ((GltfMaterial *)material)->named_maps |= texture ? 1u << slot : 0;
    if (!texture || !texture->image || !texture->image->bytes.data)
        return info;
    int place = place_uv_set(&((GltfMaterial *)material)->uv_sets,
                             gltf_size(transform, "texCoord", gltf_size(info, "texCoord", 0)));
    if (place < 0) {
        warnings_add(owner.document->import->warnings, "unsupported-uv-set",
                     "%.160s is left out, as a material may use only two UV sets", texture->image->name);
        return info;
    }
    TextureMap *map = &material->maps[slot];
    if (texture->sampler)
        *map = *texture->sampler;
    map->uv_set = place;
    read_transform(transform, map);
    texture_set_assign(&owner.document->textures, material, slot, texture->image->bytes,
                       texture->image->name);
    return info;
}

static void read_color(Item item, const char *factor_key, const char *texture_key, Material *material) {
    double rgba[4] = {1, 1, 1, 1};
    gltf_numbers(item, factor_key, rgba, 4);
    material->color = clamped_rgb(rgba, 1);
    material->opacity = CLAMP(rgba[3], 0, 1);
    read_map(item, texture_key, material, MAP_COLOR);
}

static void read_specular_glossiness(Item item, Material *material) {
    material->specular_glossiness = true;
    material->specular_color = color(item, "specularFactor", 1, 1);
    material->roughness = 1 - fraction(item, "glossinessFactor", 1);
    read_color(item, "diffuseFactor", "diffuseTexture", material);
    read_map(item, "specularGlossinessTexture", material, MAP_SPECULAR_COLOR);
}

static void read_metallic_roughness(Item item, Material *material) {
    material->metallic = fraction(item, "metallicFactor", 1);
    material->roughness = fraction(item, "roughnessFactor", 1);
    read_map(item, "metallicRoughnessTexture", material, MAP_METALLIC_ROUGHNESS);
}

static void read_specular(Item owner, Material *material) {
    // An index of 0 stands for an infinite one.
    double ior = factor(gltf_extension(owner, "KHR_materials_ior"), "ior", material->ior, 0, 1000);
    material->ior = ior == 0 ? 1000 : MAX(ior, 1);
    Item item = gltf_extension(owner, "KHR_materials_specular");
    material->specular = fraction(item, "specularFactor", 1);
    material->specular_color = color(item, "specularColorFactor", 1, LARGE);
    read_map(item, "specularTexture", material, MAP_SPECULAR);
    read_map(item, "specularColorTexture", material, MAP_SPECULAR_COLOR);
}

static void read_surface(Item item, Material *material) {
    material->normal_scale =
        factor(read_map(item, "normalTexture", material, MAP_NORMAL), "scale", 1, -LARGE, LARGE);
    material->occlusion_strength =
        fraction(read_map(item, "occlusionTexture", material, MAP_OCCLUSION), "strength", 1);
    Item strength = gltf_extension(item, "KHR_materials_emissive_strength");
    material->emissive =
        rgb_scale(color(item, "emissiveFactor", 0, LARGE), factor(strength, "emissiveStrength", 1, 0, LARGE));
    if (rgb_peak(material->emissive) > 0)
        read_map(item, "emissiveTexture", material, MAP_EMISSIVE);
}

// Each of these lobes is off while its factor is 0, and then its images are not decoded.

static void read_clearcoat(Item item, Material *material) {
    material->clearcoat = fraction(item, "clearcoatFactor", 0);
    if (material->clearcoat == 0)
        return;
    material->clearcoat_roughness = fraction(item, "clearcoatRoughnessFactor", 0);
    read_map(item, "clearcoatTexture", material, MAP_CLEARCOAT);
    read_map(item, "clearcoatRoughnessTexture", material, MAP_CLEARCOAT_ROUGHNESS);
    Item normal = read_map(item, "clearcoatNormalTexture", material, MAP_CLEARCOAT_NORMAL);
    material->clearcoat_normal_scale = factor(normal, "scale", 1, -LARGE, LARGE);
}

static void read_sheen(Item item, Material *material) {
    material->sheen_color = color(item, "sheenColorFactor", 0, 1);
    if (rgb_peak(material->sheen_color) == 0)
        return;
    material->sheen_roughness = fraction(item, "sheenRoughnessFactor", 0);
    read_map(item, "sheenColorTexture", material, MAP_SHEEN_COLOR);
    read_map(item, "sheenRoughnessTexture", material, MAP_SHEEN_ROUGHNESS);
}

static void read_transmission(Item item, Item volume, Material *material) {
    material->transmission = fraction(item, "transmissionFactor", 0);
    if (material->transmission == 0)
        return;
    read_map(item, "transmissionTexture", material, MAP_TRANSMISSION);
    material->thickness = factor(volume, "thicknessFactor", 0, 0, LARGE);
    material->attenuation_color = color(volume, "attenuationColor", 1, 1);
    float distance = gltf_number(volume, "attenuationDistance", 0);
    material->attenuation_distance = distance > 0 ? distance : INFINITY;
    if (material->thickness > 0)
        read_map(volume, "thicknessTexture", material, MAP_THICKNESS);
}

static void read_iridescence(Item item, Material *material) {
    material->iridescence = fraction(item, "iridescenceFactor", 0);
    if (material->iridescence == 0)
        return;
    material->iridescence_ior = factor(item, "iridescenceIor", material->iridescence_ior, 1, 1000);
    material->iridescence_thickness_min =
        factor(item, "iridescenceThicknessMinimum", material->iridescence_thickness_min, 0, LARGE);
    material->iridescence_thickness_max =
        factor(item, "iridescenceThicknessMaximum", material->iridescence_thickness_max, 0, LARGE);
    read_map(item, "iridescenceTexture", material, MAP_IRIDESCENCE);
    read_map(item, "iridescenceThicknessTexture", material, MAP_IRIDESCENCE_THICKNESS);
}

static void read_anisotropy(Item item, Material *material) {
    material->anisotropy = fraction(item, "anisotropyStrength", 0);
    if (material->anisotropy == 0)
        return;
    material->anisotropy_rotation = gltf_number(item, "anisotropyRotation", 0);
    read_map(item, "anisotropyTexture", material, MAP_ANISOTROPY);
}

static void read_coverage(Item item, Material *material) {
    static const char *const modes[] = {
        [ALPHA_OPAQUE] = "OPAQUE", [ALPHA_MASK] = "MASK", [ALPHA_BLEND] = "BLEND", NULL};
    int mode = gltf_choice(item, "alphaMode", modes, ALPHA_OPAQUE);
    if (mode < 0)
        gltf_fail(item, "\"alphaMode\" must be OPAQUE, MASK or BLEND");
    else
        material->alpha_mode = (AlphaMode)mode;
    material->alpha_cutoff = factor(item, "alphaCutoff", material->alpha_cutoff, 0, LARGE);
    material->double_sided = gltf_flag(item, "doubleSided");
}

static void read_converter_extras(Item item, Material *material) {
    Item extras = gltf_object(item, "extras");
    double neutral[3];
    for (int i = 0; i < 3; i++)
        neutral[i] = srgb_decode((COLOR_NEUTRAL >> 8 * i & 0xFF) / 255.0);
    gltf_numbers(extras, "untexturedColor", neutral, 3);
    ((GltfMaterial *)material)->untextured_color = clamped_rgb(neutral, 1);
    read_map(extras, "opacityTexture", material, MAP_OPACITY);
    read_map(extras, "bumpTexture", material, MAP_BUMP);
}

static void *read_material(Item item) {
    Material *material = (Material *)GLTF_KEPT(item, GltfMaterial, 1);
    if (!material)
        return NULL;
    *(RigMaterial *)material = (RigMaterial){material_default(), gltf_name(item)};
    read_coverage(item, material);
    Item pbr = gltf_object(item, "pbrMetallicRoughness");
    Item glossy = gltf_extension(item, "KHR_materials_pbrSpecularGlossiness");
    bool unlit = gltf_extension(item, "KHR_materials_unlit").json != NULL;
    if (glossy.json && !unlit) {
        read_specular_glossiness(glossy, material);
        read_surface(item, material);
        return material;
    }
    read_color(pbr, "baseColorFactor", "baseColorTexture", material);
    if (item.document->is_converted)
        read_converter_extras(item, material);
    if (unlit) {
        material->shading = SHADING_UNLIT;
        return material;
    }
    read_metallic_roughness(pbr, material);
    read_surface(item, material);
    read_specular(item, material);
    read_clearcoat(gltf_extension(item, "KHR_materials_clearcoat"), material);
    read_sheen(gltf_extension(item, "KHR_materials_sheen"), material);
    read_transmission(gltf_extension(item, "KHR_materials_transmission"),
                      gltf_extension(item, "KHR_materials_volume"), material);
    read_iridescence(gltf_extension(item, "KHR_materials_iridescence"), material);
    read_anisotropy(gltf_extension(item, "KHR_materials_anisotropy"), material);
    return material;
}

// glTF's default is a white metal. Unlit, that is invisible on a white page, and the converted formats have
// no default, so both get the neutral material of the other readers.
static const GltfMaterial *create_default_material(Document *document, bool is_unlit) {
    GltfMaterial *result = read_material((Item){.document = document});
    if (!result || (!is_unlit && !document->is_converted))
        return result;
    const Material *painted = material_painted(document->import, COLOR_NEUTRAL);
    if (painted)
        result->material.material = *painted;
    return result;
}

static const GltfMaterial *find_material(Item item, bool is_unlit) {
    Document *document = item.document;
    if (gltf_has(item, "material"))
        return gltf_resolve(item, "material", GLTF_MATERIALS, read_material);
    if (!document->default_materials[is_unlit])
        document->default_materials[is_unlit] = create_default_material(document, is_unlit);
    return document->default_materials[is_unlit];
}

static bool is_map_lost(const GltfMaterial *entry, MapSlot slot) {
    return (entry->named_maps >> slot & 1) &&
           !texture_is_decoded(entry->material.material.maps[slot].texture);
}

// A factor beside a map is usually 1, and the map confines it to a part of the surface. Without the map the
// whole surface would glow, or be metal or glass.
void gltf_finish_materials(Document *document) {
    const Table *table = &document->tables[GLTF_MATERIALS];
    for (size_t i = 0; i < table->count; i++) {
        GltfMaterial *entry = table->read[i];
        if (!entry)
            continue;
        Material *material = &entry->material.material;
        if (is_map_lost(entry, MAP_EMISSIVE))
            material->emissive = rgb_grey(0);
        if (is_map_lost(entry, MAP_METALLIC_ROUGHNESS))
            material->metallic = 0;
        if (is_map_lost(entry, MAP_TRANSMISSION))
            material->transmission = 0;
        if (document->is_converted && !texture_is_decoded(material->maps[MAP_COLOR].texture))
            material->color = entry->untextured_color;
    }
}

const RigMaterial *gltf_material(Item item, bool is_unlit, UvSets *sets) {
    const GltfMaterial *found = find_material(item, is_unlit);
    if (!found)
        return NULL;
    for (int place = 0; place < MESH_UV_SETS; place++) {
        size_t number = found->uv_sets.number[place];
        if (found->uv_sets.used[place] && !sets->used[place])
            sets->used[place] = true, sets->number[place] = number;
        else if (found->uv_sets.used[place] && sets->number[place] != number)
            warnings_add(item.document->import->warnings, "unsupported-uv-set",
                         "glTF mesh %zu: a variant is drawn with TEXCOORD_%zu in place of TEXCOORD_%zu",
                         item.index, sets->number[place], number);
    }
    return &found->material;
}
