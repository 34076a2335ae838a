// After the body, each file is the SHA-256 of its URL, its size in 8 little-endian bytes, and its bytes.
#include "server/jobs/input.h"

#include <endian.h>

typedef struct FileHead {
    Digest url;
    uint64_t size;
} FileHead;

static bool find_file(const JobInput *input, const Digest *url, Bytes *bytes) {
    FileHead head;
    for (Bytes rest = bytes_from(input->blob, input->body_size); rest.size >= sizeof head;
         rest = bytes_from(rest, bytes->size)) {
        memcpy(&head, rest.data, sizeof head);
        rest = bytes_from(rest, sizeof head);
        *bytes = (Bytes){rest.data, le64toh(head.size)};
        if (bytes->size <= rest.size && memcmp(&head.url, url, sizeof *url) == 0)
            return true;
    }
    return false;
}

static bool add_file(JobInput *input, const Digest *url, Bytes bytes, Arena *arena) {
    FileHead head = {*url, htole64(bytes.size)};
    size_t size = input->blob.size + sizeof head + bytes.size;
    input->capacity = input->capacity ? input->capacity : input->blob.size; // full, and so never written to
    uint8_t *blob = arena_grow(arena, (uint8_t *)input->blob.data, &input->capacity, size, 1);
    if (!blob)
        return false;
    memcpy(blob + input->blob.size, &head, sizeof head);
    if (bytes.size)
        memcpy(blob + size - bytes.size, bytes.data, bytes.size);
    input->blob = (Bytes){blob, size};
    return true;
}

static bool fetch_once(void *self, const char *url, Arena *arena, Bytes *bytes, Problem *problem) {
    Call *call = self;
    JobInput *input = call->context;
    Digest name = digest_of(url, strlen(url));
    return find_file(input, &name, bytes) ||
           (input->host->fetch(self, url, arena, bytes, problem) &&
            (add_file(input, &name, *bytes, call->work->arena) || problem_interrupted(problem)));
}

static bool has_asset(void *self, const Digest *id) {
    Call *call = self;
    JobInput *input = call->context;
    return digest_list_contains(&input->assets, id) ||
           (input->host->has_asset(self, id) && (digest_list_append(&input->assets, id, call->work->arena) ||
                                                 problem_interrupted(&call->problem)));
}

Host job_input_wrap_host(JobInput *input, Call *call, const Host *host) {
    Host wrapped = *host;
    wrapped.fetch = host->fetch ? fetch_once : NULL;
    wrapped.has_asset = has_asset;
    input->host = host;
    call->context = input;
    return wrapped;
}
