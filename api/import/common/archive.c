// Unpacks gzip and zip files.
#include "api/import/common/files.h"

#include "api/import/common/file_name.h"
#include "api/import/common/integers.h"
#include "renderer/base/vec.h"

#include <inttypes.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <zip.h>

enum { MAX_ENTRIES = 65535, INFLATE_STEP = 4 << 20 };
enum { ANY_RATIO_MIB = 256, MAX_RATIO = 100 };

bool file_is_metadata(const char *name) {
    const char *slash = strrchr(name, '/');
    return strncmp(slash ? slash + 1 : name, "._", 2) == 0 || strstr(name, "__MACOSX/");
}

// No large model has the compression ratio of a zip bomb, which is therefore rejected well below the limit.
static uint64_t get_max_inflated_size(size_t packed_size, const Limits *limits) {
    return MIN(limits->inflated_mib, MAX(ANY_RATIO_MIB, (uint64_t)packed_size * MAX_RATIO >> 20)) << 20;
}

static bool report_too_large(const char *kind, const Limits *limits, Problem *problem) {
    return problem_set(problem, PROBLEM_INVALID,
                       "the %s inflates too far: the limit is %" PRIu64
                       " MiB (--max-inflated), and past %d MiB also %d times its own size",
                       kind, limits->inflated_mib, ANY_RATIO_MIB, MAX_RATIO);
}

// Inflates all members of a gzip, or one bare deflate stream, and keeps the output if it fits `capacity`.
// Stops as soon as there is more than `max_size`. Returns the size, or -1 for a damaged or cut-off stream.
static int64_t inflate_stream(Bytes input, bool gzip, uint8_t *output, size_t capacity, uint64_t max_size,
                              const TaskContext *work) {
    struct inflate_state state;
    uint8_t overflow[1 << 16];
    uint64_t size = 0;
    do {
        isal_inflate_init(&state);
        state.crc_flag = gzip ? ISAL_GZIP : ISAL_DEFLATE;
        while (state.block_state != ISAL_BLOCK_FINISH && size <= max_size) {
            uint32_t input_size = MIN(input.size, INFLATE_STEP);
            uint32_t output_size = size < capacity ? MIN(capacity - size, INFLATE_STEP) : sizeof overflow;
            state.next_in = (uint8_t *)input.data, state.avail_in = input_size;
            state.next_out = size < capacity ? output + size : overflow, state.avail_out = output_size;
            if (isal_inflate(&state) != ISAL_DECOMP_OK || is_cancelled(work))
                return -1;
            if (state.avail_in == input_size && state.avail_out == output_size &&
                state.block_state != ISAL_BLOCK_FINISH)
                return -1;
            input = bytes_from(input, input_size - state.avail_in);
            size += output_size - state.avail_out;
        }
    } while (gzip && size <= max_size && bytes_start_with(input, "\x1F\x8B"));
    return size;
}

// The size in a gzip's trailer is that of its last member, modulo 4 GiB, and may be false. It is only the
// initial capacity, and is ignored if it implies a higher compression ratio than the text of a model has.
static bool gunzip(Bytes *file, const Limits *limits, const TaskContext *work, Problem *problem) {
    uint32_t declared_size = 0;
    if (file->size >= sizeof declared_size)
        memcpy(&declared_size, file->data + file->size - sizeof declared_size, sizeof declared_size);
    uint64_t max_size = get_max_inflated_size(file->size, limits);
    for (size_t capacity = declared_size <= max_size && declared_size / 32 <= file->size ? declared_size : 0;
         ;) {
        uint8_t *output = arena_alloc(work->arena, capacity, 1);
        int64_t size = output ? inflate_stream(*file, true, output, capacity, max_size, work) : -1;
        if (!output || is_cancelled(work))
            return problem_interrupted(problem);
        if (size < 0)
            return problem_set(problem, PROBLEM_INVALID, "the gzip is damaged or cut off");
        if ((uint64_t)size > max_size)
            return report_too_large("gzip", limits, problem);
        if ((size_t)size <= capacity) {
            *file = (Bytes){output, size};
            return true;
        }
        capacity = size;
    }
}

static bool report_entry_error(const char *name, const char *reason, Problem *problem) {
    return problem_set(problem, PROBLEM_INVALID, "\"%s\" in the zip cannot be read: %s", name, reason);
}

// Reads exactly `size` bytes, and then the end of the entry, at which libzip checks its CRC.
static bool read_entry(zip_t *zip, const zip_stat_t *entry, zip_flags_t flags, uint8_t *data, size_t size,
                       const TaskContext *work, Problem *problem) {
    zip_file_t *stream = zip_fopen_index(zip, entry->index, flags);
    if (!stream)
        return report_entry_error(entry->name, zip_strerror(zip), problem);
    size_t done = 0;
    zip_int64_t read_size = 1;
    for (; read_size > 0 && done < size && !is_cancelled(work); done += MAX(read_size, 0))
        read_size = zip_fread(stream, data + done, MIN(size - done, INFLATE_STEP));
    uint8_t extra_byte;
    bool is_complete = done == size && zip_fread(stream, &extra_byte, 1) == 0;
    zip_fclose(stream);
    return is_complete || (is_cancelled(work) ? problem_interrupted(problem)
                                              : report_entry_error(entry->name, "it is damaged", problem));
}

// libzip reads the entries sequentially. ISA-L inflates them in parallel, and faster than libzip's zlib.
typedef struct DeflatedEntry {
    zip_stat_t entry;
    uint8_t *packed, *data;
    bool is_valid;
} DeflatedEntry;

typedef struct Inflation {
    const TaskContext *work;
    Arena *scratch;
    DeflatedEntry *items;
    size_t count;
} Inflation;

static void inflate_entry(void *context, size_t index, unsigned) {
    const Inflation *inflation = context;
    DeflatedEntry *item = &inflation->items[index];
    size_t size = item->entry.size;
    item->is_valid = inflate_stream((Bytes){item->packed, item->entry.comp_size}, false, item->data, size,
                                    size, inflation->work) == (int64_t)size &&
                     crc32_gzip_refl(0, item->data, size) == item->entry.crc;
}

static bool inflate_entries(Inflation *inflation, Problem *problem) {
    if (!parallel_for(inflation->work, inflation->count, inflate_entry, inflation))
        return problem_interrupted(problem);
    for (size_t i = 0; i < inflation->count; i++)
        if (!inflation->items[i].is_valid)
            return report_entry_error(inflation->items[i].entry.name, "it is damaged", problem);
    return true;
}

static bool extract_entry(zip_t *zip, const zip_stat_t *entry, Inflation *inflation, NamedFile *file,
                          Problem *problem) {
    const TaskContext *work = inflation->work;
    if (entry->encryption_method != ZIP_EM_NONE)
        return report_entry_error(entry->name, "it needs a password", problem);
    char path[FILE_PATH_MAX] = "";
    if (!file_path_append(path, &(size_t){0}, entry->name, strlen(entry->name)))
        return problem_set(problem, PROBLEM_INVALID, "a name in the zip is longer than %d bytes",
                           FILE_PATH_MAX - 2);
    uint8_t *data = arena_alloc(work->arena, entry->size, 1);
    *file = (NamedFile){arena_printf(work->arena, "%s", path), {data, entry->size}};
    if (!data || !file->name)
        return problem_interrupted(problem);
    if (entry->comp_method != ZIP_CM_DEFLATE)
        return read_entry(zip, entry, 0, data, entry->size, work, problem);
    uint8_t *packed = arena_alloc(inflation->scratch, entry->comp_size, 1);
    inflation->items[inflation->count++] = (DeflatedEntry){*entry, packed, data, false};
    return packed ? read_entry(zip, entry, ZIP_FL_COMPRESSED, packed, entry->comp_size, work, problem)
                  : problem_interrupted(problem);
}

static bool stat_file_entry(zip_t *zip, size_t index, zip_stat_t *entry) {
    return zip_stat_index(zip, index, 0, entry) == 0 && entry->name && entry->name[0] &&
           !strchr("/\\", entry->name[strlen(entry->name) - 1]) && !file_is_metadata(entry->name);
}

// libzip decodes names as the zip format specifies: as UTF-8, from a Unicode Path field, or as code page 437.
// A model that was saved in the same legacy encoding as the zip refers to the stored bytes. libzip discards
// those if there is a Unicode Path field, so they are read from the central directory.

enum { END_RECORD_SIZE = 22, ZIP64_LOCATOR_SIZE = 20, DIRECTORY_HEADER_SIZE = 46 };

static Bytes find_central_directory(Bytes zip) {
    size_t end = zip.size - MIN(zip.size, END_RECORD_SIZE);
    while (end > 0 && !bytes_start_with(bytes_from(zip, end), "PK\5\6"))
        end--;
    Bytes locator = bytes_from(zip, end - ZIP64_LOCATOR_SIZE);
    if (!bytes_start_with(locator, "PK\6\7"))
        return bytes_from(zip, read_little_endian(zip, end + 16, 4));
    return bytes_from(zip, read_little_endian(bytes_from(zip, read_little_endian(locator, 8, 8)), 48, 8));
}

// Advances `directory` by one entry. Returns its stored name, which is empty if the entry is malformed.
static Bytes take_stored_name(Bytes *directory) {
    Bytes header = *directory, name = bytes_from(header, DIRECTORY_HEADER_SIZE);
    name.size = bytes_start_with(header, "PK\1\2") ? MIN(name.size, read_little_endian(header, 28, 2)) : 0;
    size_t extra_size = read_little_endian(header, 30, 2), comment_size = read_little_endian(header, 32, 2);
    *directory = bytes_from(header, DIRECTORY_HEADER_SIZE + name.size + extra_size + comment_size);
    return name;
}

static bool extract_all(zip_t *zip, Bytes file, const Limits *limits, const TaskContext *work, Files *files,
                        Problem *problem) {
    size_t entries = zip_get_num_entries(zip, 0), count = 0, zip_size = file.size;
    if (entries > MAX_ENTRIES)
        return problem_set(problem, PROBLEM_INVALID, "the zip has %zu entries; at most %d are read", entries,
                           MAX_ENTRIES);
    zip_stat_t entry;
    uint64_t remaining_size = get_max_inflated_size(zip_size, limits);
    for (size_t i = 0; i < entries; i++) {
        if (!stat_file_entry(zip, i, &entry))
            continue;
        if (entry.size > remaining_size)
            return report_too_large("zip", limits, problem);
        if (entry.comp_size > zip_size)
            return report_entry_error(entry.name, "it overlaps another entry, or the zip's end", problem);
        remaining_size -= entry.size, zip_size -= entry.comp_size;
    }
    NamedFile *items = ARENA_ARRAY(work->arena, NamedFile, entries);
    SCOPED_ARENA scratch = arena_create_beside(work->arena);
    if (!items || !scratch)
        return problem_interrupted(problem);
    Bytes *stored_names = ARENA_ARRAY(scratch, Bytes, entries), directory = find_central_directory(file);
    Inflation inflation = {work, scratch, ARENA_ARRAY(scratch, DeflatedEntry, entries), 0};
    if (!stored_names || !inflation.items)
        return problem_interrupted(problem);
    for (size_t i = 0; i < entries; i++) {
        stored_names[count] = take_stored_name(&directory);
        if (stat_file_entry(zip, i, &entry) &&
            !extract_entry(zip, &entry, &inflation, &items[count++], problem))
            return false;
    }
    *files = (Files){.items = items, .count = count};
    return inflate_entries(&inflation, problem) &&
           (files_build_index(files, stored_names, work) || problem_interrupted(problem));
}

static bool unzip(Bytes file, const Limits *limits, const TaskContext *work, Files *files, Problem *problem) {
    zip_error_t error;
    zip_error_init(&error);
    zip_source_t *source = zip_source_buffer_create(file.data, file.size, 0, &error);
    zip_t *zip = source ? zip_open_from_source(source, ZIP_RDONLY, &error) : NULL;
    bool done = zip ? extract_all(zip, file, limits, work, files, problem)
                    : problem_set(problem, PROBLEM_INVALID, "the zip is damaged or cut off (%s)",
                                  zip_error_strerror(&error));
    if (zip)
        zip_discard(zip);
    else
        zip_source_free(source);
    zip_error_fini(&error);
    return done;
}

static bool is_gzip(Bytes file) { return bytes_start_with(file, "\x1F\x8B\x08"); }
static bool is_zip(Bytes file) {
    return bytes_start_with(file, "PK\3\4") || bytes_start_with(file, "PK\5\6");
}
bool file_is_packed(Bytes file) { return is_gzip(file) || is_zip(file); }

bool file_gunzip(Bytes *file, const Limits *limits, const TaskContext *work, Problem *problem) {
    return !is_gzip(*file) || gunzip(file, limits, work, problem);
}

bool files_unpack(NamedFile upload, const Limits *limits, const TaskContext *work, Files *files,
                  Problem *problem) {
    if (!file_gunzip(&upload.bytes, limits, work, problem))
        return false;
    if (is_zip(upload.bytes))
        return unzip(upload.bytes, limits, work, files, problem);
    *files = (Files){.items = arena_copy(work->arena, &upload, 1, sizeof upload), .count = 1};
    return files->items || problem_interrupted(problem);
}
