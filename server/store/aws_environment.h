// The environment variables that the AWS SDKs define, and the endpoints that follow from them.
#pragma once

#include "renderer/base/arena.h"

#include <curl/curl.h>

// Returns the value of the variable `name`, or `fallback` (which may be NULL) if it is unset or empty.
const char *aws_get_variable(const char *name, const char *fallback);
const char *aws_get_region(void);

// Returns the endpoint that `variable` or else AWS_ENDPOINT_URL gives; NULL if neither is set.
const char *aws_get_custom_endpoint(const char *variable);
// Returns the regional endpoint of `service`, such as "s3", with no final slash; NULL on allocation failure.
const char *aws_get_default_endpoint(const char *service, Arena *arena);

// Makes `easy` trust only the certificates of AWS_CA_BUNDLE, if that is set.
void aws_apply_ca_bundle(CURL *easy);
