// A name is first located, which gives a digest of all that decoding can depend on. Each decoded form is then
// asked of the host's cache under that digest, so a stored asset is not even read unless the cache misses.
#include "api/assets/sources.h"

#include "api/base/text.h"
#include "api/import/common/data_uri.h"
#include "api/import/gltf/gltf.h"
#include "api/import/image/images.h"
#include "api/import/import.h"
#include "api/json/json.h"

#include <strings.h>

typedef enum Origin { FROM_BYTES, FROM_ASSET, FROM_DATA_URI, FROM_PART, FROM_ALL_PARTS } Origin;

// The bytes of an asset or a data: URI are not touched unless the cache misses.
struct Source {
    Origin origin;
    Digest digest; // of all that decoding can depend on
    Bytes bytes;
    const char *uri;
    const NamedFile *part;
};

Sources sources_start(const Request *request, const Host *host, const TaskContext *work, Warnings *warnings,
                      Problem *problem) {
    return (Sources){request,
                     host,
                     work,
                     warnings,
                     problem,
                     .by_name.arena = work->arena,
                     .decoded.arena = work->arena,
                     .parts = request->parts};
}

Digest source_digest(const Source *source) { return source->digest; }

static bool identify(const Sources *sources, Bytes bytes, Digest *digest) {
    return digest_as_key(bytes, sources->work, digest) || problem_interrupted(sources->problem);
}

// The label keeps the digests of different kinds of thing apart.
static Digest digest_derive(const char *label, unsigned number, Digest first, Digest second) {
    struct {
        char label[28];
        unsigned number;
        Digest first, second;
    } input = {.number = number, .first = first, .second = second};
    memcpy(input.label, label, strnlen(label, sizeof input.label));
    return digest_of(&input, sizeof input);
}

static const NamedFile *find_scene_part(const Request *request) {
    for (size_t i = 0; i < request->parts.count; i++)
        if (strcmp(request->parts.items[i].name, "scene") == 0)
            return &request->parts.items[i];
    return NULL;
}

Bytes request_body(const Request *request) {
    const NamedFile *scene = find_scene_part(request);
    if (scene)
        return scene->bytes;
    return request->parts.count == 1 ? request->parts.items[0].bytes : request->body;
}

bool scene_recognize(Bytes bytes) {
    Bytes text = json_skip_space(bytes);
    if (!bytes_start_with(text, "{") && !bytes_start_with(text, "["))
        return false;
    // A binary STL may start with anything, but has a zero in the count that ends its 84-byte header.
    return !memchr(bytes.data, 0, MIN(bytes.size, 84)) && !gltf_recognize(bytes);
}

// A model may refer to any other part, so all count, but for a scene that may change from request to request.
static bool digest_parts(Sources *sources) {
    const Files *parts = &sources->request->parts;
    Digest all = parts->neighbors ? *sources->request->body_digest : (Digest){};
    for (const NamedFile *part = parts->items; part < parts->items + parts->count; part++) {
        if (is_cancelled(sources->work))
            return false;
        if (strcmp(part->name, "scene") == 0 && scene_recognize(part->bytes))
            continue;
        Digest bytes;
        if (!identify(sources, part->bytes, &bytes))
            return false;
        all = digest_derive("name", 0, all, digest_of(part->name, strlen(part->name)));
        all = digest_derive("bytes", 0, all, bytes);
    }
    sources->parts_digest = arena_copy(sources->work->arena, &all, 1, sizeof all);
    return sources->parts_digest != NULL;
}

// With no `part`, the importer picks the model.
static bool locate_in_parts(Sources *sources, const NamedFile *part, Source *source) {
    if (!sources->parts_digest && !digest_parts(sources))
        return problem_interrupted(sources->problem);
    Digest name = part ? digest_of(part->name, strlen(part->name)) : (Digest){};
    *source = (Source){part ? FROM_PART : FROM_ALL_PARTS,
                       digest_derive("part", 0, *sources->parts_digest, name), .part = part};
    return true;
}

static bool locate_body(Sources *sources, Source *source) {
    const Request *request = sources->request;
    if (request->parts.count > 1)
        return locate_in_parts(sources, find_scene_part(request), source);
    Bytes body = request_body(request);
    bool hashed = request->body_digest && request->parts.count == 0;
    *source = (Source){FROM_BYTES, .bytes = body};
    if (hashed)
        source->digest = *request->body_digest;
    return hashed || identify(sources, body, &source->digest);
}

static bool locate_url(Sources *sources, const char *url, Source *source) {
    const Host *host = sources->host;
    if (!host->fetch)
        return problem_set(sources->problem, PROBLEM_FORBIDDEN,
                           "%s is not fetched, since no --allow-url lists it; upload the file instead",
                           phrase_quote(url).text);
    return host->fetch(host->self, url, sources->work->arena, &source->bytes, sources->problem) &&
           identify(sources, source->bytes, &source->digest);
}

static bool refuse_name(const Sources *sources, const char *name) {
    const Files *parts = &sources->request->parts;
    if (parts->neighbors)
        return problem_set(sources->problem, PROBLEM_INVALID,
                           "there is no file %s in the scene's folder or below it", phrase_quote(name).text);
    Suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < parts->count; i++)
        suggestion_offer(&suggestion, parts->items[i].name);
    if (suggestion.nearest)
        return problem_set(sources->problem, PROBLEM_INVALID,
                           "no file %s came with the scene; did you mean %s?", phrase_quote(name).text,
                           phrase_quote(suggestion.nearest).text);
    return problem_set(
        sources->problem, PROBLEM_INVALID,
        "%s is not an asset id (64 hex digits, from POST /v1/assets), a data: URI, or the name of "
        "a file sent with the scene as multipart/form-data",
        phrase_quote(name).text);
}

static bool locate(Sources *sources, const char *name, Source *source) {
    if (strcmp(name, SOURCE_BODY) == 0)
        return locate_body(sources, source);
    if (data_uri_recognize(name)) {
        Digest text;
        if (!identify(sources, (Bytes){(const uint8_t *)name, strlen(name)}, &text))
            return false;
        Digest digest = digest_derive("data", 0, text, (Digest){});
        *source = (Source){FROM_DATA_URI, digest, .uri = name};
        return true;
    }
    if (strncasecmp(name, "http://", 7) == 0 || strncasecmp(name, "https://", 8) == 0)
        return locate_url(sources, name, source);
    const NamedFile *part = files_find_exact(&sources->parts, name);
    if (!part && hex_parse(name, &source->digest)) {
        source->origin = FROM_ASSET;
        return sources->host->has_asset(sources->host->self, &source->digest) ||
               problem_set(sources->problem, PROBLEM_INVALID,
                           "there is no asset %s; it was deleted, has expired, or has yet to be sent to POST "
                           "/v1/assets",
                           name);
    }
    part = part ? part : files_find(&sources->parts, "", name);
    return part ? locate_in_parts(sources, part, source) : refuse_name(sources, name);
}

const Source *source_find(Sources *sources, const char *name) {
    const void **slot = memo_slot(&sources->by_name, name, strlen(name));
    if (slot && *slot)
        return *slot;
    Source *source = ARENA_ZEROED(sources->work->arena, Source, 1);
    if (!slot || !source ||
        (!sources->parts.index && !files_build_index(&sources->parts, NULL, sources->work))) {
        problem_interrupted(sources->problem);
        return NULL;
    }
    return locate(sources, name, source) ? *slot = source : NULL;
}

// One decoded form of one source.
typedef struct Decoding Decoding;
typedef const void *Decoder(const Decoding *decoding, NamedFile file, const TaskContext *work,
                            const TaskContext *scratch, Problem *problem);
struct Decoding {
    const Sources *sources;
    const Source *source;
    Decoder *decode;
    size_t variant;
};

static bool read_source(const Decoding *decoding, const TaskContext *work, NamedFile *file,
                        Problem *problem) {
    const Source *source = decoding->source;
    const Host *host = decoding->sources->host;
    *file = source->part ? *source->part : (NamedFile){"", source->bytes};
    if (source->origin == FROM_ASSET)
        return host->read_asset(host->self, &source->digest, work->arena, &file->bytes, problem);
    if (source->origin != FROM_DATA_URI || data_uri_decode(source->uri, work, &file->bytes))
        return true;
    if (arena_failed(work->arena) || is_cancelled(work))
        return problem_interrupted(problem);
    return problem_set(problem, PROBLEM_INVALID,
                       "a data: URI must read \"data:TYPE;base64,\" and then base64");
}

static const void *build_decoded(void *context, const TaskContext *work, Problem *problem) {
    const Decoding *decoding = context;
    TaskContext scratch = context_with_arena(work, arena_create_beside(work->arena));
    NamedFile file;
    const void *value = NULL;
    // An origin may send any file with Content-Encoding: gzip.
    if (scratch.arena && read_source(decoding, &scratch, &file, problem) &&
        file_gunzip(&file.bytes, &decoding->sources->host->limits, &scratch, problem))
        value = decoding->decode(decoding, file, work, &scratch, problem);
    arena_destroy(scratch.arena);
    if (!value)
        problem_interrupted(problem);
    return value;
}

static const void *decode_once(Sources *sources, const char *label, Decoding decoding, bool *first_use) {
    const void **slot = memo_slot(&sources->decoded, &decoding, sizeof decoding);
    if (!slot) {
        problem_interrupted(sources->problem);
        return NULL;
    }
    *first_use = !*slot;
    if (*first_use) {
        Digest key = digest_derive(label, decoding.variant, decoding.source->digest, (Digest){});
        *slot = sources->host->cached(sources->host->self, &key, build_decoded, &decoding, sources->problem);
    }
    return *slot;
}

const void *sources_built_in(Sources *sources, const char *name, unsigned number, CacheBuilder *build,
                             void *context) {
    Digest key = digest_derive(name, number, (Digest){}, (Digest){});
    return sources->host->cached(sources->host->self, &key, build, context, sources->problem);
}

// The files that a model may refer to, and the model among them if that is known.
static bool gather_files(const Decoding *decoding, NamedFile upload, const TaskContext *scratch, Files *files,
                         const NamedFile **model, Problem *problem) {
    const Files *parts = &decoding->sources->parts;
    const NamedFile *part = decoding->source->part;
    *model = NULL;
    if (decoding->source->origin == FROM_ALL_PARTS) {
        *files = *parts;
        return true;
    }
    if (!files_unpack(upload, &decoding->sources->host->limits, scratch, files, problem))
        return false;
    if (files->count == 1 && files->items->name == upload.name) // it was no zip
        files->neighbors = parts->neighbors;
    if (!part || parts->neighbors || files->count != 1)
        return true;
    *model = arena_copy(scratch->arena, &(NamedFile){part->name, files->items->bytes}, 1, sizeof **model);
    *files = *parts;
    return *model != NULL;
}

static const void *decode_upload(const Decoding *decoding, NamedFile file, const TaskContext *work,
                                 const TaskContext *scratch, Problem *problem) {
    Upload *upload = ARENA_ZEROED(work->arena, Upload, 1);
    Files files;
    const NamedFile *model;
    if (!upload || !gather_files(decoding, file, scratch, &files, &model, problem))
        return NULL;
    const NamedFile *only = !model && files.count == 1 ? files.items : model;
    if (only && scene_recognize(only->bytes)) {
        upload->scene =
            (Bytes){arena_copy(work->arena, only->bytes.data, only->bytes.size, 1), only->bytes.size};
        return upload->scene.data ? upload : NULL;
    }
    const Limits *limits = &decoding->sources->host->limits;
    return model_import(&files, model, limits, work, &upload->model, &upload->warnings, problem) ? upload
                                                                                                 : NULL;
}

const Upload *source_upload(Sources *sources, const Source *source) {
    bool first_use = false;
    const Upload *upload =
        decode_once(sources, "model", (Decoding){sources, source, decode_upload, 0}, &first_use);
    for (size_t i = 0; upload && first_use && i < upload->warnings.count; i++)
        warnings_add(sources->warnings, upload->warnings.items[i].code, "%s",
                     upload->warnings.items[i].detail);
    return upload;
}

const Model *source_model(Sources *sources, const Source *source) {
    const Upload *upload = source_upload(sources, source);
    if (upload && !upload->scene.size)
        return &upload->model;
    problem_set(
        sources->problem, PROBLEM_UNSUPPORTED,
        "this is JSON without the asset.version of glTF, so no model; a scene goes to POST /v1/render");
    return NULL;
}

static const void *decode_texture(const Decoding *decoding, NamedFile file, const TaskContext *work,
                                  const TaskContext *, Problem *problem) {
    Texture *texture = ARENA_ZEROED(work->arena, Texture, 1);
    const Limits *limits = &decoding->sources->host->limits;
    return texture && image_decode_texture(file.bytes, decoding->variant, limits, work, texture, problem)
               ? texture
               : NULL;
}

const Texture *source_texture(Sources *sources, const Source *source, unsigned uses) {
    return decode_once(sources, "texture", (Decoding){sources, source, decode_texture, uses}, &(bool){0});
}

static const void *decode_environment(const Decoding *decoding, NamedFile file, const TaskContext *work,
                                      const TaskContext *scratch, Problem *problem) {
    HdrImage image;
    if (!image_decode_hdr(file.bytes, &decoding->sources->host->limits, scratch, &image, problem))
        return NULL;
    EnvironmentLayout layout = (EnvironmentLayout)decoding->variant;
    if (environment_layout_fits(layout, image.width, image.height))
        return environment_create(&image, layout, work);
    problem_set(problem, PROBLEM_INVALID,
                "the image is %d by %d, but a cube map is a cross of 4:3 or 3:4, or a strip of 6:1 or 1:6",
                image.width, image.height);
    return NULL;
}

const Environment *source_environment(Sources *sources, const Source *source, EnvironmentLayout layout) {
    return decode_once(sources, "environment", (Decoding){sources, source, decode_environment, layout},
                       &(bool){0});
}
