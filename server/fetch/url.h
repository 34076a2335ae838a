// Which URLs may be fetched. A URL is compared as libcurl parses it, and that parsed form is what is fetched.
#pragma once

#include "server/config/config.h"

#include <curl/curl.h>

// Follows `reference` from the URL in the handle, which may be empty. False unless that gives an http or
// https URL with no user name, and with a path that no server can read as directory traversal.
// Characters that a browser would percent-encode, such as a space, are encoded first.
bool url_follow(CURLU *url, const char *reference);

// Whether the URL has the scheme, host and port of one of the prefixes, and begins with its path segments.
bool url_is_allowed(CURLU *url, const Strings *prefixes);
