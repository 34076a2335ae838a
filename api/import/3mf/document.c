// Parses the elements of the core specification and the production extension, and dispatches all others.
#include "api/import/3mf/lattice.h"
#include "api/import/3mf/parser.h"

#include <inttypes.h>
#include <stdlib.h>

const char *document_get_name(const Document *document) { return xml_get_file_name(document->file); }

static void warn_unsupported(const Parser *parser, const char *feature, const char *result) {
    warnings_add(parser->import->warnings, "unsupported-extension", "%.80s in the 3MF has %s; %s",
                 document_get_name(parser->document), feature, result);
}

const char *parser_append_point(Parser *parser, List *points, Vec3 point) {
    return primitives_allowed(parser->import, ++parser->point_count / 3)
               ? parser_append(parser, points, &point, 1, sizeof point)
               : XML_INTERRUPTED;
}

static bool count_reference(Parser *parser) {
    uint64_t max_count = parser->import->limits->objects;
    return ++parser->reference_count <= max_count ||
           problem_set(parser->import->problem, PROBLEM_INVALID,
                       "%.200s in the 3MF has more than %" PRIu64
                       " resources and components; --max-objects raises the limit",
                       document_get_name(parser->document), max_count);
}

const char *parser_append_reference(Parser *parser, List *references, Reference reference) {
    return count_reference(parser) ? parser_append(parser, references, &reference, 1, sizeof reference)
                                   : XML_INTERRUPTED;
}

static const char *parse_vertex(Parser *parser, const char **attributes) {
    Vec3 point;
    if (!xml_get_number(attributes, "x", &point.x) || !xml_get_number(attributes, "y", &point.y) ||
        !xml_get_number(attributes, "z", &point.z))
        return "a vertex needs the numbers x, y and z";
    return parser_append_point(parser, &parser->resource->object.points, point);
}

static const char *parse_triangle_appearance(const Parser *parser, const char **attributes, Object *object) {
    size_t triangle = object->corners.count / 3;
    TriangleProperties own = {triangle,
                              {xml_get_index(attributes, "pid"),
                               {xml_get_index(attributes, "p1"), xml_get_index(attributes, "p2"),
                                xml_get_index(attributes, "p3")}}};
    if (own.properties.entries[0] != NO_INDEX &&
        parser_append(parser, &object->triangle_properties, &own, 1, sizeof own))
        return XML_INTERRUPTED;
    const char *bambu_code = xml_copy_attribute(parser->import->scratch, attributes, "paint_color");
    const char *code =
        bambu_code ? bambu_code : xml_copy_attribute(parser->import->scratch, attributes, "mmu_segmentation");
    if (!code)
        return NULL;
    TrianglePaint paint = {triangle, bambu_code ? PAINT_BAMBU : PAINT_PRUSA, text_of_string(code)};
    return parser_append(parser, &object->triangle_paints, &paint, 1, sizeof paint);
}

static const char *parse_triangle(Parser *parser, const char **attributes) {
    Object *object = &parser->resource->object;
    uint32_t corners[3] = {xml_get_index(attributes, "v1"), xml_get_index(attributes, "v2"),
                           xml_get_index(attributes, "v3")};
    if (MAX(corners[0], MAX(corners[1], corners[2])) >= object->points.count)
        return "v1, v2 or v3 of a triangle is not a vertex index of its object";
    bool has_more_attributes = attributes[6];
    if (!primitives_allowed(parser->import, ++parser->triangle_count) ||
        (has_more_attributes && parse_triangle_appearance(parser, attributes, object)))
        return XML_INTERRUPTED;
    return parser_append(parser, &object->corners, corners, 3, sizeof *corners);
}

static const char *parse_reference(Parser *parser, const char **attributes, List *references) {
    Text printable = xml_get_text(attributes, "printable");
    Reference reference = {.id = xml_get_index(attributes, "objectid"),
                           .path = xml_copy_attribute(parser->import->scratch, attributes, "path"),
                           .transform = AFFINE_IDENTITY,
                           .is_unprintable = text_is(printable, "0") || text_is(printable, "false")};
    if (reference.id == NO_INDEX)
        return "an item or a component needs an integer objectid";
    Text transform = xml_get_text(attributes, "transform");
    bool has_transform = text_skip_blanks(&transform);
    for (int i = 0; has_transform && i < 12; i++)
        if (!text_number(&transform, &reference.transform.m[i % 3][i / 3]))
            return "a transform needs twelve numbers";
    return parser_append_reference(parser, references, reference);
}

static const char *parse_item(Parser *parser, const char **attributes) {
    return parse_reference(parser, attributes, &parser->document->build);
}

static const char *parse_component(Parser *parser, const char **attributes) {
    return parse_reference(parser, attributes, &parser->resource->object.components);
}

// The base object becomes a component, and so do the operands of a union.
static const char *parse_boolean_shape(Parser *parser, const char **attributes) {
    Text operation = xml_get_text(attributes, "operation");
    parser->omits_operands = text_is(operation, "difference") || text_is(operation, "intersection");
    if (parser->omits_operands)
        warn_unsupported(parser, "a boolean difference or intersection", "only its base object is drawn");
    return parse_component(parser, attributes);
}

static const char *parse_boolean_operand(Parser *parser, const char **attributes) {
    return parser->omits_operands ? NULL : parse_component(parser, attributes);
}

static const char *parse_displacement_mesh(Parser *parser, const char **) {
    warn_unsupported(parser, "a displacement mesh", "it is drawn without its displacement");
    return NULL;
}

static const char *parse_level_set(Parser *parser, const char **) {
    warn_unsupported(parser, "a level set", "it is not drawn");
    return NULL;
}

static const char *parse_object(Parser *parser, const char **attributes) {
    Text type = xml_get_text(attributes, "type"), resolution = xml_get_text(attributes, "modelresolution");
    uint32_t entry = xml_get_index(attributes, "pindex");
    parser->resource->object = (Object){
        .settings = {.name = xml_copy_attribute(parser->import->work->arena, attributes, "name"),
                     .role = text_is(type, "other") ? ROLE_AUXILIARY : ROLE_SOLID},
        .properties = {xml_get_index(attributes, "pid"), {entry == NO_INDEX ? 0 : entry, NO_INDEX, NO_INDEX}},
        .slice_stack_id = xml_get_index(attributes, "slicestackid"),
        .slice_path = xml_copy_attribute(parser->import->scratch, attributes, "slicepath"),
        .is_low_resolution = text_is(xml_get_text(attributes, "meshresolution"), "lowres"),
        .is_support = text_is(type, "support")};
    if (text_is(resolution, "lowres") || text_is(resolution, "obfuscated"))
        warn_unsupported(parser, "a low-resolution or obfuscated object", "its alternatives are not read");
    return NULL;
}

static const char *parse_model_metadata(Parser *parser, const char **attributes) {
    if (text_is(xml_get_text(attributes, "name"), "application"))
        parser->metadata = METADATA_APPLICATION;
    return NULL;
}

// Cura writes <metadata name="cura:KEY">, and its older versions <setting key="KEY">.
static const char *parse_object_metadata(Parser *parser, const char **attributes) {
    static const char *const AUXILIARY_FLAGS[] = {"infill_mesh", "cutting_mesh", "anti_overhang_mesh",
                                                  "support_mesh"};
    const char *name = xml_get_attribute(attributes, "name");
    const char *key =
        name && strncmp(name, "cura:", 5) == 0 ? name + 5 : xml_get_attribute(attributes, "key");
    for (size_t i = 0; key && i < COUNT_OF(AUXILIARY_FLAGS); i++)
        if (strcmp(key, AUXILIARY_FLAGS[i]) == 0)
            parser->metadata = METADATA_AUXILIARY_FLAG;
    return NULL;
}

static void collect_metadata_text(void *context, Text text) {
    Parser *parser = context;
    if (parser->metadata == METADATA_IGNORED || (parser->metadata_length == 0 && !text_skip_blanks(&text)))
        return;
    size_t length = MIN(text_length(text), sizeof parser->metadata_text - parser->metadata_length);
    memcpy(parser->metadata_text + parser->metadata_length, text.at, length);
    parser->metadata_length += length;
}

static void apply_metadata(Parser *parser) {
    Text value = text_trim((Text){parser->metadata_text, parser->metadata_text + parser->metadata_length});
    if (parser->metadata == METADATA_APPLICATION)
        parser->document->application = text_copy(parser->import->scratch, value);
    else if (text_is(value, "true"))
        parser->resource->object.settings.role = ROLE_AUXILIARY;
    parser->metadata = METADATA_IGNORED, parser->metadata_length = 0;
}

static bool is_supported_namespace(const char *uri) {
    static const char *const EXTENSIONS[] = {"core/",  "material/",    "production/",       "trianglesets/",
                                             "slice/", "beamlattice/", "booleanoperations/"};
    static const char PREFIX[] = "/3dmanufacturing/";
    const char *prefix = strstr(uri, PREFIX);
    for (size_t i = 0; prefix && i < COUNT_OF(EXTENSIONS); i++)
        if (strncmp(prefix + strlen(PREFIX), EXTENSIONS[i], strlen(EXTENSIONS[i])) == 0)
            return true;
    return false;
}

// A printer must reject a file that requires an unsupported extension, but an image of the rest is useful.
static void check_required_extensions(const Parser *parser, const char **attributes) {
    Text prefixes = xml_get_text(attributes, "requiredextensions");
    for (int i = 0; i < WARNINGS_MAX && text_skip_blanks(&prefixes); i++) {
        Text prefix = text_word(&prefixes);
        for (const char **pair = attributes; *pair; pair += 2)
            if (strncmp(pair[0], "xmlns:", 6) == 0 && strlen(pair[0] + 6) == text_length(prefix) &&
                memcmp(pair[0] + 6, prefix.at, text_length(prefix)) == 0 && !is_supported_namespace(pair[1]))
                warnings_add(parser->import->warnings, "unsupported-extension",
                             "the 3MF requires the extension %.120s, which is not read; parts of the model "
                             "may be missing or differ",
                             pair[1]);
    }
}

static const char *parse_model(Parser *parser, const char **attributes) {
    static const struct {
        const char *name;
        double meters;
    } UNITS[] = {{"micron", 1e-6}, {"millimeter", 1e-3}, {"centimeter", 1e-2},
                 {"inch", 0.0254}, {"foot", 0.3048},     {"meter", 1}};
    Document *document = parser->document;
    Text unit = xml_get_text(attributes, "unit");
    for (size_t i = 0; i < COUNT_OF(UNITS); i++)
        if (text_is(unit, UNITS[i].name))
            document->meters_per_unit = UNITS[i].meters;
    document->unit = text_length(unit) ? length_unit_from_meters(document->meters_per_unit) : UNIT_MILLIMETER;
    check_required_extensions(parser, attributes);
    return NULL;
}

// The most frequent elements come first.
static const Element CORE_ELEMENTS[] = {
    {"triangle", parse_triangle, RESOURCE_OBJECT, RESOURCE_NONE},
    {"vertex", parse_vertex, RESOURCE_OBJECT, RESOURCE_NONE},
    {"component", parse_component, RESOURCE_OBJECT, RESOURCE_NONE},
    {"metadata", parse_object_metadata, RESOURCE_OBJECT, RESOURCE_NONE},
    {"setting", parse_object_metadata, RESOURCE_OBJECT, RESOURCE_NONE},
    {"booleanshape", parse_boolean_shape, RESOURCE_OBJECT, RESOURCE_NONE},
    {"boolean", parse_boolean_operand, RESOURCE_OBJECT, RESOURCE_NONE},
    {"displacementmesh", parse_displacement_mesh, RESOURCE_OBJECT, RESOURCE_NONE},
    {"levelset", parse_level_set, RESOURCE_OBJECT, RESOURCE_NONE},
    {"object", parse_object, RESOURCE_NONE, RESOURCE_OBJECT},
    {"item", parse_item, RESOURCE_NONE, RESOURCE_NONE},
    {"metadata", parse_model_metadata, RESOURCE_NONE, RESOURCE_NONE},
    {"model", parse_model, RESOURCE_NONE, RESOURCE_NONE},
    {},
};

static const Element *find_element(const char *name, ResourceKind parent) {
    static const Element *const TABLES[] = {CORE_ELEMENTS, MATERIAL_ELEMENTS, LATTICE_ELEMENTS,
                                            SLICE_ELEMENTS};
    for (size_t i = 0; i < COUNT_OF(TABLES); i++)
        for (const Element *element = TABLES[i]; element->name; element++)
            if (element->parent == parent && element->name[0] == name[0] && strcmp(element->name, name) == 0)
                return element;
    return NULL;
}

static const char *begin_resource(Parser *parser, const Element *element, const char **attributes) {
    List *resources = &parser->document->resources;
    Resource resource = {.kind = element->defines,
                         .id = xml_get_index(attributes, "id"),
                         .display_id = xml_get_index(attributes, "displaypropertiesid"),
                         .document = parser->document};
    if (resource.id == NO_INDEX)
        return "a resource needs an integer id";
    if (!count_reference(parser) || parser_append(parser, resources, &resource, 1, sizeof resource))
        return XML_INTERRUPTED;
    parser->resource = LIST_AT(Resource, *resources, resources->count - 1);
    parser->resource_tag = element->name;
    return NULL;
}

static const char *begin_element(void *context, const char *name, const char **attributes) {
    Parser *parser = context;
    const Element *element = find_element(name, parser->resource ? parser->resource->kind : RESOURCE_NONE);
    if (!element)
        return NULL;
    const char *error = element->defines ? begin_resource(parser, element, attributes) : NULL;
    return error || !element->parse ? error : element->parse(parser, attributes);
}

static void end_element(void *context, const char *name) {
    Parser *parser = context;
    if (parser->metadata != METADATA_IGNORED)
        apply_metadata(parser);
    if (parser->resource && strcmp(name, parser->resource_tag) == 0)
        parser->resource = NULL;
}

static const char *consume_rows(void *context, Text *remaining) {
    Parser *parser = context;
    if (!parser->resource || parser->resource->kind != RESOURCE_OBJECT)
        return NULL;
    Object *object = &parser->resource->object;
    size_t point_count = object->points.count, corner_count = object->corners.count;
    threemf_read_rows(&parser->rows, remaining, object);
    parser->point_count += object->points.count - point_count;
    parser->triangle_count += (object->corners.count - corner_count) / 3;
    return import_continues(parser->import) &&
                   primitives_allowed(parser->import, MAX(parser->triangle_count, parser->point_count / 3))
               ? NULL
               : XML_INTERRUPTED;
}

static uint64_t make_lookup_key(uint32_t id, bool is_object) { return (uint64_t)id << 1 | is_object; }

static int compare_key_to_resource(const void *key, const void *item) {
    const Resource *resource = item;
    uint64_t a = *(const uint64_t *)key, b = make_lookup_key(resource->id, resource->kind == RESOURCE_OBJECT);
    return (a > b) - (a < b);
}

static int compare_resources(const void *first, const void *second) {
    const Resource *resource = first;
    uint64_t key = make_lookup_key(resource->id, resource->kind == RESOURCE_OBJECT);
    return compare_key_to_resource(&key, second);
}

Document *threemf_read_document(const Import *import, const NamedFile *file, uint64_t *triangle_count) {
    Document *document = arena_copy(import->scratch, &(Document){.file = file}, 1, sizeof(Document));
    Parser parser = {
        .import = import, .document = document, .triangle_count = *triangle_count, .rows.import = import};
    XmlHandlers handlers = {.context = &parser,
                            .begin_element = begin_element,
                            .end_element = end_element,
                            .collect_text = collect_metadata_text,
                            .consume_elements = consume_rows};
    if (!import_continues(import) || !document || !xml_read(import, file, handlers))
        return NULL;
    *triangle_count = parser.triangle_count;
    for (size_t i = 0; i < document->resources.count; i++) {
        Object *object = &LIST_AT(Resource, document->resources, i)->object;
        if (object->lattice && !lattice_tessellate(import, object, triangle_count))
            return NULL;
    }
    if (document->resources.count > 0)
        qsort(document->resources.items, document->resources.count, sizeof(Resource), compare_resources);
    return document;
}

static Resource *find_by_key(const List *resources, uint64_t key) {
    return resources->count
               ? bsearch(&key, resources->items, resources->count, sizeof(Resource), compare_key_to_resource)
               : NULL;
}

Resource *document_find_object(const Document *document, uint32_t id) {
    return find_by_key(&document->resources, make_lookup_key(id, true));
}

const Resource *document_find_resource(const Document *document, uint32_t id) {
    return find_by_key(&document->resources, make_lookup_key(id, false));
}
