// A tree of XML elements that points into the file's bytes. COLLADA exporters write bare ampersands, control
// characters and legacy encodings labelled UTF-8, all of which a conforming parser must reject, so this one
// checks only the nesting of tags.
#pragma once

#include "converter/model/support.h"

typedef struct XmlElement {
    Bytes name;       // without a namespace prefix
    Bytes attributes; // the rest of the start tag
    Bytes text; // the content without comments, if the element has no children; entities are not decoded
    struct XmlElement *parent, *first_child, *next;
    void *converted; // for the reader's use; NULL at first
} XmlElement;

// Returns the root element, or exits with an error.
XmlElement *xml_parse_document(Bytes file, Arena *arena);

// In the functions below `element` may be NULL, and then has no name, children, attributes or text.

bool xml_has_name(const XmlElement *element, const char *name);
// Returns the first of `element` and its later siblings that has this name, or NULL.
XmlElement *xml_find_from(XmlElement *element, const char *name);

static inline XmlElement *xml_find_child(const XmlElement *element, const char *name) {
    return element ? xml_find_from(element->first_child, name) : NULL;
}

#define XML_EACH_CHILD(child, element, name)                                                                 \
    for (XmlElement *child = xml_find_child(element, name); child;                                           \
         (child) = xml_find_from((child)->next, name))

// Returns the element after `element` in document order within `root`, or NULL. `root` may be `element`.
XmlElement *xml_get_next_descendant(const XmlElement *element, const XmlElement *root);
// Returns the first element within `root` that has this name, or NULL.
XmlElement *xml_find_descendant(const XmlElement *root, const char *name);

// Returns the value of an attribute, with entities not decoded; empty if it is absent.
Bytes element_get_attribute(const XmlElement *element, const char *name);
// Returns the text of `element` without the white space around it.
Bytes element_get_text(const XmlElement *element);
// Returns the number at the start of `text`, or `fallback`.
double xml_parse_number(Bytes text, double fallback);
// Returns a copy of `text` with its entities decoded.
char *xml_decode_string(Bytes text, Arena *arena);
