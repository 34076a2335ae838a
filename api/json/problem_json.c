#include "api/json/problem_json.h"

#include "api/json/writer.h"

// An escape takes six bytes at most, so texts cut to these lengths always fit.
enum { LONGEST_TITLE = 100, LONGEST_DETAIL = 900, LONGEST_POINTER = 300 };
static_assert(6 * (LONGEST_TITLE + LONGEST_DETAIL + LONGEST_POINTER) + 200 < PROBLEM_JSON_MAX, "it must fit");

static void write_member(Writer *writer, const char *key, const char *text, size_t longest) {
    char cut[LONGEST_DETAIL + 1] = {};
    memcpy(cut, text, strnlen(text, longest));
    write_text(writer, ", \"%s\": ", key);
    write_string(writer, cut);
}

size_t problem_json(char buffer[PROBLEM_JSON_MAX], int status, const char *title, const char *detail,
                    const char *pointer) {
    Writer writer = {.text = buffer, .capacity = PROBLEM_JSON_MAX};
    write_text(&writer, "{\"type\": \"about:blank\", \"status\": %d", status);
    write_member(&writer, "title", title, LONGEST_TITLE);
    write_member(&writer, "detail", detail, LONGEST_DETAIL);
    if (pointer && pointer[0])
        write_member(&writer, "pointer", pointer, LONGEST_POINTER);
    write_text(&writer, "}\n");
    return writer.size;
}
