// Parses the slice extension.
#include "api/import/3mf/parser.h"
#include "api/import/3mf/slices.h"

static const char *parse_slice_stack(Parser *parser, const char **attributes) {
    SliceStack stack = {};
    if (!xml_get_number(attributes, "zbottom", &stack.bottom))
        stack.bottom = 0;
    parser->resource->slice_stack = arena_copy(parser->import->scratch, &stack, 1, sizeof stack);
    return parser->resource->slice_stack ? NULL : XML_INTERRUPTED;
}

static const char *parse_slice_reference(Parser *parser, const char **attributes) {
    Reference reference = {.id = xml_get_index(attributes, "slicestackid"),
                           .path = xml_copy_attribute(parser->import->scratch, attributes, "slicepath")};
    return parser_append_reference(parser, &parser->resource->slice_stack->references, reference);
}

static const char *parse_slice(Parser *parser, const char **attributes) {
    SliceStack *stack = parser->resource->slice_stack;
    Slice slice = {.points = {stack->points.count, stack->points.count},
                   .polygons = {stack->polygons.count, stack->polygons.count}};
    if (!xml_get_number(attributes, "ztop", &slice.top))
        return "a slice needs the number ztop";
    return parser_append(parser, &stack->slices, &slice, 1, sizeof slice);
}

// Returns NULL before the first <slice>.
static Slice *get_current_slice(const SliceStack *stack) {
    return stack->slices.count ? LIST_AT(Slice, stack->slices, stack->slices.count - 1) : NULL;
}

static const char *parse_slice_vertex(Parser *parser, const char **attributes) {
    SliceStack *stack = parser->resource->slice_stack;
    Slice *slice = get_current_slice(stack);
    Vec3 point = {};
    if (!slice || !xml_get_number(attributes, "x", &point.x) || !xml_get_number(attributes, "y", &point.y))
        return "a vertex of a slice stack needs a slice, and the numbers x and y";
    slice->points.end++;
    return parser_append_point(parser, &stack->points, point);
}

static const char *extend_polygon(const Parser *parser, SliceStack *stack, uint32_t index) {
    if (stack->polygons.count == 0)
        return "a segment needs a polygon";
    LIST_AT(Span, stack->polygons, stack->polygons.count - 1)->end++;
    return parser_append(parser, &stack->indices, &index, 1, sizeof index);
}

static const char *parse_polygon(Parser *parser, const char **attributes) {
    SliceStack *stack = parser->resource->slice_stack;
    Slice *slice = get_current_slice(stack);
    if (!slice)
        return "a polygon needs a slice";
    slice->polygons.end++;
    Span polygon = {stack->indices.count, stack->indices.count};
    const char *error = parser_append(parser, &stack->polygons, &polygon, 1, sizeof polygon);
    return error ? error : extend_polygon(parser, stack, xml_get_index(attributes, "startv"));
}

static const char *parse_segment(Parser *parser, const char **attributes) {
    return extend_polygon(parser, parser->resource->slice_stack, xml_get_index(attributes, "v2"));
}

const Element SLICE_ELEMENTS[] = {
    {"vertex", parse_slice_vertex, RESOURCE_SLICE_STACK, RESOURCE_NONE},
    {"segment", parse_segment, RESOURCE_SLICE_STACK, RESOURCE_NONE},
    {"polygon", parse_polygon, RESOURCE_SLICE_STACK, RESOURCE_NONE},
    {"slice", parse_slice, RESOURCE_SLICE_STACK, RESOURCE_NONE},
    {"sliceref", parse_slice_reference, RESOURCE_SLICE_STACK, RESOURCE_NONE},
    {"slicestack", parse_slice_stack, RESOURCE_NONE, RESOURCE_SLICE_STACK},
    {},
};
