#include "server/commands/references.h"

#include "api/base/percent.h"
#include "api/import/image/images.h"
#include "api/json/json.h"
#include "renderer/base/vec.h"

#include <ctype.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>
#include <unistd.h>

constexpr size_t MAX_REFERENCE_LENGTH = 1024;
constexpr size_t MAX_CANDIDATE_COUNT = 1 << 20;

constexpr size_t SCAN_BLOCK_SIZE = 64;

// Those of outputs, and those of the files that may name further ones.
static const char *const INDEXED_EXTENSIONS[] = {".png", ".apng", ".jpg", ".jpeg", ".webp",
                                                 ".npy", ".zip",  ".mtl", ".obj",  ".gltf",
                                                 ".glb", ".fbx",  ".dae", ".3ds",  ".gz"};

// Either finds one target, or adds every file that is named to an index.
typedef struct ReferenceSearch {
    LocalFiles *files;
    const LocalFile *referrer;
    Files target; // one item, named by the last component of the target's path
    const struct stat *status;
    size_t candidate_count;
    ReferenceIndex *index; // NULL if there is a target
    const Input *input;
} ReferenceSearch;

static const void **get_referrer_slot(ReferenceIndex *index, const struct stat *status) {
    const uint64_t key[] = {status->st_dev, status->st_ino};
    return memo_slot(&index->referrers_by_inode, key, sizeof key);
}

static void add_to_index(ReferenceSearch *search, const struct stat *status) {
    const void **slot = get_referrer_slot(search->index, status);
    if (slot)
        *slot = !*slot || *slot == search->input ? (const void *)search->input : search->index->inputs;
}

// Tries `reference` as the operating system resolves it, and then as the readers do.
static bool resolves_to_target(ReferenceSearch *search, const char *reference) {
    if (++search->candidate_count > MAX_CANDIDATE_COUNT)
        return true;
    const char *referrer_path = search->referrer->path;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s%s",
             *reference == '/' ? 0 : (int)(basename(referrer_path) - referrer_path), referrer_path,
             reference);
    struct stat status;
    bool exists = stat(path, &status) == 0;
    Files neighbors = {.neighbors = &search->files->neighbors};
    if (search->index) {
        if (exists)
            add_to_index(search, &status);
        files_find(&neighbors, search->referrer->file.name, reference); // adds it to the loaded files
        return false;
    }
    if (exists && is_same_file(&status, search->status))
        return true;
    return files_find(&search->target, "", basename(reference)) &&
           files_find(&neighbors, search->referrer->file.name, reference) &&
           local_files_contain(search->files, search->status);
}

// A path may hold spaces, and may follow a keyword, options or a URI scheme, so each possible start is tried.
static bool has_suffix_to_target(ReferenceSearch *search, const char *text) {
    char path[MAX_REFERENCE_LENGTH + 1];
    snprintf(path, sizeof path, "%s", text);
    for (char *slash = path; (slash = strchr(slash, '\\'));)
        *slash = '/';
    for (const char *start = path; *start; start++)
        if ((start == path || strchr(" '=:,(", start[-1])) && resolves_to_target(search, start))
            return true;
    return false;
}

// Each decodes `text` in place.
typedef void TextDecoder(char *text);

static void decode_json_escapes(char *text) {
    SCOPED_CONTEXT scratch = {.arena = strchr(text, '\\') ? arena_create(NULL) : NULL};
    const char *literal = scratch.arena ? arena_printf(scratch.arena, "\"%s\"", text) : NULL;
    const cJSON *string = literal ? json_parse_in(bytes_of(literal), "a path", &scratch, &(Problem){}) : NULL;
    if (string && string->valuestring)
        memcpy(text, string->valuestring, strlen(string->valuestring) + 1);
}

static void decode_xml_entities(char *text) {
    static const char *const ENTITIES[][2] = {{"&amp;", "&"}, {"&apos;", "'"}, {"&quot;", "\""}};
    for (; (text = strchr(text, '&')); text++)
        for (size_t i = 0; i < COUNT_OF(ENTITIES); i++) {
            size_t length = strlen(ENTITIES[i][0]);
            if (strncmp(text, ENTITIES[i][0], length) == 0) {
                memmove(text + 1, text + length, strlen(text + length) + 1);
                *text = *ENTITIES[i][1];
                break;
            }
        }
}

static bool is_delimiter(uint8_t byte) { return byte < ' ' || byte == '"' || byte == '<' || byte == '>'; }

// Tries the string that ends at the offset `end` of `contents`, as it is and after each decoding.
static bool is_string_to_target(ReferenceSearch *search, Bytes contents, size_t end) {
    static TextDecoder *const DECODERS[] = {decode_json_escapes, decode_xml_entities, percent_decode};
    size_t length = 0;
    while (length < MIN(end, MAX_REFERENCE_LENGTH) && !is_delimiter(contents.data[end - length - 1]))
        length++;
    char text[MAX_REFERENCE_LENGTH + 1] = "";
    memcpy(text, contents.data + end - length, length);
    bool is_found = has_suffix_to_target(search, text);
    for (size_t i = 0; !is_found && i < COUNT_OF(DECODERS); i++) {
        length = strlen(text);
        DECODERS[i](text);
        is_found = strlen(text) < length && has_suffix_to_target(search, text);
    }
    return is_found;
}

// Tries the string that ends in `ending`, if that is at `offset` in any letter case.
static bool is_ending_to_target(ReferenceSearch *search, Bytes contents, size_t offset, const char *ending) {
    size_t length = strlen(ending);
    return offset + length <= contents.size &&
           strncasecmp((const char *)contents.data + offset, ending, length) == 0 &&
           is_string_to_target(search, contents, offset + length);
}

// Returns whether a dot and a letter start at `text`, or ".3d". Has no branch, so that its callers vectorize.
static inline bool is_extension_start(const uint8_t *text) {
    return (text[0] == '.') &
           (((uint8_t)((text[1] | ' ') - 'a') < 26) | ((text[1] == '3') & ((text[2] | ' ') == 'd')));
}

// Reads SCAN_BLOCK_SIZE + 2 bytes.
static bool block_has_extension(const uint8_t *block) {
    uint8_t is_found = 0;
    for (size_t i = 0; i < SCAN_BLOCK_SIZE; i++)
        is_found |= is_extension_start(block + i);
    return is_found;
}

static bool search_for_extensions(ReferenceSearch *search, Bytes contents) {
    const char *output_extension = strrchr(basename(search->index->output), '.');
    for (size_t start = 0; start < contents.size; start += SCAN_BLOCK_SIZE) {
        if (start + SCAN_BLOCK_SIZE + 2 <= contents.size && !block_has_extension(contents.data + start))
            continue;
        for (size_t offset = start; offset < MIN(start + SCAN_BLOCK_SIZE, contents.size); offset++) {
            if (contents.data[offset] != '.')
                continue;
            if (output_extension && is_ending_to_target(search, contents, offset, output_extension))
                return true;
            for (size_t i = 0; i < COUNT_OF(INDEXED_EXTENSIONS); i++)
                if (is_ending_to_target(search, contents, offset, INDEXED_EXTENSIONS[i]))
                    return true;
        }
    }
    return false;
}

static bool search_contents(ReferenceSearch *search, Bytes contents) {
    if (search->index)
        return search_for_extensions(search, contents);
    const char *name = search->target.items->name, *dot = strrchr(name, '.');
    const char *ending = dot ? dot : name;
    for (size_t i = 0; i < contents.size; i++)
        if (tolower(contents.data[i]) == tolower((unsigned char)*ending) &&
            is_ending_to_target(search, contents, i, ending))
            return true;
    return false;
}

// A model in a zip references only that zip's entries, but a gzipped one references its neighbors.
static bool search_referrer(ReferenceSearch *search) {
    NamedFile file = search->referrer->file;
    if (!bytes_start_with(file.bytes, "\x1F\x8B"))
        return !image_format(file.bytes) && search_contents(search, file.bytes);
    SCOPED_CONTEXT scratch = {.arena = account_arena(search->files->account)};
    if (scratch.arena && file_gunzip(&file.bytes, &LIMITS_DEFAULT, &scratch, &(Problem){}))
        return search_contents(search, file.bytes);
    // A damaged gzip must not fail the outputs of the other inputs.
    return !search->index || !scratch.arena || arena_failed(scratch.arena);
}

static bool search_for_name(LocalFiles *files, const char *name, const struct stat *status) {
    ReferenceSearch search = {
        files, files->loaded, {.items = &(NamedFile){.name = name}, .count = 1}, .status = status};
    if (search.referrer && !files_build_index(&search.target, NULL, &(TaskContext){.arena = files->arena}))
        return true;
    while (search.referrer && !search_referrer(&search))
        search.referrer = search.referrer->next;
    return search.referrer != NULL;
}

bool references_include(LocalFiles *files, const char *path, const struct stat *status) {
    char real_path[PATH_MAX];
    return search_for_name(files, basename(path), status) ||
           (realpath(path, real_path) && strcmp(basename(real_path), basename(path)) != 0 &&
            search_for_name(files, basename(real_path), status));
}

// An OBJ whose mtllib is missing uses the MTL file of its own name.
static void load_default_library(ReferenceSearch *search) {
    const char *name = search->referrer->file.name;
    if (!path_has_extension(name, (const char *const[]){".obj", NULL}))
        return;
    char library[PATH_MAX];
    snprintf(library, sizeof library, "%.*s.mtl", (int)(strrchr(name, '.') - name), name);
    files_find(&(Files){.neighbors = &search->files->neighbors}, "", library);
}

// Searches the loaded files, and then those that each pass has loaded. Returns false if it cannot be
// completed.
static bool index_loaded_files(ReferenceSearch *search) {
    const LocalFiles *files = search->files;
    for (const LocalFile *end = NULL, *first; (first = files->loaded) != end; end = first)
        for (search->referrer = first; search->referrer != end; search->referrer = search->referrer->next) {
            add_to_index(search, &search->referrer->contents.status);
            load_default_library(search);
            if (search_referrer(search))
                return false;
        }
    return !arena_failed(files->arena);
}

// An input that cannot be loaded names nothing, and a stream is not opened. `listings` is shared between the
// inputs, so that a directory is listed once. Returns false if the search cannot be completed.
static bool index_input(ReferenceIndex *index, const Input *input, Memo *listings, Account *account) {
    struct stat status;
    bool is_regular =
        strcmp(input->path, "-") != 0 && stat(input->path, &status) == 0 && S_ISREG(status.st_mode);
    int descriptor = is_regular ? open(input->path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return true;
    LocalFiles files;
    bool is_complete = local_files_open(&files, input->path, input->root_directory, account, NULL);
    files.listings_by_path = *listings;
    if (is_complete && local_files_load_input(&files, input->path, descriptor, &status))
        is_complete = index_loaded_files(&(ReferenceSearch){.files = &files, .index = index, .input = input});
    *listings = files.listings_by_path;
    local_files_close(&files);
    close(descriptor);
    return is_complete;
}

bool reference_index_has_other_referrer(ReferenceIndex *index, const Input *input, const struct stat *status,
                                        Account *account) {
    const Inputs *inputs = index->inputs;
    if (inputs->count == 1)
        return false;
    if (!index->is_built) {
        index->is_built = true;
        index->referrers_by_inode.arena = index->arena;
        Memo listings = {.arena = index->arena};
        for (size_t i = 0; i < inputs->count && !index->is_incomplete; i++)
            index->is_incomplete = !index_input(index, &inputs->items[i], &listings, account);
    }
    const void **slot = get_referrer_slot(index, status);
    return index->is_incomplete || arena_failed(index->arena) || (*slot && *slot != input);
}
