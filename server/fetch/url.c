#include "server/fetch/url.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct UrlParts {
    char *scheme, *user, *host, *port, *escaped_path, *path; // NULL if missing
} UrlParts;

static UrlParts parts_get(CURLU *url) {
    UrlParts parts = {};
    curl_url_get(url, CURLUPART_SCHEME, &parts.scheme, 0);
    curl_url_get(url, CURLUPART_USER, &parts.user, 0);
    curl_url_get(url, CURLUPART_HOST, &parts.host, 0);
    curl_url_get(url, CURLUPART_PORT, &parts.port, CURLU_DEFAULT_PORT);
    curl_url_get(url, CURLUPART_PATH, &parts.escaped_path, 0);
    curl_url_get(url, CURLUPART_PATH, &parts.path, CURLU_URLDECODE);
    return parts;
}

static void parts_free(const UrlParts *parts) {
    curl_free(parts->scheme);
    curl_free(parts->user);
    curl_free(parts->host);
    curl_free(parts->port);
    curl_free(parts->escaped_path);
    curl_free(parts->path);
}

static bool is_escape(const char *text) {
    return text[0] == '%' && isxdigit((unsigned char)text[1]) && isxdigit((unsigned char)text[2]);
}

// Servers disagree on whether an escaped slash ends a segment, so one may not stand in a prefix's part.
static bool has_escaped_slash(const char *escaped_path, size_t unescaped_length) {
    for (const char *c = escaped_path; *c && unescaped_length--; c += is_escape(c) ? 3 : 1)
        if (strncasecmp(c, "%2f", 3) == 0)
            return true;
    return false;
}

// libcurl has resolved the plain dot segments. What is left in the unescaped path was disguised: by escapes,
// once or twice, by a backslash, or by a parameter as in "..;".
static bool may_traverse_directories(const char *path) {
    return strstr(path, "/..") || strchr(path, '\\') || strcasestr(path, "%2e") || strcasestr(path, "%2f") ||
           strcasestr(path, "%5c") || strstr(path, "%25");
}

// Percent-encodes what a browser would after the authority (the WHATWG URL Standard's path and query sets),
// and drops trailing spaces. No encoded character is a delimiter, so the URL's structure does not change.
// Control characters stay, for libcurl to reject. The caller frees the result; NULL on allocation failure.
static char *encode_like_browser(const char *reference) {
    size_t length = strlen(reference), authority_end = strcspn(reference, "/?#");
    if (strncmp(reference + authority_end, "//", 2) == 0)
        authority_end += 2 + strcspn(reference + authority_end + 2, "/?#");
    size_t path_end = strcspn(reference, "?#");
    while (length && reference[length - 1] == ' ')
        length--;
    char *encoded = malloc(3 * length + 1), *output = encoded;
    if (!encoded)
        return NULL;
    for (size_t i = 0; i < length; i++) {
        unsigned char byte = reference[i];
        if (i >= authority_end && (byte > 0x7F || strchr(i < path_end ? " \"<>^`{}" : " \"<>", byte)))
            output += snprintf(output, sizeof "%XX", "%%%02X", byte);
        else
            *output++ = (char)byte;
    }
    *output = '\0';
    return encoded;
}

bool url_follow(CURLU *url, const char *reference) {
    char *encoded = encode_like_browser(reference);
    bool parsed = encoded && curl_url_set(url, CURLUPART_URL, encoded, 0) == CURLUE_OK;
    free(encoded);
    if (!parsed)
        return false;
    UrlParts parts = parts_get(url);
    bool is_valid = parts.scheme && parts.host && parts.port && parts.path && !parts.user &&
                    (!strcmp(parts.scheme, "http") || !strcmp(parts.scheme, "https")) &&
                    !may_traverse_directories(parts.path);
    parts_free(&parts);
    return is_valid;
}

static bool is_under_prefix(const UrlParts *url, const UrlParts *prefix) {
    if (!url->scheme || !url->host || !url->port || !url->path || !prefix->scheme || !prefix->host ||
        !prefix->port || !prefix->path)
        return false;
    size_t length = strlen(prefix->path);
    length -= prefix->path[length - 1] == '/';
    return !strcmp(url->scheme, prefix->scheme) && !strcasecmp(url->host, prefix->host) &&
           !strcmp(url->port, prefix->port) && !strncmp(url->path, prefix->path, length) &&
           (url->path[length] == '/' || url->path[length] == '\0') && url->escaped_path &&
           !has_escaped_slash(url->escaped_path, length + 1);
}

bool url_is_allowed(CURLU *url, const Strings *prefixes) {
    UrlParts parts = parts_get(url);
    bool allowed = false;
    for (size_t i = 0; !allowed && i < prefixes->count; i++) {
        CURLU *prefix = curl_url();
        if (prefix && url_follow(prefix, prefixes->items[i])) {
            UrlParts prefix_parts = parts_get(prefix);
            allowed = is_under_prefix(&parts, &prefix_parts);
            parts_free(&prefix_parts);
        }
        curl_url_cleanup(prefix);
    }
    parts_free(&parts);
    return allowed;
}
