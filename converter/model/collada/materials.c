#include "converter/model/collada/materials.h"

#include <ctype.h>

// A texture reaches its image through a sampler and a surface.
enum { MAX_PARAMETER_HOPS = 4 };

typedef struct EffectReader {
    ColladaDocument *document;
    const XmlElement *effect, *shader; // `shader` is a <phong>, <blinn>, <lambert> or <constant>
} EffectReader;

static const XmlElement *find_parameter(const EffectReader *reader, Bytes sid) {
    for (const XmlElement *scope = reader->shader; scope != reader->effect->parent; scope = scope->parent)
        XML_EACH_CHILD (parameter, scope, "newparam")
            if (bytes_equal(element_get_attribute(parameter, "sid"), sid))
                return parameter;
    return NULL;
}

// Returns the element that holds the numbers of the shader's input `name`, or NULL.
static const XmlElement *find_value(const EffectReader *reader, const char *name) {
    static const char *const types[] = {"color", "float", "float3", "float4"};
    const XmlElement *input = xml_find_child(reader->shader, name),
                     *reference = xml_find_child(input, "param");
    const XmlElement *holder =
        reference ? find_parameter(reader, element_get_attribute(reference, "ref")) : input;
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (xml_find_child(holder, types[i]))
            return xml_find_child(holder, types[i]);
    return NULL;
}

static Bytes decode_hex(Bytes text, Arena *arena) {
    uint8_t *data = ARENA_ZEROED(arena, uint8_t, text.size / 2 + 1);
    size_t digit_count = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint8_t c = text.data[i];
        if (!isxdigit(c))
            continue;
        data[digit_count / 2] = data[digit_count / 2] << 4 | (c <= '9' ? c - '0' : (c | 0x20) - 'a' + 10);
        digit_count++;
    }
    return (Bytes){data, digit_count / 2};
}

// Version 1.4 has <init_from> or <data>. Version 1.5 has <ref> or <hex> inside <init_from>.
static const SourceImage *get_image(ColladaDocument *document, XmlElement *image) {
    if (image->converted)
        return image->converted;
    Arena *arena = document->scene->arena;
    const XmlElement *location = xml_find_child(image, "init_from"), *hex = xml_find_descendant(image, "hex");
    Bytes uri =
        element_get_text(xml_find_child(location, "ref") ? xml_find_child(location, "ref") : location);
    Bytes content = decode_hex(element_get_text(hex ? hex : xml_find_child(image, "data")), arena);
    uri = bytes_from(uri, bytes_start_with(uri, "file://") ? strlen("file://") : 0);
    const char *path = xml_decode_string(uri.size ? uri : element_get_attribute(image, "id"), arena);
    return image->converted = (void *)scene_add_image(document->scene, path, content);
}

// Follows `reference` through <newparam> elements to an <image>. Sets *sampler if one is on the way.
static XmlElement *find_image(const EffectReader *reader, Bytes reference, const XmlElement **sampler) {
    for (int hop = 0; hop < MAX_PARAMETER_HOPS; hop++) {
        const XmlElement *parameter = find_parameter(reader, reference);
        const XmlElement *found = xml_find_child(parameter, "sampler2D");
        const XmlElement *instance = xml_find_child(found, "instance_image");
        *sampler = found ? found : *sampler;
        if (!parameter || instance)
            return collada_find_element(reader->document, "image",
                                        instance ? element_get_attribute(instance, "url") : reference);
        reference = element_get_text(xml_find_descendant(parameter, found ? "source" : "init_from"));
        if (!found)
            break;
    }
    return collada_find_element(reader->document, "image", reference);
}

static double get_extra_number(const XmlElement *texture, const char *name, double fallback) {
    return xml_parse_number(element_get_text(xml_find_descendant(texture, name)), fallback);
}

// `input` is an element such as <diffuse>, and may be NULL. Maya's placement is in an <extra>.
static SourceTexture read_texture(const EffectReader *reader, const XmlElement *input) {
    static const struct {
        const char *wrap, *mirror, *repeat, *offset;
    } axes[] = {{"wrap_s", "mirrorU", "repeatU", "offsetU"}, {"wrap_t", "mirrorV", "repeatV", "offsetV"}};
    SourceTexture texture = SOURCE_TEXTURE_DEFAULT;
    const XmlElement *element = xml_find_child(input, "texture"), *sampler = NULL;
    if (!element)
        return texture;
    SourceScene *scene = reader->document->scene;
    Bytes reference = element_get_attribute(element, "texture");
    XmlElement *image = find_image(reader, reference, &sampler);
    texture.image = image ? get_image(reader->document, image)
                          : scene_add_image(scene, xml_decode_string(reference, scene->arena), (Bytes){});
    texture.uv_name = bytes_copy_string(scene->arena, element_get_attribute(element, "texcoord"));
    texture.rotation = radians(get_extra_number(element, "rotateUV", 0));
    for (int i = 0; i < 2; i++) {
        Bytes wrap = element_get_text(xml_find_child(sampler, axes[i].wrap));
        if (bytes_equal_string(wrap, "MIRROR") || get_extra_number(element, axes[i].mirror, 0) == 1)
            texture.wrap[i] = WRAP_MIRROR;
        else if (bytes_equal_string(wrap, "CLAMP") || bytes_equal_string(wrap, "BORDER"))
            texture.wrap[i] = WRAP_CLAMP;
        texture.scale[i] = get_extra_number(element, axes[i].repeat, 1);
        texture.offset[i] = get_extra_number(element, axes[i].offset, 0);
    }
    return texture;
}

// SketchUp before 7.1, and Autodesk's exporter when it names no mode, write transparency where the
// specification asks for opacity.
static bool is_transparency_inverted(const ColladaDocument *document, bool has_mode) {
    return collada_get_tool_version(document, "Google SketchUp ") < 7.1 ||
           (!has_mode && strstr(document->tool, "FBX COLLADA"));
}

static double read_opacity(const EffectReader *reader) {
    const XmlElement *factor_element = find_value(reader, "transparency");
    Bytes mode = element_get_attribute(xml_find_child(reader->shader, "transparent"), "opaque");
    const double *color = collada_read_numbers(reader->document, find_value(reader, "transparent"), 4, 1);
    double factor = xml_parse_number(element_get_text(factor_element), 1);
    bool is_rgb = bytes_start_with(mode, "RGB_"), is_zero_opaque = memmem(mode.data, mode.size, "ZERO", 4);
    if (factor_element && !is_rgb && is_transparency_inverted(reader->document, mode.size))
        is_zero_opaque = true;
    double amount = factor * (is_rgb ? rgb_luminance((Rgb){color[0], color[1], color[2]}) : color[3]);
    double opacity = is_zero_opaque ? 1 - amount : amount;
    // Many exporters mean "opaque" by a result of 0. Only a colour with alpha 0 is reliably invisible.
    return opacity > 1e-4 || (!is_rgb && color[3] == 0) ? opacity : 1;
}

static void read_effect(const EffectReader *reader, SourceMaterial *material) {
    ColladaDocument *document = reader->document;
    const XmlElement *shader = reader->shader;
    bool is_linear = collada_has_linear_colors(document);
    // A <constant> shows its emission. SketchUp gives edges their colour in <transparent>.
    material->is_unlit = xml_has_name(shader, "constant");
    const char *color_name = !material->is_unlit || xml_find_child(shader, "diffuse") ? "diffuse"
                             : xml_find_child(shader, "emission")                     ? "emission"
                                                                                      : "transparent";
    material->has_color = find_value(reader, color_name);
    material->color =
        decode_color(collada_read_numbers(document, find_value(reader, color_name), 3, 0), is_linear);
    material->emissive =
        decode_color(collada_read_numbers(document, find_value(reader, "emission"), 3, 0), is_linear);
    material_set_shininess(material,
                           xml_parse_number(element_get_text(find_value(reader, "shininess")), NAN));

    SourceTexture *textures = material->textures;
    textures[ROLE_COLOR] = read_texture(reader, xml_find_child(shader, color_name));
    textures[ROLE_EMISSIVE] = read_texture(reader, xml_find_child(shader, "emission"));
    textures[ROLE_OPACITY] = read_texture(reader, xml_find_child(shader, "transparent"));
    material->opacity = read_opacity(reader);
    // SketchUp shows the alpha of every texture, and does not say so in the file.
    if (!textures[ROLE_OPACITY].image && strstr(document->tool, "SketchUp"))
        textures[ROLE_OPACITY] = textures[ROLE_COLOR];
    // A photogrammetry export has its only texture in <emission>, and nothing else is meant to show.
    if (textures[ROLE_EMISSIVE].image && !textures[ROLE_COLOR].image && !material->has_color)
        material->has_color = true;

    const XmlElement *bump = xml_find_descendant(reader->effect, "bump");
    SourceTexture relief = read_texture(reader, bump);
    bool is_height = bytes_equal_string(element_get_attribute(bump, "bumptype"), "HEIGHTFIELD");
    if (relief.image)
        textures[is_height ? guess_bump_role(relief.image) : ROLE_NORMAL] = relief;
}

static const SourceMaterial *get_material(ColladaDocument *document, XmlElement *element) {
    static const char *const shaders[] = {"phong", "blinn", "lambert", "constant"};
    if (element->converted)
        return element->converted;
    SourceMaterial *material = element->converted =
        scene_add_material(document->scene, collada_get_name(document, element));
    EffectReader reader = {
        document,
        collada_resolve_attribute(document, xml_find_child(element, "instance_effect"), "url", "effect"),
        NULL};
    const XmlElement *technique =
        xml_find_child(xml_find_child(reader.effect, "profile_COMMON"), "technique");
    for (size_t i = 0; i < COUNT_OF(shaders) && !reader.shader; i++)
        reader.shader = xml_find_child(technique, shaders[i]);
    if (reader.shader)
        read_effect(&reader, material);
    return material;
}

// A <bind_vertex_input> maps a texture's "texcoord" to the "set" of an input. Without one, a number at the
// end of the name, as in "CHANNEL1", is that set.
static uint8_t find_uv_set(const XmlElement *instance_material, const ColladaSlot *slot, const char *name) {
    const char *digits = name + strcspn(name, "0123456789");
    double number = xml_parse_number(bytes_of(digits), NAN);
    XML_EACH_CHILD (input, instance_material, "bind_vertex_input")
        if (bytes_equal_string(element_get_attribute(input, "semantic"), name))
            number = xml_parse_number(element_get_attribute(input, "input_set"), 0);
    for (size_t set = 0; set < slot->uv_set_count; set++)
        if (slot->uv_set_numbers[set] == number)
            return set;
    return 0;
}

const MaterialBinding *collada_bind_materials(ColladaDocument *document, const XmlElement *instance,
                                              const ColladaMesh *mesh) {
    SCOPED_ARENA scratch = arena_create_infallible();
    Memo by_symbol = {.arena = scratch};
    const XmlElement *list = xml_find_child(xml_find_child(instance, "bind_material"), "technique_common");
    const XmlElement *first = xml_find_child(list, "instance_material");
    XML_EACH_CHILD (entry, list, "instance_material") {
        Bytes symbol = element_get_attribute(entry, "symbol");
        memo_put(&by_symbol, symbol.data, symbol.size, entry);
    }
    MaterialBinding *bindings = ARENA_ZEROED(document->scene->arena, MaterialBinding, mesh->slots.count);
    for (size_t s = 0; s < mesh->slots.count; s++) {
        const ColladaSlot *slot = &mesh->slots.items[s];
        const XmlElement *entry =
            memo_get(&by_symbol, slot->material_symbol.data, slot->material_symbol.size);
        // Some exporters put a material's id in place of the symbol, or bind one material under any symbol.
        XmlElement *material =
            entry ? NULL : collada_find_element(document, "material", slot->material_symbol);
        if (!entry && !material && first && !first->next)
            entry = first;
        material = entry ? collada_resolve_attribute(document, entry, "target", "material") : material;
        if (!material)
            continue;
        bindings[s].material = get_material(document, material);
        for (TextureRole role = 0; role < ROLE_COUNT; role++)
            if (bindings[s].material->textures[role].image)
                bindings[s].uv_sets[role] =
                    find_uv_set(entry, slot, bindings[s].material->textures[role].uv_name);
    }
    return bindings;
}
