#include "server/store/bucket_address.h"

#include "server/store/aws_environment.h"

#include <fnmatch.h>
#include <string.h>

#define DNS_LABEL_CHARACTERS "0123456789abcdefghijklmnopqrstuvwxyz-"

typedef enum AddressingStyle { ADDRESSING_AUTO, ADDRESSING_PATH, ADDRESSING_VIRTUAL } AddressingStyle;

static bool read_addressing_style(AddressingStyle *style, Problem *problem) {
    static const char *const NAMES[] = {"auto", "path", "virtual"};
    const char *value = aws_get_variable("AWS_S3_ADDRESSING_STYLE", "auto");
    for (*style = ADDRESSING_AUTO; *style <= ADDRESSING_VIRTUAL; (*style)++)
        if (strcmp(value, NAMES[*style]) == 0)
            return true;
    return problem_set(problem, PROBLEM_INVALID,
                       "AWS_S3_ADDRESSING_STYLE must be auto, path or virtual; got \"%s\"", value);
}

// Returns the start of the host, or NULL unless `url` is an HTTP or HTTPS URL.
static const char *find_host(const char *url) {
    return strncmp(url, "http://", 7) == 0 ? url + 7 : strncmp(url, "https://", 8) == 0 ? url + 8 : NULL;
}

// Returns the HTTP URL for `location`, which is BUCKET/PREFIX, and resolves an automatic `style`. Returns
// NULL if there is none.
static const char *expand_s3_url(const char *location, AddressingStyle *style, Arena *arena) {
    int name_length = (int)strcspn(location, "/");
    const char *endpoint = aws_get_custom_endpoint("AWS_ENDPOINT_URL_S3");
    // AWS's wildcard certificate covers only a bucket name that is one DNS label.
    bool is_dns_label = (int)strspn(location, DNS_LABEL_CHARACTERS) == name_length && name_length <= 63;
    if (*style == ADDRESSING_AUTO)
        *style = !endpoint && is_dns_label ? ADDRESSING_VIRTUAL : ADDRESSING_PATH;
    endpoint = endpoint ? endpoint : aws_get_default_endpoint("s3", arena);
    const char *host = endpoint ? find_host(endpoint) : NULL;
    if (!host || !*host || name_length == 0)
        return NULL;
    int host_length = (int)strlen(host) - (host[strlen(host) - 1] == '/');
    int scheme_length = (int)(host - endpoint);
    if (*style == ADDRESSING_PATH)
        return arena_printf(arena, "%.*s/%s", scheme_length + host_length, endpoint, location);
    return arena_printf(arena, "%.*s%.*s.%.*s%s", scheme_length, endpoint, name_length, location, host_length,
                        host, location + name_length);
}

// Recognizes BUCKET.s3.REGION.amazonaws.com and its variants. A PrivateLink endpoint starts with the literal
// label "bucket", which is not a bucket's name.
static bool is_aws_virtual_host(const char *authority) {
    return fnmatch("?*.s3[.-]*amazonaws.com*", authority, 0) == 0 &&
           strncmp(authority, "bucket.vpce-", 12) != 0;
}

static bool split_url(const char *url, AddressingStyle style, Arena *arena, BucketAddress *address) {
    static const char PATH_CHARACTERS[] = DNS_LABEL_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZ_./";
    const char *host = find_host(url);
    if (!host || strpbrk(url, "@?# ") || strlen(url) > BUCKET_MAX_KEY_LENGTH / 2)
        return false;
    const char *path = strchrnul(host, '/'),
               *authority = arena_printf(arena, "%.*s", (int)(path - host), host);
    if (!authority || path == host || path[strspn(path, PATH_CHARACTERS)] || strstr(path, "//") ||
        strstr(path, "/."))
        return false;
    bool is_virtual = style == ADDRESSING_AUTO ? is_aws_virtual_host(authority) : style == ADDRESSING_VIRTUAL;
    if (!is_virtual && strlen(path) < 2)
        return false;
    const char *url_end = is_virtual ? path : strchrnul(path + 1, '/'), *prefix = url_end + (*url_end == '/');
    address->url = arena_printf(arena, "%.*s", (int)(url_end - url), url);
    address->prefix =
        arena_printf(arena, "%s%s", prefix, *prefix && prefix[strlen(prefix) - 1] != '/' ? "/" : "");
    return address->url && address->prefix;
}

bool bucket_address_parse(const char *url, Arena *arena, BucketAddress *address, Problem *problem) {
    AddressingStyle style;
    if (!read_addressing_style(&style, problem))
        return false;
    if (strncmp(url, "s3://", 5) == 0)
        url = expand_s3_url(url + 5, &style, arena);
    if (url && split_url(url, style, arena, address))
        return true;
    if (arena_failed(arena))
        return problem_interrupted(problem);
    return problem_set(problem, PROBLEM_INVALID,
                       "--s3-url takes s3://BUCKET/PREFIX, https://HOST/BUCKET/PREFIX or, with "
                       "AWS_S3_ADDRESSING_STYLE=virtual, https://BUCKET.HOST/PREFIX, with no user or query; "
                       "the prefix may be left out, and holds only letters, digits and -_./");
}
