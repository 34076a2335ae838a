#include "server/fetch/fetch.h"

#include "api/base/clock.h"
#include "server/fetch/url.h"

#include <math.h>
#include <strings.h>

enum { MAX_REDIRECTS = 5, STOP_CHECK_MS = 20 };

typedef struct Download {
    const Config *config;
    const TaskContext *work;
    Problem *problem;
    CURLM *multi;
    CURL *easy;
    CURLU *url;
    double deadline;
    uint8_t *data;
    size_t size, capacity;
} Download;

bool fetch_init(const Config *config, Problem *problem) {
    if (config->allowed_urls.count && curl_global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        return problem_interrupted(problem);
    for (size_t i = 0; i < config->allowed_urls.count; i++) {
        const char *prefix = config->allowed_urls.items[i];
        CURLU *url = curl_url();
        bool valid = url && !strpbrk(prefix, "?#*") && url_follow(url, prefix);
        curl_url_cleanup(url);
        if (!valid)
            return problem_set(problem, PROBLEM_INVALID,
                               "--allow-url takes a scheme, a host and a path, such as "
                               "https://example.com/models/, with no user, query or wildcard");
    }
    return true;
}

static size_t receive(char *bytes, size_t, size_t size, void *context) {
    Download *download = context;
    curl_off_t announced = -1;
    curl_easy_getinfo(download->easy, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &announced);
    size_t needed = download->size + size;
    needed = announced > (curl_off_t)needed ? (size_t)announced : needed;
    if (needed > download->config->body_mib * MIB)
        return problem_set(download->problem, PROBLEM_INVALID,
                           "the file at the URL is larger than %llu MiB; --max-body raises the limit",
                           (unsigned long long)download->config->body_mib);
    download->data = arena_grow(download->work->arena, download->data, &download->capacity, needed, 1);
    if (!download->data)
        return problem_interrupted(download->problem);
    memcpy(download->data + download->size, bytes, size);
    download->size += size;
    return size;
}

// The multi interface lets a stop be seen while the peer is silent.
CURLcode fetch_perform(CURLM *multi, CURL *easy, const TaskContext *work) {
    curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(easy, CURLOPT_USERAGENT, "rasterd/" RASTERD_VERSION);
    curl_multi_add_handle(multi, easy);
    int running = 1, queued;
    while (curl_multi_perform(multi, &running) == CURLM_OK && running && !is_cancelled(work))
        curl_multi_poll(multi, NULL, 0, STOP_CHECK_MS, NULL);
    const CURLMsg *message = curl_multi_info_read(multi, &queued);
    CURLcode result = message ? message->data.result : CURLE_ABORTED_BY_CALLBACK;
    curl_multi_remove_handle(multi, easy);
    return result;
}

static bool transfer(Download *download, long *status) {
    download->size = 0;
    long milliseconds = (long)fmax((download->deadline - clock_seconds()) * 1e3, 1);
    curl_easy_setopt(download->easy, CURLOPT_TIMEOUT_MS, milliseconds);
    curl_easy_setopt(download->easy, CURLOPT_CURLU, download->url);
    CURLcode result = fetch_perform(download->multi, download->easy, download->work);
    curl_easy_getinfo(download->easy, CURLINFO_RESPONSE_CODE, status);
    if (result == CURLE_ABORTED_BY_CALLBACK)
        return problem_interrupted(download->problem);
    if (result == CURLE_OPERATION_TIMEDOUT)
        return problem_set(download->problem, PROBLEM_INVALID,
                           "the URL was not fetched within %g s; --fetch-timeout raises the limit",
                           download->config->fetch_timeout);
    return result == CURLE_OK || problem_set(download->problem, PROBLEM_INVALID,
                                             "the URL could not be fetched: %s", curl_easy_strerror(result));
}

// The decoders inflate gzip, which they recognize by content. Other names are ignored, since objects in S3
// often carry one, such as "aws-chunked", that does not describe their bytes.
static bool check_content_encoding(const Download *download) {
    struct curl_header *header;
    if (curl_easy_header(download->easy, "Content-Encoding", 0, CURLH_HEADER, -1, &header) != CURLHE_OK)
        return true;
    for (const char *const *name = (const char *[]){"br", "zstd", "deflate", NULL}; *name; name++)
        if (strcasecmp(header->value, *name) == 0)
            return problem_set(download->problem, PROBLEM_UNSUPPORTED,
                               "the URL answered with Content-Encoding: %s; only gzip is supported", *name);
    return true;
}

static bool follow_redirects(Download *download, const char *url) {
    for (int redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
        if (!url_follow(download->url, url) ||
            !url_is_allowed(download->url, &download->config->allowed_urls))
            return problem_set(download->problem, PROBLEM_FORBIDDEN,
                               "the URL %s under no prefix of --allow-url",
                               redirects ? "redirects to one that lies" : "lies");
        long status = 0;
        if (!transfer(download, &status))
            return false;
        url = NULL;
        curl_easy_getinfo(download->easy, CURLINFO_REDIRECT_URL, &url);
        if (!url)
            return status == 200 ? check_content_encoding(download)
                                 : problem_set(download->problem, PROBLEM_INVALID,
                                               "the URL answered with status %ld", status);
    }
    return problem_set(download->problem, PROBLEM_INVALID, "the URL redirects more than %d times",
                       MAX_REDIRECTS);
}

bool fetch_url(const Config *config, const char *url, const TaskContext *work, Bytes *bytes,
               Problem *problem) {
    if (config->allowed_urls.count == 0)
        return problem_set(problem, PROBLEM_FORBIDDEN,
                           "no URL is fetched unless --allow-url lists its prefix");
    Download download = {.config = config,
                         .work = work,
                         .problem = problem,
                         .multi = curl_multi_init(),
                         .easy = curl_easy_init(),
                         .url = curl_url(),
                         .deadline = clock_seconds() + config->fetch_timeout};
    bool fetched = download.multi && download.easy && download.url;
    if (fetched) {
        curl_easy_setopt(download.easy, CURLOPT_WRITEFUNCTION, receive);
        curl_easy_setopt(download.easy, CURLOPT_WRITEDATA, &download);
        fetched = follow_redirects(&download, url);
    }
    curl_easy_cleanup(download.easy);
    curl_multi_cleanup(download.multi);
    curl_url_cleanup(download.url);
    *bytes = (Bytes){download.data, download.size};
    return fetched || problem_interrupted(problem);
}
