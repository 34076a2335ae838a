#include "server/store/aws_xml.h"

#include <time.h>

static void begin_element(void *reader, const char *, const char **) {
    ((AwsXmlReader *)reader)->text_length = 0;
}

static void append_text(void *context, const char *text, int length) {
    AwsXmlReader *reader = context;
    if (reader->text_length + length >= sizeof reader->text) {
        XML_StopParser(reader->parser, false);
        return;
    }
    memcpy(reader->text + reader->text_length, text, length);
    reader->text_length += length;
}

static void end_element(void *context, const char *name) {
    AwsXmlReader *reader = context;
    reader->text[reader->text_length] = '\0';
    reader->handle_element(reader->context, name, reader->text);
    reader->text_length = 0;
}

bool aws_xml_feed(AwsXmlReader *reader, Bytes chunk) {
    if (!reader->parser) {
        if (!(reader->parser = XML_ParserCreate(NULL)))
            return false;
        reader->text_length = 0;
        XML_SetUserData(reader->parser, reader);
        XML_SetElementHandler(reader->parser, begin_element, end_element);
        XML_SetCharacterDataHandler(reader->parser, append_text);
    }
    return XML_Parse(reader->parser, (const char *)chunk.data, (int)chunk.size, false) == XML_STATUS_OK;
}

bool aws_xml_finish(AwsXmlReader *reader) {
    bool is_complete = reader->parser && XML_Parse(reader->parser, NULL, 0, true) == XML_STATUS_OK;
    XML_ParserFree(reader->parser);
    reader->parser = NULL;
    return is_complete;
}

double aws_parse_timestamp(const char *text) {
    struct tm time = {};
    return strptime(text, "%Y-%m-%dT%H:%M:%S", &time) ? (double)timegm(&time) : 0;
}
