// Parses base materials, and the resources of the materials extension.
#include "api/import/3mf/hex_color.h"
#include "api/import/3mf/parser.h"

static const char *append_entry(const Parser *parser, const void *entry, size_t size) {
    return parser_append(parser, &parser->resource->entries, entry, 1, size);
}

// Leaves `*color` unchanged if the attribute is absent.
static const char *parse_color_attribute(const char **attributes, const char *name, Color *color) {
    Text text = text_trim(xml_get_text(attributes, name));
    return text_length(text) == 0 || hex_color_parse(text, color) ? NULL : "a colour is #RRGGBB or #RRGGBBAA";
}

static const char *parse_color(Parser *parser, const char **attributes) {
    Resource *group = parser->resource;
    if (group->is_material) {
        const char *name = xml_copy_attribute(parser->import->scratch, attributes, "name");
        if (parser_append(parser, &group->names, &name, 1, sizeof name))
            return XML_INTERRUPTED;
    }
    Color color = COLOR_NEUTRAL;
    const char *error =
        parse_color_attribute(attributes, group->is_material ? "displaycolor" : "color", &color);
    return error ? error : append_entry(parser, &color, sizeof color);
}

static const char *parse_uv(Parser *parser, const char **attributes) {
    double u, v;
    if (!xml_get_number(attributes, "u", &u) || !xml_get_number(attributes, "v", &v))
        return "a tex2coord needs the numbers u and v";
    return append_entry(parser, (float[]){u, v}, 2 * sizeof(float));
}

static float clamp_fraction(double value) { return value > 0 ? MIN(value, 1) : 0; }

// Omitted values are 0.
static const char *parse_composite(Parser *parser, const char **attributes) {
    Text text = xml_get_text(attributes, "values");
    float fractions[MAX_LAYERS] = {};
    double value;
    for (size_t i = 0; i < MAX_LAYERS && text_number(&text, &value); i++)
        fractions[i] = clamp_fraction(value);
    return append_entry(parser, fractions, parser->resource->width * sizeof(float));
}

// Omitted indices are 0.
static const char *parse_multi(Parser *parser, const char **attributes) {
    Text text = xml_get_text(attributes, "pindices");
    uint32_t entries[MAX_LAYERS] = {};
    for (size_t i = 0; i < MAX_LAYERS && text_skip_blanks(&text); i++)
        entries[i] = xml_consume_index(&text);
    return append_entry(parser, entries, parser->resource->width * sizeof(uint32_t));
}

static const char *parse_base_materials(Parser *parser, const char **) {
    parser->resource->is_material = true;
    return NULL;
}

static TileStyle get_tile_style(const char **attributes, const char *name) {
    Text style = xml_get_text(attributes, name);
    return text_is(style, "mirror")  ? TILE_MIRROR
           : text_is(style, "clamp") ? TILE_CLAMP
           : text_is(style, "none")  ? TILE_NONE
                                     : TILE_WRAP;
}

static const char *parse_texture(Parser *parser, const char **attributes) {
    Resource *texture = parser->resource;
    texture->path = xml_copy_attribute(parser->import->scratch, attributes, "path");
    texture->tile_styles[0] = get_tile_style(attributes, "tilestyleu");
    texture->tile_styles[1] = get_tile_style(attributes, "tilestylev");
    texture->is_nearest_filtered = text_is(xml_get_text(attributes, "filter"), "nearest");
    return texture->path ? NULL : "a texture2d needs a path";
}

static const char *parse_uv_group(Parser *parser, const char **attributes) {
    parser->resource->source_id = xml_get_index(attributes, "texid");
    return NULL;
}

static const char *parse_members(Resource *group, Text ids) {
    while (group->width < MAX_LAYERS && text_skip_blanks(&ids))
        group->members[group->width++] = xml_consume_index(&ids);
    return group->width > 0 && !text_skip_blanks(&ids) ? NULL : "matindices or pids needs 1 to 8 values";
}

static const char *parse_composite_group(Parser *parser, const char **attributes) {
    parser->resource->is_material = true;
    parser->resource->source_id = xml_get_index(attributes, "matid");
    return parse_members(parser->resource, xml_get_text(attributes, "matindices"));
}

static const char *parse_layer_group(Parser *parser, const char **attributes) {
    Text methods = xml_get_text(attributes, "blendmethods");
    for (size_t i = 1; i < MAX_LAYERS; i++)
        parser->resource->multiplies[i] = text_is(text_word(&methods), "multiply");
    return parse_members(parser->resource, xml_get_text(attributes, "pids"));
}

static float get_fraction(const char **attributes, const char *name, float fallback) {
    double value;
    return xml_get_number(attributes, name, &value) ? clamp_fraction(value) : fallback;
}

static const char *parse_metallic(Parser *parser, const char **attributes) {
    DisplayProperties display = {.kind = DISPLAY_METALLIC,
                                 .roughness = get_fraction(attributes, "roughness", 1),
                                 .metallic = get_fraction(attributes, "metallicness", 0)};
    return append_entry(parser, &display, sizeof display);
}

static const char *parse_specular(Parser *parser, const char **attributes) {
    DisplayProperties display = {.kind = DISPLAY_SPECULAR,
                                 .roughness = 1 - get_fraction(attributes, "glossiness", 0),
                                 .specular_color = color_pack(0x38, 0x38, 0x38, 0xFF)};
    // An invalid specularcolor keeps the default: display properties do not affect the geometry.
    parse_color_attribute(attributes, "specularcolor", &display.specular_color);
    return append_entry(parser, &display, sizeof display);
}

static const char *parse_translucent(Parser *parser, const char **attributes) {
    constexpr double MAX_IOR = 4;
    constexpr double MAX_ATTENUATION = 1e9;
    DisplayProperties display = {.kind = DISPLAY_TRANSLUCENT,
                                 .roughness = get_fraction(attributes, "roughness", 0)};
    Text attenuation = xml_get_text(attributes, "attenuation"),
         ior = xml_get_text(attributes, "refractiveindex");
    for (int channel = 0; channel < 3; channel++) {
        double value;
        display.attenuation[channel] =
            text_number(&attenuation, &value) ? fmin(fmax(value, 0), MAX_ATTENUATION) : 0;
        display.ior += (text_number(&ior, &value) ? fmin(fmax(value, 1), MAX_IOR) : 1) / 3;
    }
    return append_entry(parser, &display, sizeof display);
}

const Element MATERIAL_ELEMENTS[] = {
    {"color", parse_color, RESOURCE_COLORS, RESOURCE_NONE},
    {"base", parse_color, RESOURCE_COLORS, RESOURCE_NONE},
    {"tex2coord", parse_uv, RESOURCE_UVS, RESOURCE_NONE},
    {"multi", parse_multi, RESOURCE_LAYERS, RESOURCE_NONE},
    {"composite", parse_composite, RESOURCE_COMPOSITE, RESOURCE_NONE},
    {"pbmetallic", parse_metallic, RESOURCE_DISPLAY, RESOURCE_NONE},
    {"pbspecular", parse_specular, RESOURCE_DISPLAY, RESOURCE_NONE},
    {"translucent", parse_translucent, RESOURCE_DISPLAY, RESOURCE_NONE},
    {"basematerials", parse_base_materials, RESOURCE_NONE, RESOURCE_COLORS},
    {"colorgroup", NULL, RESOURCE_NONE, RESOURCE_COLORS},
    {"compositematerials", parse_composite_group, RESOURCE_NONE, RESOURCE_COMPOSITE},
    {"texture2d", parse_texture, RESOURCE_NONE, RESOURCE_TEXTURE},
    {"texture2dgroup", parse_uv_group, RESOURCE_NONE, RESOURCE_UVS},
    {"multiproperties", parse_layer_group, RESOURCE_NONE, RESOURCE_LAYERS},
    {"pbmetallicdisplayproperties", NULL, RESOURCE_NONE, RESOURCE_DISPLAY},
    {"pbspeculardisplayproperties", NULL, RESOURCE_NONE, RESOURCE_DISPLAY},
    {"translucentdisplayproperties", NULL, RESOURCE_NONE, RESOURCE_DISPLAY},
    {},
};
