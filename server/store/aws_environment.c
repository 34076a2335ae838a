#include "server/store/aws_environment.h"

#include <stdlib.h>
#include <string.h>

const char *aws_get_variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

const char *aws_get_region(void) {
    return aws_get_variable("AWS_REGION", aws_get_variable("AWS_DEFAULT_REGION", "us-east-1"));
}

const char *aws_get_custom_endpoint(const char *variable) {
    return aws_get_variable(variable, aws_get_variable("AWS_ENDPOINT_URL", NULL));
}

const char *aws_get_default_endpoint(const char *service, Arena *arena) {
    const char *region = aws_get_region();
    return arena_printf(arena, "https://%s.%s.amazonaws.com%s", service, region,
                        strncmp(region, "cn-", 3) == 0 ? ".cn" : "");
}

void aws_apply_ca_bundle(CURL *easy) {
    const char *path = aws_get_variable("AWS_CA_BUNDLE", NULL);
    if (!path)
        return;
    curl_easy_setopt(easy, CURLOPT_CAINFO, path);
    curl_easy_setopt(easy, CURLOPT_CAPATH, NULL); // libcurl also trusts a directory by default
}
