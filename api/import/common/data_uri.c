#include "api/import/common/data_uri.h"

#include "renderer/base/spans.h"

#include <openssl/evp.h>
#include <stdatomic.h>
#include <strings.h>

enum { QUADS_PER_TASK = 1 << 16 }; // four characters make three bytes

typedef struct Base64 {
    const unsigned char *text;
    size_t quads;
    uint8_t *data;
    atomic_bool damaged;
} Base64;

static void decode_quads(void *context, Span quads) {
    Base64 *base64 = context;
    int count = (int)(quads.end - quads.begin);
    if (EVP_DecodeBlock(base64->data + 3 * quads.begin, base64->text + 4 * quads.begin, 4 * count) !=
        3 * count)
        base64->damaged = true;
}

bool data_uri_recognize(const char *uri) { return strncasecmp(uri, "data:", strlen("data:")) == 0; }

bool data_uri_decode(const char *uri, const TaskContext *work, Bytes *bytes) {
    static const char marker[] = ";base64,";
    const char *comma = data_uri_recognize(uri) ? strchr(uri, ',') : NULL;
    const size_t marker_length = strlen(marker);
    if (!comma || (size_t)(comma + 1 - uri) < marker_length ||
        strncasecmp(comma + 1 - marker_length, marker, marker_length) != 0)
        return false;
    const char *text = comma + 1 + strspn(comma + 1, " \t");
    size_t length = strlen(text);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        length--;
    Base64 base64 = {(const unsigned char *)text, length / 4, arena_alloc(work->arena, length / 4, 3), false};
    if (length % 4 != 0 || !base64.data ||
        !for_each_span(work, base64.quads, QUADS_PER_TASK, decode_quads, &base64) || base64.damaged)
        return false;
    // The library gives a zero byte for each '='.
    size_t padding = length ? (text[length - 1] == '=') + (text[length - 2] == '=') : 0;
    *bytes = (Bytes){base64.data, 3 * base64.quads - padding};
    return true;
}
