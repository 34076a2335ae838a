// multipart/form-data (RFC 7578). Like any body it is recognized by its content: its first line is the
// boundary.
#pragma once

#include "api/import/common/files.h"

constexpr size_t MULTIPART_MAX_PARTS = 4096;

// Splits `body` if it is a form, plain or gzipped; `limits` bounds the inflated size. For any other body it
// succeeds with parts->count == 0. Sets only parts->items and parts->count, which point into `body` or into
// the arena of `work`.
[[nodiscard]] bool multipart_unpack(Bytes body, const Limits *limits, const TaskContext *work, Files *parts,
                                    Problem *problem);

// Returns whether `body` starts as an uncompressed form.
bool multipart_is(Bytes body);
// Splits a `body` for which multipart_is holds. A part is named by its percent-decoded file name. It is named
// by its field if that is "scene", or if the file name is absent or a client's default ("blob", "upload").
[[nodiscard]] bool multipart_parse(Bytes body, Arena *arena, Files *parts, Problem *problem);
