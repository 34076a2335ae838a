// What the process hands in, and what it gets back.
#pragma once

#include "api/base/digest.h"
#include "api/import/common/files.h"
#include "api/json/writer.h"

// A query option, or option=value on the command line, already unescaped.
typedef struct Option {
    const char *name, *value;
} Option;

typedef struct Request {
    Bytes body;                // a scene, a model or a zip; empty if there are only parts, or only ?model=ID
    const Digest *body_digest; // if the host has it already, else NULL; it must stand for the neighbours too
    Files parts;               // of a multipart body, by file name or else field name; the scene is "scene"
    const Option *options;
    size_t option_count;
    struct cJSON *scene; // in place of the body, if it came in a larger document; the options change it
    const char *preferred_format; // for a picture whose scene names none, if it suits; may be NULL
} Request;

// In milliseconds.
typedef struct Timings {
    double queue, load, prepare, render, encode;
} Timings;

typedef struct Response {
    Bytes body;             // in the work's arena
    const char *media_type; // a string literal
    // JSON on one line, or empty: the camera of a single picture as OpenCV has it, and what the samples of a
    // 16-bit image stand for.
    char camera[768], scale[96];
    unsigned emptiness_mask; // bit N is set if the Emptiness of some view is N
    Timings timings;         // the host sets `queue` beforehand; the call adds to the others
    Warnings warnings;
} Response;

// Makes the writer's text the body. False with the problem set if it ran out of room.
[[nodiscard]] static inline bool respond_with_json(Response *response, const Writer *writer,
                                                   Problem *problem) {
    response->body = writer_bytes(writer);
    response->media_type = "application/json";
    return !writer->failed || problem_interrupted(problem);
}
