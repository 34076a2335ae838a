#include "converter/model/collada/document.h"

// An <input> offset from here on is damage.
enum { MAX_OFFSET = 1024 };

// Exporters reuse an id for elements of different kinds, so the key includes the element's name.
static const void **get_element_slot(ColladaDocument *document, Bytes name, Bytes id) {
    uint8_t key[1024];
    size_t name_size = MIN(name.size, 63), id_size = MIN(id.size, sizeof key - 64);
    memcpy(key, name.data, name_size);
    key[name_size] = '#';
    memcpy(key + name_size + 1, id.data + id.size - id_size, id_size);
    return memo_slot(&document->elements, key, name_size + 1 + id_size);
}

void collada_open_document(Bytes file, SourceScene *scene, ColladaDocument *document) {
    XmlElement *root = xml_parse_document(file, scene->arena);
    if (!xml_has_name(root, "COLLADA"))
        reject_file("its root element is not <COLLADA>");
    Bytes tool = element_get_text(xml_find_descendant(xml_find_child(root, "asset"), "authoring_tool"));
    *document = (ColladaDocument){
        scene, root, xml_decode_string(tool, scene->arena), {.arena = scene->arena}, {.arena = scene->arena}};
    for (XmlElement *element = root; element; element = xml_get_next_descendant(element, root)) {
        Bytes id = element_get_attribute(element, "id");
        const void **slot = id.size ? get_element_slot(document, element->name, id) : NULL;
        if (slot && !*slot)
            *slot = element;
    }
}

XmlElement *collada_find_element(ColladaDocument *document, const char *name, Bytes reference) {
    Bytes id = bytes_from(reference, bytes_start_with(reference, "#"));
    return (XmlElement *)*get_element_slot(document, bytes_of(name), id);
}

XmlElement *collada_resolve_attribute(ColladaDocument *document, const XmlElement *element,
                                      const char *attribute, const char *name) {
    return collada_find_element(document, name, element_get_attribute(element, attribute));
}

const char *collada_get_name(ColladaDocument *document, const XmlElement *element) {
    Bytes name = element_get_attribute(element, "name");
    return xml_decode_string(name.size ? name : element_get_attribute(element, "id"), document->scene->arena);
}

double collada_get_tool_version(const ColladaDocument *document, const char *prefix) {
    const char *found = strstr(document->tool, prefix);
    return found ? xml_parse_number(bytes_of(found + strlen(prefix)), NAN) : NAN;
}

bool collada_has_linear_colors(const ColladaDocument *document) { return strstr(document->tool, "Blender"); }

double *collada_read_numbers(ColladaDocument *document, const XmlElement *element, size_t count,
                             double fallback) {
    size_t parsed_count;
    double *parsed = parse_numbers(document->scene->arena, element_get_text(element), ' ', &parsed_count);
    double *numbers = parsed_count >= count ? parsed : ARENA_ARRAY(document->scene->arena, double, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] = i < parsed_count && isfinite(parsed[i]) ? parsed[i] : fallback;
    return numbers;
}

Affine collada_make_affine(const double *values) {
    Affine transform;
    memcpy(transform.m, values, sizeof transform.m);
    return transform;
}

static ColladaSource parse_names(Bytes text, Arena *arena) {
    LIST(Bytes) names = {};
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && text.data[end] > ' ')
            continue;
        if (end > start)
            LIST_APPEND(arena, &names, (Bytes){text.data + start, end - start});
        start = end + 1;
    }
    return (ColladaSource){.names = names.items, .count = names.count, .stride = 1};
}

// The array's length decides the count, because the accessor's is often wrong.
static ColladaSource parse_source(ColladaDocument *document, const XmlElement *element) {
    static const char *const name_arrays[] = {"Name_array", "IDREF_array", "SIDREF_array"};
    for (size_t i = 0; i < COUNT_OF(name_arrays); i++)
        if (xml_find_child(element, name_arrays[i]))
            return parse_names(element_get_text(xml_find_child(element, name_arrays[i])),
                               document->scene->arena);
    const XmlElement *accessor = xml_find_descendant(element, "accessor");
    const XmlElement *array = xml_find_child(element, "float_array");
    array = array ? array : xml_find_child(element, "int_array");
    array = array ? array : collada_resolve_attribute(document, accessor, "source", "float_array");
    size_t count, offset = collada_get_offset(accessor);
    size_t stride = MAX(to_index(xml_parse_number(element_get_attribute(accessor, "stride"), 1)), 1);
    double *numbers = parse_numbers(document->scene->arena, element_get_text(array), ' ', &count);
    return offset < count ? (ColladaSource){numbers + offset, NULL, (count - offset) / stride, stride}
                          : (ColladaSource){};
}

const ColladaSource *collada_get_source(ColladaDocument *document, const XmlElement *input) {
    static const ColladaSource empty = {};
    XmlElement *element = collada_resolve_attribute(document, input, "source", "source");
    if (element && !element->converted) {
        ColladaSource source = parse_source(document, element);
        element->converted = arena_copy(document->scene->arena, &source, 1, sizeof source);
    }
    return element ? element->converted : &empty;
}

XmlElement *collada_find_input(const XmlElement *element, const char *semantic) {
    XML_EACH_CHILD (input, element, "input")
        if (bytes_equal_string(element_get_attribute(input, "semantic"), semantic))
            return input;
    return NULL;
}

size_t collada_get_offset(const XmlElement *input) {
    return to_index(xml_parse_number(element_get_attribute(input, "offset"), 0));
}

size_t collada_get_index_stride(const XmlElement *element) {
    size_t stride = 1;
    XML_EACH_CHILD (input, element, "input")
        stride = MAX(stride, collada_get_offset(input) + 1);
    if (stride > MAX_OFFSET)
        reject_file("an <input> has the offset %zu", stride - 1);
    return stride;
}
