// A COLLADA document: references between its elements, and its <source> arrays.
#pragma once

#include "converter/model/collada/xml.h"
#include "converter/model/scene.h"

typedef struct ColladaDocument {
    SourceScene *scene;
    XmlElement *root;
    const char *tool;   // its <authoring_tool>; may be ""
    Memo elements;      // by element name and id
    Memo nodes_by_name; // of SourceNode, by sid and by name; filled on first use
} ColladaDocument;

void collada_open_document(Bytes file, SourceScene *scene, ColladaDocument *document);
// Returns the element with this name whose id is `reference`, which may start with '#'; NULL if there is
// none.
XmlElement *collada_find_element(ColladaDocument *document, const char *name, Bytes reference);
// Returns the element with this name that the attribute `attribute` of `element` refers to, or NULL.
XmlElement *collada_resolve_attribute(ColladaDocument *document, const XmlElement *element,
                                      const char *attribute, const char *name);
// Returns the name of `element`, or else its id; "" if it has neither.
const char *collada_get_name(ColladaDocument *document, const XmlElement *element);
// Returns the number after `prefix` in the name of the authoring tool; NaN if there is none.
double collada_get_tool_version(const ColladaDocument *document, const char *prefix);
// Returns whether the document's colours are linear. They are sRGB from all exporters but Blender.
bool collada_has_linear_colors(const ColladaDocument *document);
// Parses the text of `element`, which may be NULL. Returns `count` numbers, padded with `fallback`.
double *collada_read_numbers(ColladaDocument *document, const XmlElement *element, size_t count,
                             double fallback);
// Returns the transform for the 16 `values` of a row-major matrix.
Affine collada_make_affine(const double *values);

// The elements of a <source>: numbers, or names with a stride of 1.
typedef struct ColladaSource {
    double *numbers; // NULL for a source of names
    const Bytes *names;
    size_t count, stride;
} ColladaSource;

// Returns the source that the <input> element `input` refers to, parsing it on first use. It has no elements
// if `input` is NULL or its reference is broken.
const ColladaSource *collada_get_source(ColladaDocument *document, const XmlElement *input);
// Returns the first <input> child of `element` with this semantic, or NULL.
XmlElement *collada_find_input(const XmlElement *element, const char *semantic);
// Returns the number of indices for each corner or weight: the greatest offset of an <input> child, plus 1.
size_t collada_get_index_stride(const XmlElement *element);
// Returns the attribute "offset" of `input`.
size_t collada_get_offset(const XmlElement *input);
