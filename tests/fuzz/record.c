// Linked into copies of the server and the unit tests with ld's --wrap. Keeps what the tests feed to the
// readers as the fuzzers' seeds, in a folder for each target under SEED_FOLDER.
#include "api/import/converted.h"
#include "api/import/gltf/gltf.h"
#include "api/import/image/images.h"
#include "api/import/import.h"
#include "api/scene/load.h"
#include "server/service/multipart.h"
#include "tests/fuzz/wrap.h"

#include <limits.h>
#include <openssl/sha.h>
#include <stdlib.h>

enum { LARGEST_SEED = 16384 };
// Property tests feed tens of thousands of similar inputs, and replaying them all would use up the fuzzer's
// time. After FULL_SEED_COUNT seeds, a process keeps one in SAMPLING_INTERVAL.
enum { FULL_SEED_COUNT = 1000, SAMPLING_INTERVAL = 32 };

typedef struct Seed {
    uint8_t data[LARGEST_SEED];
    size_t size; // may pass LARGEST_SEED, and the seed is then dropped
} Seed;

static void add(Seed *seed, Bytes bytes) {
    if (bytes.size && seed->size + bytes.size <= LARGEST_SEED)
        memcpy(seed->data + seed->size, bytes.data, bytes.size);
    seed->size += bytes.size;
}

static void add_text(Seed *seed, const char *before, const char *text, const char *after) {
    const char *pieces[] = {before, text, after};
    for (size_t i = 0; i < COUNT_OF(pieces); i++)
        add(seed, bytes_of(pieces[i]));
}

// A form, unless there is just one file.
static void add_files(Seed *seed, const Files *files) {
    for (size_t i = 0; i < files->count; i++) {
        if (files->count > 1)
            add_text(seed, "\n--=\nContent-Disposition:;name=\"", files->items[i].name, "\"\n\n");
        add(seed, files->items[i].bytes);
    }
    add_text(seed, "", "", files->count > 1 ? "\n--=--" : "");
}

static void keep(const char *target, Bytes bytes) {
    Digest digest;
    if (bytes.size > LARGEST_SEED || !SHA256(bytes.data, bytes.size, digest.bytes))
        return;
    static _Atomic size_t kept_count;
    if (kept_count >= FULL_SEED_COUNT && digest.bytes[0] % SAMPLING_INTERVAL != 0)
        return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s/%s", getenv("SEED_FOLDER"), target, hex_of(&digest).text);
    FILE *file = fopen(path, "wbxe");
    if (file) {
        kept_count++;
        fwrite(bytes.data, 1, bytes.size, file);
        fclose(file);
    }
}

static void keep_model(const Files *files) {
    const char *target = "meshes";
    for (size_t i = 0; i < files->count; i++) {
        Bytes file = files->items[i].bytes;
        target = gltf_recognize(file) ? "gltf" : converted_recognize(file) ? "converted" : target;
    }
    Seed seed = {};
    add_files(&seed, files);
    keep(target, (Bytes){seed.data, seed.size});
}

// An archive's files are also kept unpacked, where mutations can reach them.
WRAP(bool, model_import, const Files *files, const NamedFile *file, const Limits *limits,
     const TaskContext *work, Model *model, Warnings *warnings, Problem *problem) {
    keep_model(files);
    TaskContext own = {.arena = arena_create(NULL)};
    Files unpacked;
    if (files->count == 1 && files->items->bytes.size <= LARGEST_SEED &&
        files_unpack(files->items[0], limits, &own, &unpacked, &(Problem){}))
        keep_model(&unpacked);
    arena_destroy(own.arena);
    return real_model_import(files, file, limits, work, model, warnings, problem);
}

WRAP(bool, image_decode_hdr, Bytes file, const Limits *limits, const TaskContext *work, HdrImage *image,
     Problem *problem) {
    keep("images", file);
    return real_image_decode_hdr(file, limits, work, image, problem);
}

WRAP(bool, image_decode_texture, Bytes file, unsigned uses, const Limits *limits, const TaskContext *work,
     Texture *texture, Problem *problem) {
    keep("images", file);
    return real_image_decode_texture(file, uses, limits, work, texture, problem);
}

WRAP(bool, multipart_parse, Bytes body, Arena *arena, Files *parts, Problem *problem) {
    keep("http", body);
    return real_multipart_parse(body, arena, parts, problem);
}

// A scene follows its options, which are set to a size that the fuzzer's limits allow.
WRAP(bool, scene_load, const Request *request, const Host *host, const TaskContext *work, Arena *scratch,
     LoadedScene *loaded, Warnings *warnings, Problem *problem) {
    Seed seed = {};
    for (size_t i = 0; i < request->option_count; i++) {
        add_text(&seed, "?", request->options[i].name, "=");
        add_text(&seed, "", request->options[i].value, "\n");
    }
    add_text(&seed, "?width=24\n", "?height=16\n", "");
    add(&seed, request->body);
    add_files(&seed, &request->parts);
    if (scene_recognize(request_body(request)))
        keep("scene", (Bytes){seed.data, seed.size});
    return real_scene_load(request, host, work, scratch, loaded, warnings, problem);
}
