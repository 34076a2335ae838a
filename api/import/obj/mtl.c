#include "api/import/obj/mtl.h"

#include "api/import/obj/statements.h"

constexpr double MAX_EMISSION = 1e4;

// A newmtl statement and the statements after it, which are parsed only if the material is used.
typedef struct Definition {
    Text body;
    const NamedFile *file;
    bool is_from_blender, is_from_sketchup;
    const MtlProperties *properties; // NULL until it is parsed
} Definition;

static bool add_definitions(MtlLibrary *library, const NamedFile *file) {
    const Import *import = library->import;
    const void **loaded = memo_slot(&library->loaded_files, &file, sizeof file);
    if (!loaded)
        return problem_interrupted(import->problem);
    if (*loaded)
        return true;
    *loaded = file;
    bool is_from_blender = text_find_header_comment(file->bytes, "# Blender ", NULL);
    bool is_from_sketchup = text_find_header_comment(file->bytes, "Exported from SketchUp", NULL);
    Definition *definition = NULL;
    for (Text text = text_of(bytes_without_bom(file->bytes)), line; text_line(&text, &line);) {
        Text keyword = text_word(&line);
        if (!text_is(keyword, "newmtl"))
            continue;
        if (library->definition_count >= import->limits->objects)
            return problem_set(import->problem, PROBLEM_INVALID,
                               "the OBJ has more than %zu materials; --max-objects raises the limit",
                               library->definition_count);
        if (definition)
            definition->body.end = keyword.at;
        Text name = obj_parse_name(line);
        const void **entry = memo_slot(&library->definitions, name.at, text_length(name));
        definition = ARENA_ARRAY(import->scratch, Definition, 1);
        if (!entry || !definition || !import_continues(import))
            return problem_interrupted(import->problem);
        *definition = (Definition){.body = text,
                                   .file = file,
                                   .is_from_blender = is_from_blender,
                                   .is_from_sketchup = is_from_sketchup};
        *entry = *entry ? *entry : definition;
        if (library->definition_count++ == 0)
            library->first_name = name;
    }
    return true;
}

// Consumes one of several file names, which may be in quotes.
static Text parse_listed_name(Text *names) {
    text_skip_blanks(names);
    const char *closing_quote = text_length(*names) > 1 && *names->at == '"'
                                    ? memchr(names->at + 1, '"', text_length(*names) - 1)
                                    : NULL;
    if (!closing_quote)
        return text_word(names);
    Text name = {names->at + 1, closing_quote};
    names->at = closing_quote + 1;
    return name;
}

// `path` is NULL after an allocation failure. Sets *is_found if the file exists.
static bool load_file(MtlLibrary *library, const char *path, bool *is_found) {
    const Import *import = library->import;
    if (!path || !import_continues(import))
        return problem_interrupted(import->problem);
    const NamedFile *file = path[0] ? files_find(import->files, import->file->name, path) : NULL;
    *is_found |= file != NULL;
    return !file || add_definitions(library, file);
}

// Returns "lamp.mtl" for "models/lamp.obj", and "" for a file without an extension.
static const char *get_default_path(const Import *import) {
    const Neighbors *neighbors = import->files->neighbors;
    const char *path = !import->file->name[0] && neighbors ? neighbors->input_name : import->file->name;
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *extension = strrchr(name, '.');
    return extension ? arena_printf(import->scratch, "%.*s.mtl", (int)(extension - name), name) : "";
}

bool mtl_load_files(MtlLibrary *library, Text arguments) {
    const Import *import = library->import;
    library->definitions.arena = library->loaded_files.arena = import->scratch;
    // The specification allows a list of files, but one name with spaces is more common.
    Text names = obj_parse_name(arguments), rest = names;
    bool is_found = false;
    if (!load_file(library, text_copy(import->scratch, names), &is_found))
        return false;
    for (bool is_list = !is_found; is_list && text_skip_blanks(&rest);)
        if (!load_file(library, text_copy(import->scratch, parse_listed_name(&rest)), &is_found))
            return false;
    // People rename both files without editing the statement.
    if (!is_found && !library->loaded_files.table && !library->has_missing_file &&
        !load_file(library, get_default_path(import), &is_found))
        return false;
    if (!is_found && text_length(names) > 0) {
        warnings_add(import->warnings, "missing-material", "%.*s is missing; its materials are drawn plain",
                     (int)MIN(text_length(names), 160), names.at);
        library->has_missing_file = true;
    }
    return true;
}

typedef enum ValueKind {
    VALUE_KA,
    VALUE_KD,
    VALUE_KS,
    VALUE_KE,
    VALUE_TF,
    VALUE_NS,
    VALUE_D,
    VALUE_TR,
    VALUE_ILLUM,
    VALUE_PR,
    VALUE_PM,
    VALUE_PC,
    VALUE_PCR,
    VALUE_PS,
    VALUE_COUNT
} ValueKind;

static const char *const VALUE_KEYWORDS[VALUE_COUNT] = {
    [VALUE_KA] = "ka", [VALUE_KD] = "kd", [VALUE_KS] = "ks",   [VALUE_KE] = "ke",       [VALUE_TF] = "tf",
    [VALUE_NS] = "ns", [VALUE_D] = "d",   [VALUE_TR] = "tr",   [VALUE_ILLUM] = "illum", [VALUE_PR] = "pr",
    [VALUE_PM] = "pm", [VALUE_PC] = "pc", [VALUE_PCR] = "pcr", [VALUE_PS] = "ps",
};

static const struct {
    const char *keyword;
    MtlMapKind kind;
    bool is_blender_only;
} MAP_KEYWORDS[] = {
    {"map_kd", MTL_MAP_COLOR, false},     {"map_d", MTL_MAP_OPACITY, false},
    {"map_ke", MTL_MAP_EMISSIVE, false},  {"norm", MTL_MAP_NORMAL, false},
    {"map_kn", MTL_MAP_NORMAL, false},    {"bump", MTL_MAP_BUMP, false},
    {"map_bump", MTL_MAP_BUMP, false},    {"map_pr", MTL_MAP_ROUGHNESS, false},
    {"map_pm", MTL_MAP_METALLIC, false},  {"map_ns", MTL_MAP_ROUGHNESS, true},
    {"map_refl", MTL_MAP_METALLIC, true}, {"refl", MTL_MAP_METALLIC, true},
};

// The numbers of each statement; NAN where there is none. A scalar is in `x`.
typedef struct Values {
    Vec3 of[VALUE_COUNT];
} Values;

// One number stands for all three. Leaves *value unchanged if `arguments` has none.
static void parse_value(Text arguments, Vec3 *value) {
    Text rest = arguments;
    if (text_is(text_word(&rest), "-halo"))
        arguments = rest;
    double numbers[3];
    unsigned count = text_numbers(&arguments, numbers, 3);
    if (count > 0)
        *value = (Vec3){numbers[0], numbers[count > 1], numbers[count > 2 ? 2 : 0]};
}

static MtlMap parse_map(Text arguments) {
    static const char *const WORD_OPTIONS[] = {"-blendu",  "-blendv", "-cc",
                                               "-imfchan", "-type",   "-colorspace"};
    static const char *const NUMBER_OPTIONS[] = {"-t", "-mm", "-boost", "-texres"};
    double scale[3] = {1, 1, 1}, offset[3] = {}, bump_multiplier = 1, unused[3];
    MtlMap map = {.scale = {1, 1}};
    for (Text rest = arguments;; arguments = rest) {
        Text option = text_word(&rest);
        if (text_is(option, "-s") || text_is(option, "-o"))
            text_numbers(&rest, text_is(option, "-s") ? scale : offset, 3);
        if (text_is(option, "-bm"))
            text_numbers(&rest, &bump_multiplier, 1);
        if (text_is(option, "-clamp"))
            map.is_clamped = text_is(text_word(&rest), "on");
        for (size_t i = 0; i < COUNT_OF(WORD_OPTIONS); i++)
            if (text_is(option, WORD_OPTIONS[i]))
                text_word(&rest);
        for (size_t i = 0; i < COUNT_OF(NUMBER_OPTIONS); i++)
            if (text_is(option, NUMBER_OPTIONS[i]))
                text_numbers(&rest, unused, 3);
        if (rest.at == option.end)
            break;
    }
    map.path = obj_parse_name(arguments);
    map.bump_multiplier = fabs(bump_multiplier) <= 100 ? bump_multiplier : 1;
    if (fabs(scale[0]) + fabs(scale[1]) + fabs(offset[0]) + fabs(offset[1]) < 1e9)
        for (int axis = 0; axis < 2; axis++)
            map.scale[axis] = scale[axis], map.offset[axis] = offset[axis];
    return map;
}

static void parse_statements(const Definition *definition, Values *values, MtlMap maps[MTL_MAP_COUNT]) {
    for (ValueKind kind = 0; kind < VALUE_COUNT; kind++)
        values->of[kind] = (Vec3){NAN, NAN, NAN};
    for (Text body = definition->body, line; text_line(&body, &line);) {
        Text keyword = text_word(&line);
        for (ValueKind kind = 0; kind < VALUE_COUNT; kind++)
            if (text_is(keyword, VALUE_KEYWORDS[kind]))
                parse_value(line, &values->of[kind]);
        for (size_t i = 0; i < COUNT_OF(MAP_KEYWORDS); i++)
            if (text_is(keyword, MAP_KEYWORDS[i].keyword) &&
                (definition->is_from_blender || !MAP_KEYWORDS[i].is_blender_only))
                maps[MAP_KEYWORDS[i].kind] = parse_map(line);
    }
}

static float clamp_fraction(double value, float fallback) {
    return isnan(value) ? fallback : CLAMP(value, 0, 1);
}

static double get_max_component(Vec3 value) { return fmax(value.x, fmax(value.y, value.z)); }

static float decode_channel(double value, bool is_linear, double max_value) {
    double clamped = value > 0 ? MIN(value, max_value) : 0;
    return is_linear ? clamped : srgb_decode(clamped);
}

static Rgb decode_color(Vec3 value, bool is_linear, double max_value) {
    return (Rgb){decode_channel(value.x, is_linear, max_value), decode_channel(value.y, is_linear, max_value),
                 decode_channel(value.z, is_linear, max_value)};
}

static float resolve_opacity(const Values *values, bool has_opacity_map) {
    double dissolve = values->of[VALUE_D].x, transparency = values->of[VALUE_TR].x;
    // Some exporters write "d 0" for an opacity that the map provides.
    if (!isnan(dissolve))
        return dissolve <= 0 && has_opacity_map ? 1 : clamp_fraction(dissolve, 1);
    // Tr is 1 - d, but MeshLab and others write "Tr 1" for an opaque material.
    if (!isnan(transparency))
        return transparency < 1 ? clamp_fraction(1 - transparency, 1) : 1;
    // Maya writes neither. With "illum 4", its Tf is the opacity of each channel.
    Vec3 filter = values->of[VALUE_TF];
    double mean = (filter.x + filter.y + filter.z) / 3;
    return values->of[VALUE_ILLUM].x == 4 && mean > 0 ? clamp_fraction(mean, 1) : 1;
}

static void resolve_colors(const Values *values, bool is_from_blender, MtlProperties *properties) {
    Vec3 diffuse = values->of[VALUE_KD], emissive = values->of[VALUE_KE];
    if (!is_from_blender && is_byte_color(diffuse.x, diffuse.y, diffuse.z))
        diffuse = vec3_scale(diffuse, 1.0 / 255);
    properties->color = decode_color(diffuse, is_from_blender, 1);
    // Maya writes a black Kd beside a texture. It would hide the shape if the texture is missing.
    properties->has_color = !isnan(diffuse.x) && (rgb_peak(properties->color) > 0 ||
                                                  text_length(properties->maps[MTL_MAP_COLOR].path) == 0);
    // A Ke above 1 is a radiance, not an sRGB colour.
    properties->emissive =
        decode_color(emissive, is_from_blender || get_max_component(emissive) > 1, MAX_EMISSION);
}

static void resolve_reflection(const Values *values, bool is_from_blender, MtlProperties *properties) {
    double exponent = values->of[VALUE_NS].x, illumination = values->of[VALUE_ILLUM].x;
    // Blender writes Ks 0.5 for an ordinary dielectric.
    properties->specular = clamp_fraction(2 * get_max_component(values->of[VALUE_KS]), 1);
    properties->shininess = exponent >= 1 ? MIN(exponent, 1000) : NAN;
    // Blender writes Ns = 1000 (1 - roughness)^2. Otherwise, match the width of the Blinn-Phong lobe.
    double roughness = is_from_blender ? 1 - sqrt(exponent / 1000) : pow(2 / (exponent + 2), 0.25);
    properties->roughness = clamp_fraction(values->of[VALUE_PR].x, clamp_fraction(roughness, NAN));
    // Blender writes the metallic factor as Ka, with one of the illumination models that reflect.
    bool is_blender_metal = is_from_blender && (illumination == 3 || illumination == 6);
    properties->metallic = clamp_fraction(values->of[VALUE_PM].x,
                                          is_blender_metal ? clamp_fraction(values->of[VALUE_KA].x, 0) : 0);
    properties->clearcoat = clamp_fraction(values->of[VALUE_PC].x, 0);
    properties->clearcoat_roughness = clamp_fraction(values->of[VALUE_PCR].x, 0);
    properties->sheen = clamp_fraction(values->of[VALUE_PS].x, 0);
}

// A map_d that names the colour image means its alpha channel, even if the image has none. SketchUp uses that
// channel without a map_d.
static void resolve_color_alpha(bool is_from_sketchup, MtlProperties *properties) {
    Text color = properties->maps[MTL_MAP_COLOR].path, opacity = properties->maps[MTL_MAP_OPACITY].path;
    properties->uses_color_alpha = text_length(opacity) == 0
                                       ? is_from_sketchup
                                       : text_length(opacity) == text_length(color) &&
                                             memcmp(opacity.at, color.at, text_length(color)) == 0;
    if (properties->uses_color_alpha)
        properties->maps[MTL_MAP_OPACITY] = (MtlMap){};
}

static const MtlProperties *parse_definition(const Definition *definition, Arena *arena) {
    MtlProperties properties = {.file = definition->file};
    Values values;
    parse_statements(definition, &values, properties.maps);
    properties.opacity = resolve_opacity(&values, text_length(properties.maps[MTL_MAP_OPACITY].path) > 0);
    resolve_color_alpha(definition->is_from_sketchup, &properties);
    resolve_colors(&values, definition->is_from_blender, &properties);
    resolve_reflection(&values, definition->is_from_blender, &properties);
    return arena_copy(arena, &properties, 1, sizeof properties);
}

bool mtl_find_material(MtlLibrary *library, Text name, const MtlProperties **properties) {
    const void **entry =
        library->definition_count > 0 ? memo_slot(&library->definitions, name.at, text_length(name)) : NULL;
    Definition *definition = entry ? (Definition *)*entry : NULL;
    if (definition && !definition->properties)
        definition->properties = parse_definition(definition, library->import->scratch);
    *properties = definition ? definition->properties : NULL;
    return import_continues(library->import);
}
