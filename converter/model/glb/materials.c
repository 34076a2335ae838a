#include "converter/model/glb/materials.h"

#include "api/base/text.h"

// A colour whose channels differ by less than this is grey.
constexpr float MAX_GREY_RANGE = 0.02f;

// JSON cannot hold a path that is not UTF-8, so such a path's bytes are percent-encoded.
static const char *encode_uri(Arena *arena, const char *path) {
    if (utf8_valid_size(bytes_of(path)) == strlen(path))
        return path;
    Writer uri = {.arena = arena};
    for (const uint8_t *c = (const uint8_t *)path; *c; c++)
        write_text(&uri, *c < 0x80 ? "%c" : "%%%02X", *c);
    return uri.text;
}

static size_t add_image(GlbOutput *output, const SourceImage *image) {
    size_t index;
    if (glb_find_entry(output, GLB_IMAGES, &image, sizeof image, &index))
        return index;
    Writer *writer = glb_begin_entry(output, GLB_IMAGES);
    glb_open_object(writer, image->content.size ? image->path : NULL);
    if (image->content.size) {
        write_text(writer, ",\"bufferView\":%zu",
                   glb_add_view(output, image->content.data, image->content.size));
    } else {
        write_text(writer, ",\"uri\":");
        write_string(writer, encode_uri(output->scene->arena, image->path));
    }
    write_text(writer, "}");
    return index;
}

static size_t add_texture(GlbOutput *output, const SourceTexture *texture) {
    size_t sampler;
    if (!glb_find_entry(output, GLB_SAMPLERS, texture->wrap, sizeof texture->wrap, &sampler))
        write_text(glb_begin_entry(output, GLB_SAMPLERS), "{\"wrapS\":%d,\"wrapT\":%d}", texture->wrap[0],
                   texture->wrap[1]);
    write_text(glb_begin_entry(output, GLB_TEXTURES), "{\"source\":%zu,\"sampler\":%zu}",
               add_image(output, texture->image), sampler);
    return output->counts[GLB_TEXTURES] - 1;
}

// Writes a comma and the member `key`, if the material has a texture in `role`.
static void write_texture(GlbOutput *output, const MaterialBinding *binding, TextureRole role,
                          const char *key) {
    const SourceTexture *texture = &binding->material->textures[role];
    if (!texture->image)
        return;
    Writer *writer = &output->arrays[GLB_MATERIALS];
    write_text(writer, ",\"%s\":{\"index\":%zu,\"texCoord\":%d", key, add_texture(output, texture),
               binding->uv_sets[role]);
    // glTF's v is 1 - v, on both sides of the transform.
    double offset[] = {texture->offset[0] - sin(texture->rotation) * texture->scale[1],
                       1 - texture->offset[1] - cos(texture->rotation) * texture->scale[1]};
    glb_write_numbers(writer, ",\"extensions\":{\"KHR_texture_transform\":{\"offset\":", offset, 2);
    glb_write_numbers(writer, ",\"scale\":", texture->scale, 2);
    glb_write_number(writer, ",\"rotation\":", texture->rotation);
    write_text(writer, "}}}");
}

static void write_color(Writer *writer, const char *before, Rgb color) {
    glb_write_numbers(writer, before, (double[]){color.r, color.g, color.b}, 3);
}

static void write_base_layer(GlbOutput *output, const MaterialBinding *binding) {
    const SourceMaterial *material = binding->material;
    const SourceTexture *textures = material->textures;
    Writer *writer = &output->arrays[GLB_MATERIALS];
    double opacity = textures[ROLE_OPACITY].image && !(material->opacity > 0) ? 1 : material->opacity;
    glb_write_numbers(writer, ",\"pbrMetallicRoughness\":{\"baseColorFactor\":",
                      (double[]){1, 1, 1, isnan(opacity) ? 1 : opacity}, 4);
    write_texture(output, binding, ROLE_COLOR, "baseColorTexture");
    // glTF has one image for roughness and metalness. A separate metalness image cannot be used, and a
    // roughness image would also scale a constant metalness.
    const SourceImage *roughness_image = textures[ROLE_ROUGHNESS].image;
    double metallic = material->metallic;
    if (textures[ROLE_METALLIC].image)
        metallic = textures[ROLE_METALLIC].image == roughness_image;
    bool uses_image = roughness_image && (metallic == 0 || textures[ROLE_METALLIC].image);
    if (uses_image)
        write_texture(output, binding, ROLE_ROUGHNESS, "metallicRoughnessTexture");
    glb_write_number(writer, ",\"metallicFactor\":", metallic);
    glb_write_number(writer, ",\"roughnessFactor\":", uses_image ? 1 : material->roughness);
    write_text(writer, "}");
}

static void write_extras(GlbOutput *output, const MaterialBinding *binding, bool has_vertex_colors) {
    const SourceMaterial *material = binding->material;
    const SourceTexture *textures = material->textures;
    Writer *writer = &output->arrays[GLB_MATERIALS];
    Rgb color = material->color;
    bool is_grey = rgb_peak(color) - fminf(color.r, fminf(color.g, color.b)) < MAX_GREY_RANGE;
    // Maya writes black beside a texture, and a default grey beside vertex colours.
    bool is_placeholder = textures[ROLE_COLOR].image && rgb_peak(color) == 0;
    if (has_vertex_colors && (is_grey || !material->has_color))
        write_color(writer, ",\"extras\":{\"untexturedColor\":", rgb_grey(1));
    else if (material->has_color && !is_placeholder)
        write_color(writer, ",\"extras\":{\"untexturedColor\":", color);
    else
        write_text(writer, ",\"extras\":{\"untexturedColor\":null");
    // Blending uses the alpha of the colour image already.
    if (textures[ROLE_OPACITY].image != textures[ROLE_COLOR].image)
        write_texture(output, binding, ROLE_OPACITY, "opacityTexture");
    if (!textures[ROLE_NORMAL].image)
        write_texture(output, binding, ROLE_BUMP, "bumpTexture");
    write_text(writer, "}");
}

size_t glb_add_material(GlbOutput *output, const MaterialBinding *binding, bool has_vertex_colors) {
    uint8_t key[sizeof *binding + 1] = {has_vertex_colors};
    memcpy(key + 1, binding, sizeof *binding);
    size_t index;
    if (glb_find_entry(output, GLB_MATERIALS, key, sizeof key, &index))
        return index;
    const SourceMaterial *material = binding->material;
    const SourceTexture *textures = material->textures;
    Writer *writer = glb_begin_entry(output, GLB_MATERIALS);
    glb_open_object(writer, material->name);
    write_text(writer, ",\"doubleSided\":true,\"alphaMode\":\"%s\"",
               material->opacity < 1 || textures[ROLE_OPACITY].image ? "BLEND" : "OPAQUE");
    write_base_layer(output, binding);
    write_color(writer,
                ",\"emissiveFactor\":", textures[ROLE_EMISSIVE].image ? rgb_grey(1) : material->emissive);
    write_texture(output, binding, ROLE_EMISSIVE, "emissiveTexture");
    write_texture(output, binding, ROLE_NORMAL, "normalTexture");
    write_texture(output, binding, ROLE_OCCLUSION, "occlusionTexture");
    write_extras(output, binding, has_vertex_colors);
    write_text(writer, material->is_unlit ? ",\"extensions\":{\"KHR_materials_unlit\":{}}}" : "}");
    return index;
}
