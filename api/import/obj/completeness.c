#include "api/import/obj/completeness.h"

#include <inttypes.h>

enum { MIN_UNUSED_TRAILING_POINTS = 3 };

static size_t count_directives(const ObjData *obj, DirectiveKind kind) {
    size_t count = 0;
    for (size_t i = 0; i < obj->counts.directives; i++)
        count += obj->directives[i].kind == kind;
    return count;
}

// Returns the face count in the header comment of MeshLab or ZBrush, or -1.
static int64_t get_declared_face_count(Bytes file) {
    Text rest;
    int64_t count;
    bool has_comment = text_find_header_comment(file, "# Faces:", &rest) ||
                       text_find_header_comment(file, "#Face Count", &rest);
    return has_comment && text_skip_blanks(&rest) && text_integer(&rest, &count) ? count : -1;
}

static size_t count_slashes(Text word) {
    size_t count = 0;
    for (; word.at < word.end; word.at++)
        count += *word.at == '/';
    return count;
}

// Whether the file ends, without a line break, in an `f` statement that lacks corners or part of one.
static bool ends_in_partial_face(Bytes file) {
    Text text = text_of(file), line = {text.end, text.end};
    while (line.at > text.at && !is_line_end(line.at[-1]))
        line.at--;
    if (!text_is(text_word(&line), "f"))
        return false;
    Text first = text_word(&line), last = first;
    size_t corner_count = 1;
    for (; text_skip_blanks(&line) && *line.at != '#'; corner_count++)
        last = text_word(&line);
    return corner_count < 3 || count_slashes(last) < count_slashes(first) ||
           (last.end[-1] == '/' && first.end[-1] != '/');
}

// Counts the points after the last one that a face uses. A result below MIN_UNUSED_TRAILING_POINTS is only an
// upper bound, which lets the search stop at once in a complete file.
static size_t count_unused_trailing_points(const ObjData *obj) {
    size_t count = obj->counts.points;
    for (int mode = 0; mode < MESH_MODE_COUNT; mode++)
        for (size_t i = obj->counts.corners[mode]; i > 0 && count >= MIN_UNUSED_TRAILING_POINTS; i--)
            count = MIN(count, obj->counts.points - 1 - obj->corners[mode].points[i - 1]);
    return count;
}

static void warn_if_truncated(const Import *import, const ObjData *obj) {
    const ObjCounts *counts = &obj->counts;
    int64_t declared_count = get_declared_face_count(import->file->bytes);
    size_t unused_count = count_unused_trailing_points(obj);
    if (obj_count_primitives(counts) == 0) {
        if (declared_count != 0)
            warnings_add(import->warnings, "truncated-file",
                         "the OBJ has %zu vertices and no faces, so it may be truncated; the vertices are "
                         "drawn as points",
                         counts->points);
    } else if (declared_count > (int64_t)counts->faces[MESH_TRIANGLES] &&
               declared_count != (int64_t)obj_count_triangles(counts)) {
        warnings_add(import->warnings, "truncated-file",
                     "the OBJ may be truncated: its header declares %" PRId64 " faces, but it has %zu",
                     declared_count, counts->faces[MESH_TRIANGLES]);
    } else if (ends_in_partial_face(import->file->bytes)) {
        warnings_add(import->warnings, "truncated-file", "the OBJ is truncated: its last face is incomplete");
    } else if (unused_count >= MIN_UNUSED_TRAILING_POINTS) {
        warnings_add(import->warnings, "truncated-file",
                     "the OBJ may be truncated: no face uses its last %zu vertices", unused_count);
    }
}

bool obj_check_completeness(const Import *import, const ObjData *obj) {
    size_t free_form_count = count_directives(obj, DIRECTIVE_FREE_FORM);
    if (count_directives(obj, DIRECTIVE_CALL) > 0)
        warnings_add(import->warnings, "unsupported-geometry",
                     "the OBJ includes other files with \"call\"; they are not drawn");
    if (free_form_count == 0)
        warn_if_truncated(import, obj);
    else if (obj_count_primitives(&obj->counts) == 0)
        return problem_set(import->problem, PROBLEM_INVALID,
                           "%.200s has only free-form OBJ surfaces or curves (surf, curv), which are not "
                           "supported; export it as a polygon mesh",
                           get_model_file_label(import));
    else
        warnings_add(import->warnings, "unsupported-geometry",
                     "%zu free-form surfaces or curves (surf, curv) of the OBJ are not drawn; export them as "
                     "a polygon mesh",
                     free_form_count);
    return true;
}
