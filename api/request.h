// The way into the product for both the server and the command line: bytes in, bytes out.
#pragma once

#include "api/host/host.h"
#include "api/host/messages.h"

typedef bool RequestHandler(const Request *request, const Host *host, const TaskContext *work,
                            Response *response, Problem *problem);

RequestHandler request_render; // the picture
RequestHandler request_stats;  // the statistics of that picture, as JSON
RequestHandler request_query;  // the results of the queries that come with a scene, as JSON
// Decodes the body as an asset, leaving it in the cache, and answers with its id and contents as JSON.
RequestHandler request_describe_asset;

// Refuses a slip in the name or the value of an option, which would fail whatever model the body were.
[[nodiscard]] bool request_check_options(const Option *options, size_t count, Arena *arena, Problem *problem);

// request_render in its steps, which different processes of one version may take. A piece is a view, or a
// band of one long trace. The answer's bytes do not depend on how the pieces were shared out.

typedef struct PieceCount {
    size_t count;   // at least 1
    size_t largest; // bytes of one piece, roughly
} PieceCount;

// Validates the request, and leaves its models in the cache.
[[nodiscard]] bool request_count_pieces(const Request *request, const Host *host, const TaskContext *work,
                                        PieceCount *pieces, Problem *problem);
// The answer's body is a batch (api/output/batch.h). `pieces` must not be empty; its end may lie past the
// last piece.
[[nodiscard]] bool request_render_pieces(const Request *request, const Host *host, const TaskContext *work,
                                         Span pieces, Response *response, Problem *problem);
// The answer, with its warnings, from the indexes of batches that hold each piece once and in order. Its body
// is what follows the batches' payloads, and may point into an index. PROBLEM_UNAVAILABLE if they are
// damaged.
[[nodiscard]] bool request_assemble(const Bytes *indexes, size_t count, const TaskContext *work,
                                    Response *response, Problem *problem);
