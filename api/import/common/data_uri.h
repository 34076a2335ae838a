// data: URIs (RFC 2397) in base64.
#pragma once

#include "renderer/base/bytes.h"
#include "renderer/base/work.h"

// Whether the text starts with "data:", in any letter case.
bool data_uri_recognize(const char *uri);

// The bytes live in the work's arena. False if this is no base64 data URI, if memory was refused, or if the
// work was stopped.
[[nodiscard]] bool data_uri_decode(const char *uri, const TaskContext *work, Bytes *bytes);
