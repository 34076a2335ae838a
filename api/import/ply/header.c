#include "api/import/ply/header.h"

enum { MAX_ALIASES = 4 };

static const char *const TYPE_NAMES[PLY_NONE][MAX_ALIASES] = {
    [PLY_I8] = {"char", "int8"},       [PLY_U8] = {"uchar", "uint8", "bool"}, [PLY_I16] = {"short", "int16"},
    [PLY_U16] = {"ushort", "uint16"},  [PLY_I32] = {"int", "int32"},          [PLY_U32] = {"uint", "uint32"},
    [PLY_I64] = {"int64", "longlong"}, [PLY_U64] = {"uint64", "ulonglong"},   [PLY_F16] = {"half", "float16"},
    [PLY_F32] = {"float", "float32"},  [PLY_F64] = {"double", "float64"},
};

static const char *const ROLE_NAMES[ROLE_COUNT][MAX_ALIASES] = {
    [ROLE_X] = {"x"},
    [ROLE_Y] = {"y"},
    [ROLE_Z] = {"z"},
    [ROLE_NX] = {"nx", "normal_x"},
    [ROLE_NY] = {"ny", "normal_y"},
    [ROLE_NZ] = {"nz", "normal_z"},
    [ROLE_U] = {"s", "u", "texture_u", "texture_s"},
    [ROLE_V] = {"t", "v", "texture_v", "texture_t"},
    [ROLE_RED] = {"red", "r", "diffuse_red", "f_dc_0"},
    [ROLE_GREEN] = {"green", "g", "diffuse_green", "f_dc_1"},
    [ROLE_BLUE] = {"blue", "b", "diffuse_blue", "f_dc_2"},
    [ROLE_ALPHA] = {"alpha", "diffuse_alpha"},
    [ROLE_PACKED_COLOR] = {"rgb", "rgba"},
    [ROLE_EDGE_START] = {"vertex1"},
    [ROLE_EDGE_END] = {"vertex2"},
    [ROLE_TEXTURE] = {"texnumber"},
    [ROLE_MATERIAL] = {"material_index"},
    [ROLE_CORNERS] = {"vertex_indices", "vertex_index"},
    [ROLE_CORNER_UVS] = {"texcoord"},
};

static const char *const KIND_NAMES[KIND_OTHER][MAX_ALIASES] = {
    {"vertex"}, {"face", "tristrips"}, {"edge"}, {"material"}};
static const char *const ENCODING_NAMES[][MAX_ALIASES] = {
    {"ascii"}, {"binary_little_endian"}, {"binary_big_endian"}};

// Returns the index of the row of `table` that holds `word`, or `row_count`.
static size_t find_row(Text word, const char *const table[][MAX_ALIASES], size_t row_count) {
    for (size_t row = 0; row < row_count; row++)
        for (size_t i = 0; i < MAX_ALIASES && table[row][i]; i++)
            if (text_is(word, table[row][i]))
                return row;
    return row_count;
}

// An ASCII value is one word whatever its type, so there a type of unknown size is read as a double.
static PlyType parse_type(PlyEncoding encoding, Text *line) {
    Text word = text_word(line);
    PlyType type = find_row(word, TYPE_NAMES, PLY_NONE);
    return type == PLY_NONE && encoding == PLY_ASCII && text_length(word) > 0 ? PLY_F64 : type;
}

// Functions that return a string return an error message, or NULL on success.

static const char *parse_element(const Import *import, PlyHeader *header, Text line) {
    if (header->element_count == PLY_MAX_ELEMENTS)
        return "the PLY has more than 64 elements";
    PlyElement *element = &header->elements[header->element_count++];
    element->name = text_word(&line);
    Text count = text_word(&line);
    int64_t row_count;
    if (!text_integer(&count, &row_count) || count.at < count.end || row_count < 0)
        return "a PLY element needs a name and a count";
    element->row_count = row_count;
    element->has_strips = text_is(element->name, "tristrips");
    element->kind = row_count > 0 ? find_row(element->name, KIND_NAMES, KIND_OTHER) : KIND_OTHER;
    for (PlyRole role = 0; role < ROLE_COUNT; role++)
        element->types[role] = PLY_NONE;
    if (element->kind == KIND_OTHER)
        return NULL;
    const PlyElement *first = header->kinds[element->kind];
    if (!first) {
        header->kinds[element->kind] = element;
        return NULL;
    }
    if (first->has_strips != element->has_strips)
        return "the PLY has both faces and triangle strips; save it with one of the two";
    warnings_add(import->warnings, "unsupported-geometry",
                 "the PLY has several elements named \"%s\"; only the first is drawn",
                 KIND_NAMES[element->kind][element->has_strips]);
    element->kind = KIND_OTHER;
    return NULL;
}

static PlyRole find_role(const PlyElement *element, Text name, PlyProperty property) {
    PlyRole role = find_row(name, ROLE_NAMES, ROLE_COUNT);
    bool is_list = property.length_type != PLY_NONE;
    if (role == ROLE_COUNT || is_list != (role > ROLE_UNUSED) || element->types[role] != PLY_NONE ||
        (is_list && element->kind != KIND_FACE) || (element->has_strips && role != ROLE_CORNERS) ||
        (role == ROLE_PACKED_COLOR && ply_get_type_size(property.type) != sizeof(uint32_t)))
        return ROLE_UNUSED;
    return role;
}

// Colours are never negative, and writers put unsigned bits in signed types, or packed bits in a float.
static PlyType get_storage_type(PlyEncoding encoding, PlyProperty property) {
    if (property.role == ROLE_PACKED_COLOR && encoding != PLY_ASCII)
        return PLY_U32;
    if (property.role < ROLE_RED || property.role > ROLE_ALPHA)
        return property.type;
    return property.type == PLY_I8 ? PLY_U8 : property.type == PLY_I16 ? PLY_U16 : property.type;
}

static const char *parse_property(const Import *import, PlyHeader *header, Text line) {
    if (header->element_count == 0)
        return "a PLY property must follow an element";
    PlyElement *element = &header->elements[header->element_count - 1];
    if (element->property_count == PLY_MAX_PROPERTIES)
        return "a PLY element has more than 1024 properties";
    text_skip_blanks(&line);
    bool is_list = text_take(&line, "list");
    PlyProperty property = {.length_type = is_list ? parse_type(header->encoding, &line) : PLY_NONE};
    property.type = parse_type(header->encoding, &line);
    if (property.type == PLY_NONE || (is_list && property.length_type == PLY_NONE))
        return "the size of a PLY property's type is unknown; use int8 to int64, uint8 to uint64, or float16 "
               "to "
               "float64";

    Text name = text_word(&line);
    property.role = find_role(element, name, property);
    property.type = element->types[property.role] = get_storage_type(header->encoding, property);
    element->has_harmonics |= property.role == ROLE_RED && text_is(name, "f_dc_0");
    element->has_lists |= is_list;
    element->row_size += ply_get_type_size(property.type);
    element->properties = arena_grow(import->scratch, element->properties, &element->property_capacity,
                                     element->property_count + 1, sizeof property);
    if (element->properties)
        element->properties[element->property_count++] = property;
    return NULL;
}

// A line with an unknown keyword is a comment, as in old exporters.
static const char *parse_line(const Import *import, PlyHeader *header, Text keyword, Text line) {
    if (text_is(keyword, "element"))
        return parse_element(import, header, line);
    if (text_is(keyword, "property"))
        return parse_property(import, header, line);
    if (text_is(keyword, "format")) {
        header->encoding = find_row(text_word(&line), ENCODING_NAMES, COUNT_OF(ENCODING_NAMES));
        if (header->encoding == COUNT_OF(ENCODING_NAMES))
            return "a PLY's format is ascii, binary_little_endian or binary_big_endian";
    }
    if (text_is(keyword, "comment") && text_is(text_word(&line), "texturefile")) {
        if (header->texture_count == PLY_MAX_TEXTURES)
            return "the PLY has more than 1024 textures";
        header->textures[header->texture_count++] = text_trim(line);
    }
    return NULL;
}

static const char *check_required_roles(const Import *import, PlyHeader *header) {
    if (header->kinds[KIND_VERTEX] && !ply_has_roles(header->kinds[KIND_VERTEX], ROLE_X, ROLE_Y))
        return "the vertices of the PLY have no x and y";
    if (header->kinds[KIND_FACE] && !ply_has_roles(header->kinds[KIND_FACE], ROLE_CORNERS, ROLE_CORNERS))
        return "the faces of the PLY have no list named vertex_indices";
    const PlyElement *edges = header->kinds[KIND_EDGE];
    if (edges && !ply_has_roles(edges, ROLE_EDGE_START, ROLE_EDGE_END)) {
        warnings_add(import->warnings, "unsupported-geometry",
                     "the edges of the PLY have no vertex1 and vertex2, so they are not drawn");
        header->elements[edges - header->elements].kind = KIND_OTHER;
        header->kinds[KIND_EDGE] = NULL;
    }
    return NULL;
}

static bool starts_with_crlf(Text text) { return text_length(text) >= 2 && memcmp(text.at, "\r\n", 2) == 0; }

const PlyHeader *ply_parse_header(const Import *import) {
    PlyHeader *header = ARENA_ZEROED(import->scratch, PlyHeader, 1);
    Text text = text_of(bytes_without_bom(import->file->bytes)), line;
    text_line(&text, &line);
    // Binary rows may start with the byte of a line feed, so the first line tells a bare CR from CRLF.
    bool has_bare_cr = text.at < text.end && *text.at == '\r' && !starts_with_crlf(text);
    while (import_continues(import) && header && text_line(&text, &line)) {
        Text keyword = text_word(&line);
        bool is_last = text_is(keyword, "end_header");
        const char *error =
            is_last ? check_required_roles(import, header) : parse_line(import, header, keyword, line);
        if (error) {
            text_reject_line(import, keyword.at, error);
            return NULL;
        }
        if (is_last) {
            text.at += !has_bare_cr && starts_with_crlf(text) ? 2 : text.at < text.end;
            header->body = text;
            return header;
        }
    }
    problem_set(import->problem, PROBLEM_INVALID, "%.200s is a truncated PLY: its header has no end_header",
                get_model_file_label(import));
    return NULL;
}
