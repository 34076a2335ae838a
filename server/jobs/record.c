#include "server/jobs/record.h"

#include <stdlib.h>

static const char *const STATUS_NAMES[] = {"queued", "running", "done", "failed", "cancelled"};

const char *status_name(JobStatus status) { return STATUS_NAMES[status]; }

typedef struct Fields {
    Arena *arena;
    uint8_t *data;
    size_t size, capacity;
    bool failed;
} Fields;

static void put(Fields *fields, const char *text) {
    size_t size = strlen(text) + 1;
    uint8_t *data = arena_grow(fields->arena, fields->data, &fields->capacity, fields->size + size, 1);
    fields->failed |= !data;
    if (!data)
        return;
    memcpy(data + fields->size, text, size);
    fields->data = data;
    fields->size += size;
}

static void put_number(Fields *fields, double number) {
    char text[32];
    snprintf(text, sizeof text, "%.15g", number);
    put(fields, text);
}

typedef struct ChecksumText {
    char text[9];
} ChecksumText;

static ChecksumText format_checksum(const uint8_t *data, size_t size) {
    ChecksumText checksum;
    snprintf(checksum.text, sizeof checksum.text, "%08x", checksum_extend(0, (Bytes){data, size}));
    return checksum;
}

static bool finish(Fields *fields, Bytes *record) {
    put(fields, format_checksum(fields->data, fields->size).text);
    *record = (Bytes){fields->data, fields->size};
    return !fields->failed;
}

typedef struct Reader {
    Bytes rest;
    bool failed;
} Reader;

static const char *take(Reader *reader) {
    const char *text = (const char *)reader->rest.data;
    reader->failed |= !reader->rest.size || !memchr(text, '\0', reader->rest.size);
    reader->rest = bytes_from(reader->rest, reader->failed ? SIZE_MAX : strlen(text) + 1);
    return reader->failed ? "" : text;
}

static double take_number(Reader *reader, double min, double max) {
    double number = strtod(take(reader), NULL);
    reader->failed |= !(number >= min && number <= max);
    return reader->failed ? min : number;
}

// Called after the required fields. If the record goes on, verifies its checksum and returns true.
static bool has_optional_fields(Reader *reader, Bytes record) {
    if (!reader->rest.size)
        return false;
    size_t size = record.size - MIN(record.size, sizeof(ChecksumText));
    reader->failed |=
        reader->rest.size < sizeof(ChecksumText) ||
        memcmp(record.data + size, format_checksum(record.data, size).text, sizeof(ChecksumText)) != 0;
    return !reader->failed;
}

bool job_spec_write(const JobSpec *spec, Arena *arena, Bytes *record) {
    Fields fields = {.arena = arena};
    put_number(&fields, RECORD_FORMAT);
    put_number(&fields, (double)spec->pieces);
    put_number(&fields, (double)spec->input_size);
    put_number(&fields, (double)spec->body_size);
    put(&fields, hex_of(&spec->body_digest).text);
    put_number(&fields, (double)spec->option_count);
    for (size_t i = 0; i < spec->option_count; i++) {
        put(&fields, spec->options[i].name);
        put(&fields, spec->options[i].value);
    }
    put_number(&fields, spec->input_checksum);
    put_number(&fields, (double)spec->assets.count);
    for (size_t i = 0; i < spec->assets.count; i++)
        put(&fields, hex_of(&spec->assets.items[i]).text);
    return finish(&fields, record);
}

bool job_spec_read(Bytes record, Arena *arena, JobSpec *spec) {
    Reader reader = {.rest = record};
    take_number(&reader, RECORD_FORMAT, RECORD_FORMAT);
    *spec = (JobSpec){.pieces = (size_t)take_number(&reader, 1, UINT32_MAX)};
    spec->input_size = (size_t)take_number(&reader, 0, 1e15);
    spec->body_size = (size_t)take_number(&reader, 0, (double)spec->input_size);
    bool has_digest = hex_parse(take(&reader), &spec->body_digest);
    spec->option_count = (size_t)take_number(&reader, 0, (double)record.size);
    Option *options = ARENA_ARRAY(arena, Option, spec->option_count);
    for (size_t i = 0; options && i < spec->option_count; i++) {
        options[i].name = take(&reader);
        options[i].value = take(&reader);
    }
    spec->options = options;
    if (options && has_optional_fields(&reader, record)) {
        spec->has_checksum = true;
        spec->input_checksum = (uint32_t)take_number(&reader, 0, UINT32_MAX);
        for (size_t count = (size_t)take_number(&reader, 0, (double)record.size); count > 0; count--) {
            Digest id;
            reader.failed |= !hex_parse(take(&reader), &id) || !digest_list_append(&spec->assets, &id, arena);
        }
    }
    return has_digest && options && !reader.failed;
}

bool job_result_write(const JobResult *result, Arena *arena, Bytes *record) {
    Fields fields = {.arena = arena};
    const Response *response = &result->response;
    put_number(&fields, RECORD_FORMAT);
    put_number(&fields, result->status);
    put_number(&fields, result->expires);
    put_number(&fields, result->task_count);
    put_number(&fields, result->error);
    put(&fields, result->problem.detail);
    put(&fields, result->problem.pointer);
    put(&fields, response->media_type ? response->media_type : "");
    put(&fields, response->camera);
    put(&fields, response->scale);
    put_number(&fields, (double)response->warnings.count);
    for (size_t i = 0; i < response->warnings.count; i++) {
        put(&fields, response->warnings.items[i].code);
        put(&fields, response->warnings.items[i].detail);
    }
    put_number(&fields, (double)result->part_count);
    for (size_t i = 0; i < result->part_count; i++) {
        put_number(&fields, (double)result->parts[i].begin);
        put_number(&fields, (double)result->parts[i].end);
    }
    for (size_t i = 0; i < result->checksum_count; i++)
        put_number(&fields, result->checksums[i]);
    return finish(&fields, record);
}

bool job_result_read(Bytes record, Arena *arena, JobResult *result) {
    Reader reader = {.rest = record};
    take_number(&reader, RECORD_FORMAT, RECORD_FORMAT);
    *result = (JobResult){.status = (JobStatus)take_number(&reader, STATUS_DONE, STATUS_CANCELLED)};
    result->expires = take_number(&reader, 0, 1e12);
    result->task_count = (unsigned)take_number(&reader, 1, UINT16_MAX);
    result->error = (unsigned)take_number(&reader, result->status == STATUS_FAILED ? 400 : 0, 599);
    snprintf(result->problem.detail, sizeof result->problem.detail, "%s", take(&reader));
    snprintf(result->problem.pointer, sizeof result->problem.pointer, "%s", take(&reader));
    Response *response = &result->response;
    response->media_type = take(&reader);
    snprintf(response->camera, sizeof response->camera, "%s", take(&reader));
    snprintf(response->scale, sizeof response->scale, "%s", take(&reader));
    for (size_t count = (size_t)take_number(&reader, 0, (double)record.size); count > 0; count--) {
        const char *code = take(&reader);
        warnings_add(&response->warnings, code, "%s", take(&reader));
    }
    result->part_count = (size_t)take_number(&reader, result->status == STATUS_DONE, result->task_count);
    Span *parts = ARENA_ARRAY(arena, Span, result->part_count);
    for (size_t i = 0; parts && i < result->part_count; i++) {
        parts[i].begin = (size_t)take_number(&reader, 0, 1e15);
        parts[i].end = (size_t)take_number(&reader, (double)parts[i].begin, 1e15);
    }
    result->parts = parts;
    if (parts && has_optional_fields(&reader, record)) {
        for (size_t i = 0; i < result->part_count; i++)
            result->checksum_count += chunk_count(parts[i].end - parts[i].begin, RESULT_CHUNK_SIZE);
        uint32_t *checksums = ARENA_ARRAY(arena, uint32_t, result->checksum_count);
        for (size_t i = 0; checksums && i < result->checksum_count; i++)
            checksums[i] = (uint32_t)take_number(&reader, 0, UINT32_MAX);
        result->checksums = checksums;
        reader.failed |= !checksums;
    }
    return parts && !reader.failed;
}
