// Streams the elements of an XML file to callbacks. Names are passed without their namespace prefix.
#pragma once

#include "api/import/common/text.h"

// Returned by a handler in place of an error message when the import's problem is set, or will be by
// import_continues.
extern const char XML_INTERRUPTED[];

// All but `begin_element` may be NULL. A returned string is an error message, and ends the parse.
typedef struct XmlHandlers {
    void *context;
    const char *(*begin_element)(void *context, const char *name, const char **attributes);
    void (*end_element)(void *context, const char *name);
    void (*collect_text)(void *context, Text text); // character data, in any number of pieces
    // Called periodically after an end tag. May consume whole elements from the front of `remaining`.
    const char *(*consume_elements)(void *context, Text *remaining);
} XmlHandlers;

// On failure, returns false and sets the import's problem, with the file's name and the line number.
[[nodiscard]] bool xml_read(const Import *import, const NamedFile *file, XmlHandlers handlers);

// Returns the file's name for messages; a bare body has none.
static inline const char *xml_get_file_name(const NamedFile *file) {
    return file->name[0] ? file->name : "the model";
}

// Returns NULL if the attribute is absent.
const char *xml_get_attribute(const char **attributes, const char *name);
// Returns empty text if the attribute is absent.
Text xml_get_text(const char **attributes, const char *name);
// Returns NULL if the attribute is absent or empty, and on allocation failure.
const char *xml_copy_attribute(Arena *arena, const char **attributes, const char *name);
// Returns false if the attribute is absent or not a number.
[[nodiscard]] bool xml_get_number(const char **attributes, const char *name, double *value);
// Returns UINT32_MAX if the attribute is absent or not an integer from 0 to UINT32_MAX - 1.
uint32_t xml_get_index(const char **attributes, const char *name);
// The same for the next word of `text`, which it consumes.
uint32_t xml_consume_index(Text *text);
