#include "api/import/ply/layout.h"

#include "api/import/ply/values.h"

enum { ROWS_PER_CHUNK = 1 << 13, MAX_QUOTED_NAME_LENGTH = 60 };

// Skips one row, and adds its corners to `cursor`. A polygon with fewer than three repeats its last. A
// malformed ASCII row passes, because the second pass reports it.
static inline bool skip_row(PlyEncoding encoding, const PlyElement *element, Text *text, PlyCursor *cursor) {
    Text line, *row = encoding == PLY_ASCII ? &line : text;
    if (encoding == PLY_ASCII && !ply_read_line(text, &line))
        return false;
    if (encoding == PLY_ASCII && element->kind != KIND_FACE)
        return true;
    for (const PlyProperty *property = element->properties;
         property < element->properties + element->property_count; property++) {
        size_t length;
        if (!ply_read_length(encoding, row, property, &length))
            return encoding == PLY_ASCII;
        if (property->role == ROLE_CORNERS && length > 0)
            cursor->face++, cursor->corner += MAX(length, 3);
        if (property->role == ROLE_CORNERS && encoding == PLY_ASCII)
            return true;
        if (!ply_skip_values(encoding, row, property->type, length))
            return encoding == PLY_ASCII;
    }
    return true;
}

// Skips rows until cursor->row is `end_row`, or the data ends.
[[gnu::flatten]] static void skip_rows(PlyEncoding encoding, const PlyElement *element, size_t end_row,
                                       Text *text, PlyCursor *cursor) {
    Text rest = *text;
    PlyCursor position = *cursor;
    if (encoding != PLY_ASCII && !element->has_lists) {
        size_t row_count = MIN(end_row - position.row, text_length(rest) / element->row_size);
        rest.at += row_count * element->row_size, position.row += row_count;
    } else if (encoding == PLY_LITTLE_ENDIAN) { // the common case, in a loop that is compiled for it
        while (position.row < end_row && skip_row(PLY_LITTLE_ENDIAN, element, &rest, &position))
            position.row++;
    } else {
        while (position.row < end_row && skip_row(encoding, element, &rest, &position))
            position.row++;
    }
    *text = rest, *cursor = position;
}

static int get_name_length(const PlyElement *element) {
    return (int)MIN(text_length(element->name), MAX_QUOTED_NAME_LENGTH);
}

// Adds the rows of `element` up to `end_row`.
static bool add_chunks(const Import *import, PlyEncoding encoding, const PlyElement *element, size_t end_row,
                       Text *text, PlyLayout *layout) {
    PlyCursor *cursor = &layout->totals[element->kind];
    if (element->kind == KIND_OTHER)
        *cursor = (PlyCursor){};
    while (cursor->row < end_row) {
        PlyChunk chunk = {element, *text, *cursor, MIN(end_row - cursor->row, ROWS_PER_CHUNK)};
        skip_rows(encoding, element, cursor->row + chunk.row_count, text, cursor);
        if (cursor->row < chunk.first.row + chunk.row_count)
            return problem_set(
                import->problem, PROBLEM_INVALID,
                "%.200s is a truncated PLY: its header declares %zu of \"%.*s\", but it holds %zu",
                get_model_file_label(import), end_row, get_name_length(element), element->name.at,
                cursor->row);
        layout->chunks = arena_grow(import->scratch, layout->chunks, &layout->chunk_capacity,
                                    layout->chunk_count + 1, sizeof chunk);
        if (!layout->chunks || !import_continues(import))
            return problem_interrupted(import->problem);
        if (element->kind != KIND_OTHER)
            layout->chunks[layout->chunk_count++] = chunk;
    }
    return true;
}

// Whether `line` has exactly the numbers of one row.
static bool is_ascii_row(const PlyElement *element, Text line) {
    for (size_t i = 0; i < element->property_count; i++) {
        size_t length;
        if (!ply_read_length(PLY_ASCII, &line, &element->properties[i], &length))
            return false;
        for (double value; length > 0; length--)
            if (!text_number(&line, &value))
                return false;
    }
    return !text_skip_blanks(&line);
}

// Returns the number of rows in `text`, or 0 unless it consists of rows of `element` and padding.
static size_t count_whole_rows(const Import *import, PlyEncoding encoding, const PlyElement *element,
                               Text text) {
    size_t count = 0;
    for (const char *data_end = text_trim_padding(text).end; text.at < data_end; count++) {
        Text line;
        if (count % ROWS_PER_CHUNK == 0 && is_cancelled(import->work))
            return 0;
        if (encoding == PLY_ASCII && !ply_read_line(&text, &line))
            break;
        if (encoding == PLY_ASCII ? !is_ascii_row(element, line)
                                  : !skip_row(encoding, element, &text, &(PlyCursor){}))
            return 0;
    }
    return count;
}

// Whether the end of the file is only padding, or a remark.
static bool is_ignorable(PlyEncoding encoding, Text text) {
    if (encoding != PLY_ASCII)
        return text_is_printable(text);
    double value;
    for (Text line; text_line(&text, &line);)
        if (text_number(&line, &value))
            return false;
    return true;
}

// `element` is the last one with rows, or NULL.
static bool add_undeclared_rows(const Import *import, PlyEncoding encoding, const PlyElement *element,
                                Text text, PlyLayout *layout) {
    if (is_ignorable(encoding, text))
        return true;
    size_t count =
        element && element->kind != KIND_OTHER ? count_whole_rows(import, encoding, element, text) : 0;
    if (count == 0) {
        warnings_add(import->warnings, "trailing-data",
                     "the PLY has %zu bytes after the rows that its header declares; they are not drawn",
                     text_length(text));
        return import_continues(import);
    }
    warnings_add(import->warnings, "wrong-count",
                 "the header of the PLY declares %zu of \"%.*s\", but it holds %zu; all are drawn",
                 element->row_count, get_name_length(element), element->name.at, element->row_count + count);
    return add_chunks(import, encoding, element, element->row_count + count, &text, layout);
}

bool ply_scan_layout(const Import *import, const PlyHeader *header, PlyLayout *layout) {
    *layout = (PlyLayout){};
    Text text = header->body;
    const PlyElement *last = NULL;
    for (const PlyElement *element = header->elements; element < header->elements + header->element_count;
         element++) {
        if (element->row_count == 0 || element->property_count == 0)
            continue;
        if (!add_chunks(import, header->encoding, element, element->row_count, &text, layout))
            return false;
        last = element;
    }
    return add_undeclared_rows(import, header->encoding, last, text, layout);
}
