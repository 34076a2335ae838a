#include "server/store/bucket.h"

#include "server/store/aws_xml.h"
#include "server/store/bucket_address.h"
#include "server/store/s3_client.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>

constexpr size_t MAX_PAGE_OBJECTS = 500; // objects
constexpr size_t MAX_TOKEN_SIZE = 2 * BUCKET_MAX_KEY_LENGTH;

struct Bucket {
    S3Client *client;
    char url[BUCKET_MAX_KEY_LENGTH];    // as in BucketAddress
    char prefix[BUCKET_MAX_KEY_LENGTH]; // of every key
};

Bucket *bucket_open(const char *url, const char *directory, Problem *problem) {
    SCOPED_ARENA arena = arena_create(NULL);
    Bucket *bucket = malloc(sizeof *bucket);
    BucketAddress address;
    if (!arena || !bucket || !bucket_address_parse(url, arena, &address, problem) ||
        !(bucket->client = s3_client_acquire(address.url, problem))) {
        problem_interrupted(problem);
        free(bucket);
        return NULL;
    }
    snprintf(bucket->url, sizeof bucket->url, "%s", address.url);
    snprintf(bucket->prefix, sizeof bucket->prefix, "%s%s/", address.prefix, directory);
    return bucket;
}

void bucket_close(Bucket *bucket) {
    s3_client_release(bucket->client);
    free(bucket);
}

static int send_object_request(Bucket *bucket, const char *name, S3Request request, const TaskContext *work) {
    char url[3 * BUCKET_MAX_KEY_LENGTH];
    snprintf(url, sizeof url, "%s/%s%s", bucket->url, bucket->prefix, name);
    request.url = url;
    return s3_client_send(bucket->client, &request, work);
}

int bucket_put(Bucket *bucket, const char *name, Bytes bytes, const TaskContext *work) {
    int error = send_object_request(bucket, name, (S3Request){.method = "PUT", .upload = &bytes}, work);
    return error == ENOENT ? ENXIO : error;
}

int bucket_delete(Bucket *bucket, const char *name, const TaskContext *work) {
    int error = send_object_request(bucket, name, (S3Request){.method = "DELETE"}, work);
    return error == ENOENT ? 0 : error;
}

typedef struct ReadBuffer {
    uint8_t *data;
    size_t size, capacity;
} ReadBuffer;

static void clear_buffer(void *buffer) { ((ReadBuffer *)buffer)->size = 0; }

static bool append_to_buffer(void *context, Bytes chunk) {
    ReadBuffer *buffer = context;
    if (chunk.size > buffer->capacity - buffer->size)
        return false;
    if (chunk.size)
        memcpy(buffer->data + buffer->size, chunk.data, chunk.size);
    buffer->size += chunk.size;
    return true;
}

// Sets the name that `context` points to to NULL if the first object has it.
static bool match_first_object(void *context, const BucketObject *object) {
    const char **missing_name = context;
    *missing_name = strcmp(*missing_name, object->name) == 0 ? NULL : *missing_name;
    return false;
}

int bucket_get(Bucket *bucket, const char *name, uint64_t offset, const TaskContext *work, uint8_t *data,
               size_t *size) {
    ReadBuffer buffer = {.capacity = *size};
    buffer.data = data;
    S3Request request = {.method = "GET",
                         .range_offset = offset,
                         .range_size = *size,
                         .sink = &(S3BodySink){clear_buffer, append_to_buffer, NULL, &buffer}};
    int error = send_object_request(bucket, name, request, work);
    *size = buffer.size;
    // AWS reports a missing object as 403 to a key that may list only a prefix of the bucket.
    const char *missing_name = name;
    if (error == EACCES && bucket_list(bucket, name, "", match_first_object, &missing_name, work) == 0 &&
        missing_name)
        return ENOENT;
    return error;
}

// One response of ListObjectsV2.
typedef struct ListPage {
    AwsXmlReader reader;
    size_t prefix_length;
    char next_token[MAX_TOKEN_SIZE];
    BucketObject current, objects[MAX_PAGE_OBJECTS];
    size_t object_count;
    bool is_truncated, is_listing;
} ListPage;

static void read_page_element(void *context, const char *name, const char *text) {
    ListPage *page = context;
    BucketObject *object = &page->current;
    if (strcmp(name, "Key") == 0) {
        size_t length = strlen(text) - page->prefix_length; // wraps around if the key is too short
        if (length < sizeof object->name)
            memcpy(object->name, text + page->prefix_length, length + 1);
    } else if (strcmp(name, "Size") == 0) {
        object->size = strtoull(text, NULL, 10);
    } else if (strcmp(name, "LastModified") == 0) {
        object->modified = aws_parse_timestamp(text);
    } else if (strcmp(name, "Contents") == 0) {
        if (*object->name && page->object_count < MAX_PAGE_OBJECTS)
            page->objects[page->object_count++] = *object;
        *object = (BucketObject){};
    } else if (strcmp(name, "NextContinuationToken") == 0) {
        snprintf(page->next_token, sizeof page->next_token, "%s", text);
    } else if (strcmp(name, "IsTruncated") == 0) {
        page->is_truncated = strcmp(text, "true") == 0;
    }
    page->is_listing = strcmp(name, "ListBucketResult") == 0;
}

static void clear_page(void *context) {
    ListPage *page = context;
    aws_xml_finish(&page->reader);
    page->current = (BucketObject){};
    page->next_token[0] = '\0';
    page->object_count = 0;
    page->is_truncated = page->is_listing = false;
}

static bool parse_page_chunk(void *page, Bytes chunk) {
    return aws_xml_feed(&((ListPage *)page)->reader, chunk);
}

static bool finish_page(void *page) { return aws_xml_finish(&((ListPage *)page)->reader); }

// Continues from page->next_token if there is one, and otherwise from `start_after`. libcurl 7 signs a query
// as it stands, so the parameters are sorted and escaped here.
static int fetch_page(Bucket *bucket, const char *prefix, const char *start_after, ListPage *page,
                      const TaskContext *work) {
    bool has_token = *page->next_token;
    char *escaped_prefix = curl_easy_escape(NULL, prefix, 0);
    char *start = curl_easy_escape(NULL, has_token ? page->next_token : start_after, 0);
    int error = ENOMEM;
    if (escaped_prefix && start) {
        char url[4 * BUCKET_MAX_KEY_LENGTH + 3 * MAX_TOKEN_SIZE];
        snprintf(url, sizeof url, "%s?%s%s%slist-type=2&max-keys=%zu&prefix=%s%s%s", bucket->url,
                 has_token ? "continuation-token=" : "", has_token ? start : "", has_token ? "&" : "",
                 MAX_PAGE_OBJECTS, escaped_prefix, !has_token && *start ? "&start-after=" : "",
                 has_token ? "" : start);
        S3BodySink sink = {clear_page, parse_page_chunk, finish_page, page};
        error =
            s3_client_send(bucket->client, &(S3Request){.method = "GET", .url = url, .sink = &sink}, work);
        aws_xml_finish(&page->reader);
    }
    curl_free(escaped_prefix);
    curl_free(start);
    if (!error && (!page->is_listing || (page->is_truncated && !*page->next_token)))
        return EBADMSG;
    return error == ENOENT ? ENXIO : error;
}

int bucket_list(Bucket *bucket, const char *prefix, const char *after, BucketVisitor *visit, void *context,
                const TaskContext *work) {
    char key_prefix[2 * BUCKET_MAX_KEY_LENGTH], start_after[2 * BUCKET_MAX_KEY_LENGTH] = "";
    snprintf(key_prefix, sizeof key_prefix, "%s%s", bucket->prefix, prefix);
    if (*after)
        snprintf(start_after, sizeof start_after, "%s%s", bucket->prefix, after);
    ListPage page = {.reader = {.handle_element = read_page_element, .context = &page},
                     .prefix_length = strlen(bucket->prefix)};
    // A page may be empty and yet not the last, as among the delete markers of a versioned bucket.
    do {
        int error = fetch_page(bucket, key_prefix, start_after, &page, work);
        if (error)
            return error;
        for (size_t i = 0; i < page.object_count; i++)
            if (!visit(context, &page.objects[i]))
                return 0;
    } while (page.is_truncated);
    return 0;
}
