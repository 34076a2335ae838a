#include "api/import/import.h"

#include "api/import/3mf/threemf.h"
#include "api/import/arrangement.h"
#include "api/import/converted.h"
#include "api/import/foreign.h"
#include "api/import/gltf/gltf.h"
#include "api/import/obj/obj.h"
#include "api/import/off/off.h"
#include "api/import/ply/ply.h"
#include "api/import/stl/stl.h"

#define READABLE_FORMATS                                                                                     \
    "rasterd reads glTF, GLB, OBJ, STL, PLY, 3MF and OFF, and with its converter FBX, COLLADA and 3DS"

enum { MAX_ARCHIVE_DEPTH = 2 };

// What it means if an upload has several files of one format.
typedef enum Multiplicity { ALTERNATIVES, PARTS_OF_PACKAGE, PARTS_OF_DESIGN } Multiplicity;

typedef struct ModelFormat {
    const char *title; // NULL if foreign_format names it
    bool (*recognize)(Bytes file);
    ModelReader *read;
    Multiplicity multiplicity;
} ModelFormat;

// Of several formats in an upload, the earliest is drawn, since it is likely to hold the most information.
static const ModelFormat FORMATS[] = {
    {"glTF", gltf_recognize, gltf_read, ALTERNATIVES},
    {"3MF", threemf_recognize, threemf_read, PARTS_OF_PACKAGE},
    {"OBJ", obj_recognize, obj_read, ALTERNATIVES},
    {"PLY", ply_recognize, ply_read, ALTERNATIVES},
    {"OFF", off_recognize, off_read, ALTERNATIVES},
    {NULL, converted_recognize, converted_read, ALTERNATIVES},
    {"STL", stl_recognize, stl_read, PARTS_OF_DESIGN},
};

// A file's rank is its index in FORMATS, or one of these. Lower is better.
enum { RANK_ARCHIVE = COUNT_OF(FORMATS), RANK_UNSUPPORTED_MODEL, RANK_OTHER, RANK_METADATA };

static const ModelFormat *detect_format(Bytes file) {
    if (stl_has_exact_size(file)) // its first 80 bytes are arbitrary
        return &FORMATS[COUNT_OF(FORMATS) - 1];
    for (const ModelFormat *format = FORMATS; format < FORMATS + COUNT_OF(FORMATS); format++)
        if (format->recognize(file))
            return format;
    return NULL;
}

static size_t get_rank(const NamedFile *file) {
    if (file_is_metadata(file->name))
        return RANK_METADATA;
    const ModelFormat *format = detect_format(file->bytes);
    if (format)
        return format - FORMATS;
    return file_is_packed(file->bytes)            ? RANK_ARCHIVE
           : foreign_format(file->bytes).is_model ? RANK_UNSUPPORTED_MODEL
                                                  : RANK_OTHER;
}

// The files of the best rank, in the order of the upload.
typedef struct Candidates {
    const NamedFile **items;
    size_t count;
} Candidates;

// Sets `import->file` to the largest of `candidates`. There is at least one file.
static bool select_model(Import *import, Candidates *candidates) {
    const Files *files = import->files;
    import->file = files->items;
    if (files->count == 1)
        return true;
    candidates->items = ARENA_ARRAY(import->scratch, const NamedFile *, files->count);
    size_t best_rank = SIZE_MAX;
    for (const NamedFile *file = files->items; file < files->items + files->count; file++) {
        if (!import_continues(import))
            return false;
        size_t rank = get_rank(file);
        if (rank > best_rank)
            continue;
        if (rank < best_rank)
            best_rank = rank, candidates->count = 0;
        if (candidates->count == 0 || file->bytes.size > import->file->bytes.size)
            import->file = file;
        candidates->items[candidates->count++] = file;
    }
    bool are_alternatives = best_rank < RANK_ARCHIVE ? FORMATS[best_rank].multiplicity == ALTERNATIVES
                                                     : best_rank == RANK_ARCHIVE;
    if (candidates->count > 1 && are_alternatives)
        warnings_add(import->warnings, "several-models",
                     "the upload holds %zu models; the largest, %.160s, is drawn", candidates->count,
                     import->file->name);
    return import_continues(import);
}

static bool report_unsupported_format(const Import *import) {
    const NamedFile *file = import->file;
    const char *description = foreign_format(file->bytes).name;
    if (!file->name[0])
        return problem_set(import->problem, PROBLEM_UNSUPPORTED, "this looks like %s; " READABLE_FORMATS,
                           description);
    return problem_set(import->problem, PROBLEM_UNSUPPORTED,
                       "no model was found: %.200s looks like %s; " READABLE_FORMATS, file->name,
                       description);
}

// Prefixes a reader's error with `file_name`, which may be "", and with `title` unless that is NULL or the
// error names it. Returns false.
static bool add_error_context(Problem *problem, const char *file_name, const char *title) {
    if (problem->kind != PROBLEM_INVALID && problem->kind != PROBLEM_UNSUPPORTED)
        return false;
    Problem original = *problem;
    const char *separator = file_name[0] ? ": " : "";
    problem->kind = PROBLEM_NONE;
    if (!title || strstr(original.detail, title))
        return problem_set(problem, original.kind, "%.160s%s%s", file_name, separator, original.detail);
    return problem_set(problem, original.kind, "%.160s%sthe %s file cannot be read: %s", file_name, separator,
                       title, original.detail);
}

// Returns the "FBX" of "an FBX file" for a converted format. NULL if allocation fails.
static const char *get_title(const Import *import, const ModelFormat *format) {
    if (format->title)
        return format->title;
    const char *title = strchr(foreign_format(import->file->bytes).name, ' ') + 1;
    return arena_printf(import->scratch, "%.*s", (int)strcspn(title, " "), title);
}

// `archive_name` is that of the archive that `import.files` came from, or "".
static bool read_model(Import import, const char *archive_name, int archive_depth, Model *model) {
    Candidates candidates = {};
    if (!import.file && import.files->count == 0)
        return problem_set(import.problem, PROBLEM_UNSUPPORTED,
                           "the upload holds no files; " READABLE_FORMATS);
    if (!import.file && !select_model(&import, &candidates))
        return false;
    const char *name = import.file->name;
    if (archive_depth < MAX_ARCHIVE_DEPTH && file_is_packed(import.file->bytes)) {
        Files inner;
        TaskContext scratch = context_with_arena(import.work, import.scratch);
        if (!files_unpack(*import.file, import.limits, &scratch, &inner, import.problem))
            return add_error_context(import.problem, name, NULL);
        // The content of a gzip keeps its name, and so resolves references among the same files.
        bool is_gzip = inner.count == 1 && inner.items->name == name;
        import.file = is_gzip ? inner.items : NULL;
        import.files = is_gzip ? import.files : &inner;
        return read_model(import, is_gzip ? archive_name : name, archive_depth + 1, model);
    }
    const ModelFormat *format = detect_format(import.file->bytes);
    if (!format)
        return report_unsupported_format(&import);
    bool is_read = format->multiplicity == PARTS_OF_DESIGN && candidates.count > 1
                       ? arrangement_read(&import, format->read, candidates.items, candidates.count, model)
                       : format->read(&import, model);
    // The user's file is the package, not the part that was selected.
    return is_read ||
           add_error_context(import.problem, format->multiplicity == PARTS_OF_PACKAGE ? archive_name : name,
                             get_title(&import, format));
}

bool model_import(const Files *files, const NamedFile *file, const Limits *limits, const TaskContext *work,
                  Model *model, Warnings *warnings, Problem *problem) {
    *model = (Model){};
    SCOPED_CONTEXT scratch = context_create_scratch(work);
    Files indexed = *files;
    if (!scratch.arena || (!indexed.index && !files_build_index(&indexed, NULL, &scratch)))
        return problem_interrupted(problem);
    return read_model((Import){file, &indexed, limits, work, scratch.arena, warnings, problem}, "", 0, model);
}
