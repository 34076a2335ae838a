// Where a request's models and images come from, and what they decode to. Each source is looked up once in a
// request, and decoded once for as long as the host's cache keeps it.
#pragma once

#include "api/host/host.h"
#include "api/host/messages.h"
#include "api/import/common/model.h"
#include "renderer/base/memo.h"

typedef struct Sources {
    const Request *request;
    const Host *host;
    const TaskContext *work; // its arena need last only while the scene is loaded
    Warnings *warnings;
    Problem *problem;
    Memo by_name, decoded;
    Files parts;                // of the request; indexed by the first source_find
    const Digest *parts_digest; // NULL until it is needed
} Sources;

typedef struct Source Source;

// What a file that is no image turned out to hold.
typedef struct Upload {
    Model model;
    Warnings warnings;
    Bytes scene; // instead of a model, the text of a scene
} Upload;

Sources sources_start(const Request *request, const Host *host, const TaskContext *work, Warnings *warnings,
                      Problem *problem);

// All these return NULL with the problem set.

// An asset id, a data: URI, a URL, the name of a multipart file, or SOURCE_BODY.
const Source *source_find(Sources *sources, const char *name);
// No scene can spell this, since it is not UTF-8.
#define SOURCE_BODY "\xFF"

// These add the warnings of the import to the request's.
const Upload *source_upload(Sources *sources, const Source *source);
const Model *source_model(Sources *sources, const Source *source);
// `uses` is a set of TextureUse.
const Texture *source_texture(Sources *sources, const Source *source, unsigned uses);
const Environment *source_environment(Sources *sources, const Source *source, EnvironmentLayout layout);

// Something that code alone makes, cached under a name and a number.
const void *sources_built_in(Sources *sources, const char *name, unsigned number, CacheBuilder *build,
                             void *context);

// What it is cached by. For an asset, that is its id.
Digest source_digest(const Source *source);

// The body, or the multipart field that stands in its place; may be empty.
Bytes request_body(const Request *request);
// Whether the bytes are meant as JSON, and are not glTF.
bool scene_recognize(Bytes bytes);
