// Downloads from the URLs that --allow-url lists, within --max-body and --fetch-timeout.
#pragma once

#include "renderer/base/bytes.h"
#include "server/config/config.h"

#include <curl/curl.h>

// Checks the prefixes. To be called before any thread starts.
[[nodiscard]] bool fetch_init(const Config *config, Problem *problem);
// The bytes are in the work's arena. Every redirect must be allowed too.
[[nodiscard]] bool fetch_url(const Config *config, const char *url, const TaskContext *work, Bytes *bytes,
                             Problem *problem);

// As curl_easy_perform, over the multi handle's connections, and CURLE_ABORTED_BY_CALLBACK once the work is
// stopped.
CURLcode fetch_perform(CURLM *multi, CURL *easy, const TaskContext *work);
