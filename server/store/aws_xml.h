// A streaming reader of the XML responses of S3 and STS, whose values are the text of leaf elements.
#pragma once

#include "renderer/base/bytes.h"

#include <expat.h>

// Called at each end tag. `text` is the content of a leaf element, and is valid only during the call.
typedef void XmlElementHandler(void *context, const char *name, const char *text);

// Start with {.handle_element = ..., .context = ...}.
typedef struct AwsXmlReader {
    XmlElementHandler *handle_element;
    void *context;
    XML_Parser parser;
    char text[16 << 10]; // a longer text is a parse error
    size_t text_length;
} AwsXmlReader;

// Parses the next `chunk`, of less than 2 GiB. Returns false if the XML is malformed or allocation fails.
[[nodiscard]] bool aws_xml_feed(AwsXmlReader *reader, Bytes chunk);
// Ends the document and frees the parser, after which `reader` can take another document. Returns whether
// the document was complete and well-formed.
bool aws_xml_finish(AwsXmlReader *reader);

// Converts an ISO 8601 time in UTC, such as "2027-01-02T10:15:04Z", to Unix seconds; 0 if it is malformed.
double aws_parse_timestamp(const char *text);
