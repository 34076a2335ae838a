// The state of threemf_read_document, and the element tables through which it calls each extension's parser.
#pragma once

#include "api/import/3mf/document.h"
#include "api/import/3mf/rows.h"
#include "api/import/3mf/xml.h"

typedef struct Parser {
    const Import *import;
    Document *document;
    Resource *resource;       // whose children are being parsed; NULL between resources
    const char *resource_tag; // the name of its element
    uint64_t triangle_count, point_count, reference_count;
    RowReader rows;
    bool omits_operands; // of the current <booleanshape>

    // The <metadata> element whose content is being collected.
    enum { METADATA_IGNORED, METADATA_APPLICATION, METADATA_AUXILIARY_FLAG } metadata;
    char metadata_text[64];
    size_t metadata_length;
} Parser;

// Returns an error message, XML_INTERRUPTED, or NULL on success.
typedef const char *ElementParser(Parser *parser, const char **attributes);

typedef struct Element {
    const char *name;     // without its namespace prefix; NULL ends a table
    ElementParser *parse; // may be NULL
    ResourceKind parent;  // the resource that contains it, or RESOURCE_NONE
    ResourceKind defines; // the resource that it begins, or RESOURCE_NONE
} Element;

extern const Element MATERIAL_ELEMENTS[], LATTICE_ELEMENTS[], SLICE_ELEMENTS[];

// These return what an ElementParser returns.

// list_append in the scratch arena.
static inline const char *parser_append(const Parser *parser, List *list, const void *items, size_t count,
                                        size_t size) {
    return list_append(list, items, count, size, parser->import->scratch) ? NULL : XML_INTERRUPTED;
}

// Both also count the item toward its limit.
const char *parser_append_point(Parser *parser, List *points, Vec3 point);
const char *parser_append_reference(Parser *parser, List *references, Reference reference);
