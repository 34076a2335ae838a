#include "server/store/s3_client.h"

#include "api/base/clock.h"
#include "renderer/base/vec.h"
#include "server/fetch/fetch.h"
#include "server/runtime/connection_pool.h"
#include "server/store/aws_environment.h"
#include "server/store/credential_cache.h"

#include <errno.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <unistd.h>

constexpr long CONNECT_TIMEOUT_SECONDS = 2;
constexpr long STALL_TIMEOUT_SECONDS = 5;
constexpr long UPLOAD_STALL_TIMEOUT_SECONDS = 20; // S3 responds only when the object is durable
// S3 fails a small fraction of all requests with 500, and a burst with 503, and expects retries.
constexpr int MAX_ATTEMPTS = 6;
constexpr int FIRST_BACKOFF_MS = 40; // an upper bound, which doubles with each attempt
constexpr size_t CHECKSUM_CHUNK_SIZE = 4 << 20;

struct S3Client {
    S3Client *next;
    unsigned reference_count;
    CredentialCache *credentials;
    ConnectionPool connections; // of multi handles, which own the connections
    char bucket_url[];
};

static pthread_mutex_t clients_lock = PTHREAD_MUTEX_INITIALIZER;
static S3Client *clients;

static void close_connection(void *multi) { curl_multi_cleanup(multi); }

static S3Client *create_client(const char *bucket_url, Problem *problem) {
    const char *ca_bundle = aws_get_variable("AWS_CA_BUNDLE", NULL);
    if (ca_bundle && access(ca_bundle, R_OK) != 0) {
        problem_set(problem, PROBLEM_INVALID, "cannot read AWS_CA_BUNDLE, %s: %s", ca_bundle,
                    strerror(errno));
        return NULL;
    }
    size_t url_size = strlen(bucket_url) + 1;
    S3Client *client =
        curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK ? malloc(sizeof *client + url_size) : NULL;
    CredentialCache *credentials = client ? credential_cache_create(problem) : NULL;
    if (!credentials) {
        problem_interrupted(problem);
        free(client);
        return NULL;
    }
    *client = (S3Client){.credentials = credentials,
                         .connections = {.lock = PTHREAD_MUTEX_INITIALIZER, .close = close_connection}};
    memcpy(client->bucket_url, bucket_url, url_size);
    return client;
}

// Returns the list's link to the client for `bucket_url`, or its final NULL link.
static S3Client **find_client_link(const char *bucket_url) {
    S3Client **link = &clients;
    while (*link && strcmp((*link)->bucket_url, bucket_url) != 0)
        link = &(*link)->next;
    return link;
}

S3Client *s3_client_acquire(const char *bucket_url, Problem *problem) {
    pthread_mutex_lock(&clients_lock);
    S3Client **link = find_client_link(bucket_url);
    S3Client *client = *link = *link ? *link : create_client(bucket_url, problem);
    if (client)
        client->reference_count++;
    pthread_mutex_unlock(&clients_lock);
    return client;
}

void s3_client_release(S3Client *client) {
    pthread_mutex_lock(&clients_lock);
    if (client && --client->reference_count == 0) {
        *find_client_link(client->bucket_url) = client->next;
        credential_cache_destroy(client->credentials);
        connections_close(&client->connections);
        free(client);
    }
    pthread_mutex_unlock(&clients_lock);
}

// One attempt at a request.
typedef struct Attempt {
    const S3Request *request;
    CURL *easy;
    uint64_t body_size;   // bytes given to the sink
    char error_body[256]; // the start of a failure's body
} Attempt;

static long get_status(const Attempt *attempt) {
    long status = 0;
    curl_easy_getinfo(attempt->easy, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static size_t receive_body(char *bytes, size_t, size_t size, void *context) {
    Attempt *attempt = context;
    const S3BodySink *sink = attempt->request->sink;
    long status = get_status(attempt);
    if (status / 100 != 2) {
        size_t length = strlen(attempt->error_body);
        snprintf(attempt->error_body + length, sizeof attempt->error_body - length, "%.*s", (int)size, bytes);
        return size;
    }
    if (attempt->request->range_offset && status != 206) // the server ignored the Range header
        return 0;
    attempt->body_size += size;
    return !sink || sink->write(sink->context, (Bytes){(const uint8_t *)bytes, size}) ? size : 0;
}

// Content-MD5 is the one checksum that all S3-compatible servers accept; some reject x-amz-checksum-*.
// Returns NULL if `work` is cancelled or allocation fails.
static const char *format_checksum_header(Bytes body, const TaskContext *work) {
    uint8_t digest[16], base64[25];
    EVP_MD_CTX *md5 = EVP_MD_CTX_new();
    bool is_hashed = md5 && EVP_DigestInit_ex(md5, EVP_md5(), NULL);
    for (; is_hashed && body.size; body = bytes_from(body, CHECKSUM_CHUNK_SIZE))
        is_hashed =
            !is_cancelled(work) && EVP_DigestUpdate(md5, body.data, MIN(body.size, CHECKSUM_CHUNK_SIZE));
    is_hashed = is_hashed && EVP_DigestFinal_ex(md5, digest, NULL);
    EVP_MD_CTX_free(md5);
    if (!is_hashed)
        return NULL;
    EVP_EncodeBlock(base64, digest, sizeof digest);
    return arena_printf(work->arena, "Content-MD5: %s", (const char *)base64);
}

// libcurl only reads the list, so its nodes can be in an arena. Allocation failure shows in arena_failed.
static void prepend_header(struct curl_slist **headers, const char *header, Arena *arena) {
    *headers = arena_copy(arena, &(struct curl_slist){(char *)header, *headers}, 1, sizeof **headers);
}

static bool configure_attempt(Attempt *attempt, const Credentials *credentials, const char *checksum_header,
                              Arena *arena) {
    CURL *easy = attempt->easy;
    const S3Request *request = attempt->request;
    struct curl_slist *headers = NULL;
    prepend_header(&headers, "Content-Type: application/octet-stream", arena);
    prepend_header(&headers, "x-amz-content-sha256: UNSIGNED-PAYLOAD", arena);
    if (credentials->session_token)
        prepend_header(&headers, arena_printf(arena, "x-amz-security-token: %s", credentials->session_token),
                       arena);
    if (credentials->access_key_id) {
        curl_easy_setopt(easy, CURLOPT_AWS_SIGV4, arena_printf(arena, "aws:amz:%s:s3", aws_get_region()));
        curl_easy_setopt(easy, CURLOPT_USERNAME, credentials->access_key_id);
        curl_easy_setopt(easy, CURLOPT_PASSWORD, credentials->secret_access_key);
    }
    if (request->upload) {
        prepend_header(&headers, checksum_header, arena);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)request->upload->size);
        curl_easy_setopt(easy, CURLOPT_POSTFIELDS,
                         request->upload->size ? (const char *)request->upload->data : "");
    }
    if (request->range_size)
        curl_easy_setopt(easy, CURLOPT_RANGE,
                         arena_printf(arena, "%" PRIu64 "-%" PRIu64, request->range_offset,
                                      request->range_offset + request->range_size - 1));
    curl_easy_setopt(easy, CURLOPT_URL, request->url);
    curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, request->method);
    curl_easy_setopt(easy, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(easy, CURLOPT_CONNECTTIMEOUT, CONNECT_TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(easy, CURLOPT_LOW_SPEED_TIME,
                     request->upload ? UPLOAD_STALL_TIMEOUT_SECONDS : STALL_TIMEOUT_SECONDS);
    curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl_easy_setopt(easy, CURLOPT_WRITEDATA, attempt);
    aws_apply_ca_bundle(easy);
    return !arena_failed(arena);
}

// libcurl cannot detect the truncation of a body that has no Content-Length and ends with its connection.
static bool is_body_complete(const Attempt *attempt) {
    const S3BodySink *sink = attempt->request->sink;
    struct curl_header *range;
    uint64_t first, last;
    if (curl_easy_header(attempt->easy, "Content-Range", 0, CURLH_HEADER, -1, &range) == CURLHE_OK &&
        sscanf(range->value, "bytes %" SCNu64 "-%" SCNu64, &first, &last) == 2 &&
        attempt->body_size <= last - first)
        return false;
    return !sink || !sink->finish || sink->finish(sink->context);
}

static int get_response_error(const Attempt *attempt) {
    static const struct {
        const char *code;
        int error;
    } ERRORS[] = {{">NoSuchBucket<", ENXIO},
                  {">PermanentRedirect<", EREMOTE},
                  {">AuthorizationHeaderMalformed<", EREMOTE},
                  {">ExpiredToken<", EKEYEXPIRED},
                  {">TokenRefreshRequired<", EKEYEXPIRED},
                  {">RequestTimeTooSkewed<", ETIME},
                  {">RequestTimeout<", EBUSY},
                  {">BadDigest<", ECOMM},
                  {">IncompleteBody<", ECOMM}};
    long status = get_status(attempt);
    if (status / 100 == 2)
        return is_body_complete(attempt) ? 0 : ECOMM;
    for (size_t i = 0; i < COUNT_OF(ERRORS); i++)
        if (strstr(attempt->error_body, ERRORS[i].code))
            return ERRORS[i].error;
    if (status == 416) // the range starts past the end, and so has no bytes
        return 0;
    if (status / 100 == 5 || status == 429)
        return EBUSY;
    return status == 404 ? ENOENT : status == 401 || status == 403 ? EACCES : EINVAL;
}

static int get_error(CURLcode result, const Attempt *attempt) {
    switch (result) {
    case CURLE_OK:
        return get_response_error(attempt);
    case CURLE_GOT_NOTHING:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return ECONNRESET;
    case CURLE_ABORTED_BY_CALLBACK:
        return ECANCELED;
    case CURLE_OPERATION_TIMEDOUT:
        return ETIMEDOUT;
    case CURLE_COULDNT_RESOLVE_HOST:
        return EHOSTUNREACH;
    case CURLE_COULDNT_CONNECT:
        return ECONNREFUSED;
    case CURLE_SSL_CONNECT_ERROR:
        return EPROTO;
    case CURLE_SSL_CACERT_BADFILE:
    case CURLE_PEER_FAILED_VERIFICATION:
        return EKEYREJECTED;
    default:
        return EIO;
    }
}

static int send_once(CURLM *multi, const S3Request *request, const Credentials *credentials,
                     const char *checksum_header, const TaskContext *work) {
    Attempt attempt = {.request = request, .easy = curl_easy_init()};
    int error = ENOMEM;
    if (request->sink)
        request->sink->begin(request->sink->context);
    if (attempt.easy && configure_attempt(&attempt, credentials, checksum_header, work->arena))
        error = get_error(fetch_perform(multi, attempt.easy, work), &attempt);
    curl_easy_cleanup(attempt.easy);
    return error;
}

// The jitter keeps clients that failed together from retrying together.
static void wait_for_backoff(int attempt_index, const TaskContext *work) {
    uint8_t random = 0;
    double jitter = getentropy(&random, 1) == 0 ? 0.5 + random / 512.0 : 1;
    double deadline = clock_seconds() + (FIRST_BACKOFF_MS << attempt_index) * 1e-3 * jitter;
    while (clock_seconds() < deadline && !is_cancelled(work))
        usleep(5000);
}

static int send_with_retries(S3Client *client, CURLM *multi, const S3Request *request,
                             const TaskContext *work) {
    const char *checksum_header = request->upload ? format_checksum_header(*request->upload, work) : NULL;
    if (request->upload && !checksum_header)
        return is_cancelled(work) ? ECANCELED : ENOMEM;
    for (int attempt_index = 0;; attempt_index++) {
        Credentials credentials;
        int error = credential_cache_get(client->credentials, work, &credentials);
        error = error ? error : send_once(multi, request, &credentials, checksum_header, work);
        bool is_transient =
            error == EBUSY || error == ECONNRESET || error == ECOMM ||
            (error == EKEYEXPIRED && credential_cache_invalidate(client->credentials, &credentials));
        if (!is_transient || attempt_index + 1 == MAX_ATTEMPTS)
            return error;
        wait_for_backoff(attempt_index, work);
    }
}

int s3_client_send(S3Client *client, const S3Request *request, const TaskContext *work) {
    void *multi;
    int error = connections_take(&client->connections, &multi);
    if (error)
        return error;
    multi = multi ? multi : curl_multi_init();
    SCOPED_CONTEXT scratch = context_with_arena(work, arena_create(NULL));
    error = multi && scratch.arena ? send_with_retries(client, multi, request, &scratch) : ENOMEM;
    bool is_outage = error == ETIMEDOUT || error == EBUSY || error == ENOKEY;
    connections_return(&client->connections, multi, is_outage ? error : 0);
    return error;
}
