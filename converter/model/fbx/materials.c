#include "converter/model/fbx/materials.h"

#include <stdio.h>

enum { MAX_TEXTURE_DEPTH = 8 };

// The properties that textures connect to, without the prefix of a PBR shader. The first match of a role
// wins.
static const struct {
    const char *property;
    TextureRole role;
} TEXTURE_PROPERTIES[] = {
    {"base_color_map", ROLE_COLOR},
    {"baseColor", ROLE_COLOR},
    {"TEX_color_map", ROLE_COLOR},
    {"DiffuseColor", ROLE_COLOR},
    {"opacity_map", ROLE_OPACITY},
    {"cutout_map", ROLE_OPACITY},
    {"opacity", ROLE_OPACITY},
    {"TransparentColor", ROLE_OPACITY},
    {"TransparencyFactor", ROLE_OPACITY},
    {"emit_color_map", ROLE_EMISSIVE},
    {"emissionColor", ROLE_EMISSIVE},
    {"TEX_emissive_map", ROLE_EMISSIVE},
    {"EmissiveColor", ROLE_EMISSIVE},
    {"norm_map", ROLE_NORMAL},
    {"normalCamera", ROLE_NORMAL},
    {"TEX_normal_map", ROLE_NORMAL},
    {"NormalMap", ROLE_NORMAL},
    {"bump_map", ROLE_BUMP},
    {"Bump", ROLE_BUMP},
    {"roughness_map", ROLE_ROUGHNESS},
    {"specularRoughness", ROLE_ROUGHNESS},
    {"TEX_roughness_map", ROLE_ROUGHNESS},
    {"metalness_map", ROLE_METALLIC},
    {"metalness", ROLE_METALLIC},
    {"TEX_metallic_map", ROLE_METALLIC},
    {"ao_map", ROLE_OCCLUSION},
    {"TEX_ao_map", ROLE_OCCLUSION},
};

// The properties of a PBR shader. Its colours are linear.
typedef struct PbrShader {
    const char *prefix, *color, *metallic, *roughness;
    const char *is_glossiness; // whether `roughness` is inverted; may be NULL
    const char *emissive, *emissive_factor;
    const char *transparency; // may be NULL
} PbrShader;

static const PbrShader PBR_SHADERS[] = {
    // Arnold's Standard Surface, Stingray PBS, and 3ds Max's Physical and PBR materials.
    {"Maya|", "baseColor", "metalness", "specularRoughness", NULL, "emissionColor", "emission",
     "transmission"},
    {"Maya|", "base_color", "metallic", "roughness", NULL, "emissive", "emissive_intensity", NULL},
    {"3dsMax|Parameters|", "base_color", "metalness", "roughness", "roughness_inv", "emit_color", "emission",
     "transparency"},
    {"3dsMax|main|", "basecolor", "metalness", "roughness", "useGlossiness", "emit_color", NULL, NULL},
};

// What remains visible of a PBR material that transmits all light.
constexpr double MIN_GLASS_OPACITY = 0.2;

static const char *get_image_path(FbxDocument *document, const FbxRecord *record) {
    static const char *const names[] = {"RelativeFilename", "FileName", "Filename"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Bytes path = fbx_get_string(fbx_find_child(record, names[i]), 0);
        if (path.size)
            return bytes_copy_string(document->scene->arena, path);
    }
    return NULL;
}

// An ASCII file splits the base64 text into strings, each of which may be padded.
static Bytes decode_content(const FbxRecord *content, Arena *arena) {
    static const char alphabet[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    uint8_t digits[256] = {}; // each character's value, plus 1
    for (int i = 0; i < 64; i++)
        digits[(uint8_t)alphabet[i]] = i + 1;
    size_t capacity = 0, size = 0;
    for (size_t v = 0; v < content->values.count; v++)
        capacity += fbx_get_string(content, v).size;
    uint8_t *data = ARENA_ARRAY(arena, uint8_t, capacity);
    uint32_t bits = 0, bit_count = 0;
    for (size_t v = 0; v < content->values.count; v++) {
        Bytes text = fbx_get_string(content, v);
        for (size_t i = 0; i < text.size; i++) {
            if (digits[text.data[i]])
                bits = bits << 6 | (digits[text.data[i]] - 1), bit_count += 6;
            else if (text.data[i] == '=')
                bit_count = 0;
            if (bit_count >= 8)
                data[size++] = bits >> (bit_count -= 8);
        }
    }
    return (Bytes){data, size};
}

void fbx_add_embedded_images(FbxDocument *document) {
    for (size_t i = 0; i < document->objects.count; i++) {
        FbxObject *video = document->objects.items[i];
        const FbxRecord *content =
            fbx_is_class(video, "Video", NULL) ? fbx_find_child(video->record, "Content") : NULL;
        if (!content)
            continue;
        Bytes bytes = document->is_binary ? fbx_get_string(content, 0)
                                          : decode_content(content, document->scene->arena);
        const char *path = get_image_path(document, video->record);
        // Blender gives packed images that were never saved the same path, so a connection takes precedence.
        SourceImage image = {path ? path : video->name, bytes};
        const SourceImage *shared = scene_add_image(document->scene, image.path, bytes);
        if (bytes.size)
            video->converted = bytes_equal(shared->content, bytes)
                                   ? (void *)shared
                                   : arena_copy(document->scene->arena, &image, 1, sizeof image);
    }
}

static const SourceImage *find_image(FbxDocument *document, const FbxObject *texture) {
    const FbxObject *video = fbx_find_object(texture, "Video", NULL);
    if (video && video->converted)
        return video->converted;
    const char *path = get_image_path(document, texture->record);
    path = path || !video ? path : get_image_path(document, video->record);
    return path ? scene_add_image(document->scene, path, (Bytes){}) : NULL;
}

// A layered texture, or a filter of 3ds Max, stands for its first input that has an image.
static SourceTexture read_texture(FbxDocument *document, const FbxObject *object, int depth) {
    SourceTexture texture = SOURCE_TEXTURE_DEFAULT;
    if (depth > MAX_TEXTURE_DEPTH ||
        (!fbx_is_class(object, "Texture", NULL) && !fbx_is_class(object, "LayeredTexture", NULL)))
        return texture;
    texture.image = find_image(document, object);
    if (!texture.image) {
        for (size_t i = 0; i < object->children.count && !texture.image; i++)
            texture = read_texture(document, object->children.items[i].object, depth + 1);
        return texture;
    }
    double translation[3], rotation[3], scaling[3];
    fbx_get_vector_property(object, "Translation", 0, translation);
    fbx_get_vector_property(object, "Rotation", 0, rotation);
    fbx_get_vector_property(object, "Scaling", 1, scaling);
    const FbxRecord *uv_offset = fbx_find_child(object->record, "ModelUVTranslation");
    const FbxRecord *uv_scale = fbx_find_child(object->record, "ModelUVScaling");
    for (size_t i = 0; i < 2; i++) {
        texture.offset[i] = translation[i] != 0 ? translation[i] : fbx_get_number(uv_offset, i, 0);
        double scale = scaling[i] != 1 ? scaling[i] : fbx_get_number(uv_scale, i, 1);
        texture.scale[i] = scale != 0 ? scale : 1;
        texture.wrap[i] =
            fbx_get_property(object, i ? "WrapModeV" : "WrapModeU", 0) == 1 ? WRAP_CLAMP : WRAP_REPEAT;
    }
    texture.rotation = radians(rotation[2]);
    texture.uv_name = bytes_copy_string(
        document->scene->arena, fbx_get_string(fbx_find_property(object, "UVSet"), FBX_PROPERTY_VALUE));
    return texture;
}

// Stingray PBS keeps textures connected that its "use_" flags turn off.
static bool is_texture_disabled(const FbxObject *object, Bytes property, Arena *arena) {
    const char *prefix = "Maya|TEX_";
    if (!bytes_start_with(property, prefix))
        return false;
    const char *map = bytes_copy_string(arena, bytes_from(property, strlen(prefix)));
    return fbx_get_property(object, arena_printf(arena, "Maya|use_%s", map), 1) == 0;
}

static void connect_texture(FbxDocument *document, const FbxObject *object, const char *name,
                            TextureRole role, SourceMaterial *material) {
    for (size_t i = 0; i < object->children.count && !material->textures[role].image; i++) {
        FbxConnection connection = object->children.items[i];
        const uint8_t *bar = memrchr(connection.property.data, '|', connection.property.size);
        Bytes last_part = bytes_from(connection.property, bar ? bar + 1 - connection.property.data : 0);
        if (!bytes_equal_string(last_part, name) ||
            is_texture_disabled(object, connection.property, document->scene->arena))
            continue;
        SourceTexture texture = read_texture(document, connection.object, 0);
        TextureRole actual_role = texture.image && role == ROLE_BUMP ? guess_bump_role(texture.image) : role;
        if (!material->textures[actual_role].image)
            material->textures[actual_role] = texture;
    }
}

static Rgb get_color(const FbxRecord *property, bool is_linear) {
    double rgb[3];
    for (size_t i = 0; i < 3; i++)
        rgb[i] = fbx_get_number(property, FBX_PROPERTY_VALUE + i, 0);
    return decode_color(rgb, is_linear);
}

// Maya puts the transparency in TransparentColor, 3ds Max and Blender in TransparencyFactor, and most
// exporters also write the result as Opacity.
static double read_opacity(const FbxDocument *document, const FbxObject *object) {
    const FbxRecord *stated = fbx_find_own_property(object, "Opacity");
    if (stated)
        return fbx_get_number(stated, FBX_PROPERTY_VALUE, 1);
    const FbxRecord *color_property = fbx_find_own_property(object, "TransparentColor");
    Rgb color = color_property && !document->is_from_blender ? get_color(color_property, true) : rgb_grey(1);
    double factor =
        fbx_get_property(object, "TransparencyFactor", color_property && !document->is_from_blender);
    double opacity = 1 - factor * (color.r + color.g + color.b) / 3;
    return opacity > 0 ? opacity : 1; // without Opacity, full transparency comes from careless defaults
}

// Blender writes linear colours. The other exporters' Lambert and Phong colours are sRGB.
static void read_phong(const FbxDocument *document, const FbxObject *object, SourceMaterial *material) {
    bool is_linear = document->is_from_blender;
    const FbxRecord *diffuse = fbx_find_own_property(object, "DiffuseColor");
    const FbxRecord *product =
        diffuse ? NULL : fbx_find_own_property(object, "Diffuse"); // includes the factor
    diffuse = diffuse ? diffuse : product ? product : fbx_find_property(object, "DiffuseColor");
    double factor = product ? 1 : fbx_get_property(object, "DiffuseFactor", 1);
    material->has_color = diffuse;
    material->color = rgb_scale(get_color(diffuse, is_linear), factor > 0 && factor < 1 ? factor : 1);
    material->emissive = rgb_scale(get_color(fbx_find_property(object, "EmissiveColor"), is_linear),
                                   fmax(fbx_get_property(object, "EmissiveFactor", 1), 0));
    material->opacity = read_opacity(document, object);
    double shininess = fbx_get_number(fbx_find_own_property(object, "ShininessExponent"), FBX_PROPERTY_VALUE,
                                      fbx_get_property(object, "Shininess", NAN));
    material_set_shininess(material, shininess);
    if (!document->is_from_blender)
        return;
    // Blender stores the inputs of its Principled BSDF in Phong's properties.
    if (shininess >= 0)
        material->roughness = 1 - sqrt(shininess) / 10;
    material->metallic =
        fbx_get_number(fbx_find_own_property(object, "ReflectionFactor"), FBX_PROPERTY_VALUE, 0);
}

// Returns the property `name` of `shader`; NULL if `name` is NULL or the object lacks it.
static const FbxRecord *find_pbr_property(const FbxObject *object, const PbrShader *shader,
                                          const char *name) {
    char full_name[64];
    snprintf(full_name, sizeof full_name, "%s%s", shader->prefix, name ? name : "");
    return name ? fbx_find_own_property(object, full_name) : NULL;
}

static double get_pbr_number(const FbxObject *object, const PbrShader *shader, const char *name,
                             double fallback) {
    return fbx_get_number(find_pbr_property(object, shader, name), FBX_PROPERTY_VALUE, fallback);
}

static void read_pbr(const FbxObject *object, const PbrShader *shader, SourceMaterial *material) {
    material->has_color = true;
    material->color = get_color(find_pbr_property(object, shader, shader->color), true);
    material->metallic = get_pbr_number(object, shader, shader->metallic, 0);
    material->emissive = rgb_scale(get_color(find_pbr_property(object, shader, shader->emissive), true),
                                   fmax(get_pbr_number(object, shader, shader->emissive_factor, 1), 0));
    material->opacity = fmax(1 - get_pbr_number(object, shader, shader->transparency, 0), MIN_GLASS_OPACITY);
    double roughness = get_pbr_number(object, shader, shader->roughness, NAN);
    bool is_glossiness = get_pbr_number(object, shader, shader->is_glossiness, 0) == 1;
    if (!isnan(roughness))
        material->roughness = is_glossiness ? 1 - roughness : roughness;
    if (is_glossiness)
        material->textures[ROLE_ROUGHNESS].image = NULL;
}

const SourceMaterial *fbx_get_material(FbxDocument *document, FbxObject *object) {
    if (object->converted)
        return object->converted;
    SourceMaterial *material = object->converted = scene_add_material(document->scene, object->name);
    for (size_t i = 0; i < COUNT_OF(TEXTURE_PROPERTIES); i++)
        connect_texture(document, object, TEXTURE_PROPERTIES[i].property, TEXTURE_PROPERTIES[i].role,
                        material);
    if (document->is_from_blender) {
        connect_texture(document, object, "ShininessExponent", ROLE_ROUGHNESS, material);
        connect_texture(document, object, "ReflectionFactor", ROLE_METALLIC, material);
    }
    read_phong(document, object, material);
    for (const PbrShader *shader = PBR_SHADERS; shader < PBR_SHADERS + COUNT_OF(PBR_SHADERS); shader++)
        if (find_pbr_property(object, shader, shader->color))
            read_pbr(object, shader, material);
    // With a texture on the transparency, the number beside it is a leftover.
    if (material->textures[ROLE_OPACITY].image)
        material->opacity = 1;
    return material;
}
