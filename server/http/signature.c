// The signer's encoding cannot be recovered, so the options are encoded again in each way that an encoder
// might have chosen. Every candidate decodes to exactly the options received, so none can have another
// meaning.
#include "server/http/signature.h"

#include <ctype.h>
#include <openssl/hmac.h>

// These bound the work for a wrong signature.
enum { MAX_CANDIDATES = 256, MAX_HASHED_BYTES = 64 << 10 };

// An encoder makes each choice once for a whole URL. A choice is named by a printable ASCII character that
// may be literal or encoded, by ' ' for "+" in place of "%20", or by one of these.
enum { CHOICE_LOWERCASE_HEX = 1, CHOICE_LITERAL_SPACE, CHOICE_NON_ASCII = 127, CHOICE_COUNT };

// With a mask of 0 this is RFC 3986's canonical encoding, and each bit deviates from it in one choice.
typedef struct Encoder {
    Writer out;
    uint64_t mask;
    uint8_t bit_numbers[CHOICE_COUNT]; // from 1, assigned when a choice first arises
    unsigned choice_count;
} Encoder;

static bool deviates(Encoder *encoder, unsigned choice) {
    if (!encoder->bit_numbers[choice])
        encoder->bit_numbers[choice] = ++encoder->choice_count;
    return encoder->mask >> (encoder->bit_numbers[choice] - 1) & 1;
}

static bool is_literal(Encoder *encoder, uint8_t byte, bool is_name) {
    if (byte >= 0x80)
        return deviates(encoder, CHOICE_NON_ASCII);
    if (isalnum(byte) || strchr("-._", byte))
        return true;
    if (byte == ' ')
        return deviates(encoder, CHOICE_LITERAL_SPACE);
    if (!isgraph(byte) || strchr("&+%#", byte) || (is_name && byte == '='))
        return false;
    return deviates(encoder, byte) != (byte == '~');
}

static void write_escape(Encoder *encoder, uint8_t byte) {
    const char *digits = deviates(encoder, CHOICE_LOWERCASE_HEX) ? "0123456789abcdef" : "0123456789ABCDEF";
    write_bytes(&encoder->out, (Bytes){(const uint8_t[]){'%', digits[byte >> 4], digits[byte & 15]}, 3});
}

static void encode(Encoder *encoder, const char *text, bool is_name) {
    for (const uint8_t *byte = (const uint8_t *)text; *byte; byte++)
        if (*byte == ' ' && deviates(encoder, ' '))
            write_bytes(&encoder->out, bytes_of("+"));
        else if (is_literal(encoder, *byte, is_name))
            write_bytes(&encoder->out, (Bytes){byte, 1});
        else
            write_escape(encoder, *byte);
}

static void encode_url(Encoder *encoder, const SignedUrl *url) {
    encoder->out.size = 0;
    write_text(&encoder->out, "%s%s", url->base_path, url->path);
    for (size_t i = 0; i + 1 < url->option_count; i++) {
        write_bytes(&encoder->out, bytes_of(i ? "&" : "?"));
        encode(encoder, url->options[i].name, true);
        write_bytes(&encoder->out, bytes_of("="));
        encode(encoder, url->options[i].value, false);
    }
}

static bool is_signed(const Writer *text, const Strings *keys, const Digest *signature) {
    bool matches = false;
    for (size_t i = 0; i < keys->count && !text->failed; i++) {
        Digest expected;
        matches |= HMAC(EVP_sha256(), keys->items[i], (int)strlen(keys->items[i]),
                        (const uint8_t *)text->text, text->size, expected.bytes, NULL) &&
                   CRYPTO_memcmp(signature, &expected, sizeof expected) == 0;
    }
    return matches;
}

bool signature_verify(const SignedUrl *url, const Strings *keys, Arena *arena) {
    const Option *last = &url->options[url->option_count - 1];
    const char *separator = strrchr(url->target, '&');
    Digest signature;
    if (!separator || strcmp(last->name, "signature") != 0 || !hex_parse(last->value, &signature))
        return false;
    Encoder encoder = {.out.arena = arena};
    write_text(&encoder.out, "%s%.*s", url->base_path, (int)(separator - url->target), url->target);
    if (is_signed(&encoder.out, keys, &signature))
        return true;
    size_t hashed_bytes = 0;
    for (; encoder.mask < MAX_CANDIDATES && encoder.mask >> encoder.choice_count == 0 &&
           hashed_bytes < MAX_HASHED_BYTES;
         encoder.mask++) {
        encode_url(&encoder, url);
        if (is_signed(&encoder.out, keys, &signature))
            return true;
        hashed_bytes += encoder.out.size;
    }
    return false;
}
