#include "server/store/credential_source.h"

#include "api/json/json.h"
#include "renderer/base/vec.h"
#include "server/fetch/fetch.h"
#include "server/store/aws_environment.h"
#include "server/store/aws_xml.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <errno.h>

constexpr long TIMEOUT_SECONDS = 5;
constexpr size_t MAX_DOCUMENT_SIZE = 64 << 10; // of a token file or a response

#define ECS_ADDRESS "169.254.170.2"

// Plain HTTP may carry credentials only on loopback, or from the agents of ECS and EKS.
static bool is_secure_container_url(const char *text) {
    static const char *const LOCAL_HOSTS[] = {"localhost", "[::1]", ECS_ADDRESS, "169.254.170.23",
                                              "[fd00:ec2::23]"};
    CURLU *url = curl_url();
    char *host = NULL;
    uint8_t address[4];
    bool is_secure = false;
    if (url && !curl_url_set(url, CURLUPART_URL, text, 0) && !curl_url_get(url, CURLUPART_HOST, &host, 0)) {
        bool is_local = inet_pton(AF_INET, host, address) == 1 && address[0] == 127;
        for (size_t i = 0; i < COUNT_OF(LOCAL_HOSTS); i++)
            is_local |= strcmp(host, LOCAL_HOSTS[i]) == 0;
        is_secure = strncmp(text, "https://", 8) == 0 || (is_local && strncmp(text, "http://", 7) == 0);
    }
    curl_free(host);
    curl_url_cleanup(url);
    return is_secure;
}

static bool select_container(Arena *arena, CredentialSource *source, Problem *problem) {
    const char *path = aws_get_variable("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", NULL);
    const char *url = aws_get_variable("AWS_CONTAINER_CREDENTIALS_FULL_URI", NULL);
    if (!path && !url)
        return true;
    if (path && *path != '/')
        return problem_set(problem, PROBLEM_INVALID,
                           "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI must start with /");
    if (!path && !is_secure_container_url(url))
        return problem_set(
            problem, PROBLEM_INVALID,
            "AWS_CONTAINER_CREDENTIALS_FULL_URI must be an https URL, or an http URL on loopback "
            "or at the address of the ECS or EKS agent");
    *source =
        (CredentialSource){.kind = CREDENTIALS_CONTAINER,
                           .url = path ? arena_printf(arena, "http://" ECS_ADDRESS "%s", path) : url,
                           .token_path = aws_get_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", NULL)};
    return source->url || problem_interrupted(problem);
}

bool credential_source_select(Arena *arena, CredentialSource *source, Problem *problem) {
    Credentials keys = {.access_key_id = aws_get_variable("AWS_ACCESS_KEY_ID", NULL),
                        .secret_access_key = aws_get_variable("AWS_SECRET_ACCESS_KEY", NULL),
                        .session_token = aws_get_variable("AWS_SESSION_TOKEN", NULL)};
    *source = (CredentialSource){.kind = CREDENTIALS_STATIC, .static_credentials = keys};
    if (!keys.access_key_id != !keys.secret_access_key)
        return problem_set(problem, PROBLEM_INVALID,
                           "--s3-url needs both AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or neither");
    if (keys.access_key_id)
        return true;
    const char *token_path = aws_get_variable("AWS_WEB_IDENTITY_TOKEN_FILE", NULL);
    if (!token_path)
        return select_container(arena, source, problem);
    if (!aws_get_variable("AWS_ROLE_ARN", NULL))
        return problem_set(problem, PROBLEM_INVALID, "AWS_WEB_IDENTITY_TOKEN_FILE requires AWS_ROLE_ARN");
    const char *endpoint = aws_get_custom_endpoint("AWS_ENDPOINT_URL_STS");
    *source = (CredentialSource){.kind = CREDENTIALS_WEB_IDENTITY,
                                 .url = endpoint ? endpoint : aws_get_default_endpoint("sts", arena),
                                 .token_path = token_path};
    return source->url || problem_interrupted(problem);
}

// One request for credentials.
typedef struct CredentialRequest {
    const TaskContext *work;
    Problem *problem;
    CURL *easy;
    struct curl_slist *headers;
    uint8_t response[MAX_DOCUMENT_SIZE];
    size_t response_size;
    Credentials credentials;
    const char *error_code; // may be NULL
} CredentialRequest;

static bool is_header_value(const char *text) {
    for (const char *next = text; next && *next; next++)
        if (iscntrl((unsigned char)*next))
            return false;
    return text && *text;
}

// The platform rotates the file, so it is read for each request. Returns NULL with the problem set.
static const char *read_token(const char *path, Arena *arena, Problem *problem) {
    char *token = arena_alloc(arena, MAX_DOCUMENT_SIZE, 1);
    FILE *file = token ? fopen(path, "re") : NULL;
    if (!file) {
        problem_set(problem, PROBLEM_UNAVAILABLE, "cannot read the token file %s: %s", path, strerror(errno));
        return NULL;
    }
    size_t length = fread(token, 1, MAX_DOCUMENT_SIZE, file);
    fclose(file);
    if (length == 0 || length == MAX_DOCUMENT_SIZE) {
        problem_set(problem, PROBLEM_UNAVAILABLE, "the token file %s must hold 1 to %zu bytes", path,
                    MAX_DOCUMENT_SIZE - 1);
        return NULL;
    }
    while (length && isspace((unsigned char)token[length - 1]))
        length--;
    token[length] = '\0';
    return token;
}

static bool prepare_container_request(CredentialRequest *request, const char *token) {
    curl_easy_setopt(request->easy, CURLOPT_NOPROXY,
                     "*"); // a proxy could not reach it, and would see the token
    token = token ? token : aws_get_variable("AWS_CONTAINER_AUTHORIZATION_TOKEN", NULL);
    if (!token)
        return true;
    if (!is_header_value(token))
        return problem_set(request->problem, PROBLEM_UNAVAILABLE,
                           "the container's authorization token is empty or contains a control character");
    const char *header = arena_printf(request->work->arena, "Authorization: %s", token);
    request->headers = header ? curl_slist_append(NULL, header) : NULL;
    curl_easy_setopt(request->easy, CURLOPT_HTTPHEADER, request->headers);
    return request->headers != NULL;
}

static bool prepare_sts_request(CredentialRequest *request, const char *token) {
    const char *const fields[][2] = {
        {"RoleArn", aws_get_variable("AWS_ROLE_ARN", "")},
        {"RoleSessionName", aws_get_variable("AWS_ROLE_SESSION_NAME", "rasterd")},
        {"WebIdentityToken", token}};
    const char *form = "Action=AssumeRoleWithWebIdentity&Version=2011-06-15";
    for (size_t i = 0; form && i < COUNT_OF(fields); i++) {
        char *escaped = curl_easy_escape(NULL, fields[i][1], 0);
        form = escaped ? arena_printf(request->work->arena, "%s&%s=%s", form, fields[i][0], escaped) : NULL;
        curl_free(escaped);
    }
    curl_easy_setopt(request->easy, CURLOPT_POSTFIELDS, form);
    return form != NULL;
}

static size_t receive_response(char *bytes, size_t, size_t size, void *context) {
    CredentialRequest *request = context;
    if (size > sizeof request->response - request->response_size)
        return 0;
    memcpy(request->response + request->response_size, bytes, size);
    request->response_size += size;
    return size;
}

// Takes a member of the container's JSON, or an element of the XML of STS.
static void set_response_field(void *context, const char *name, const char *text) {
    CredentialRequest *request = context;
    Credentials *credentials = &request->credentials;
    const char **field = strcmp(name, "AccessKeyId") == 0       ? &credentials->access_key_id
                         : strcmp(name, "SecretAccessKey") == 0 ? &credentials->secret_access_key
                         : strcmp(name, "Token") == 0 || strcmp(name, "SessionToken") == 0
                             ? &credentials->session_token
                         : strcasecmp(name, "Code") == 0 ? &request->error_code
                                                         : NULL;
    if (field && is_header_value(text))
        *field = arena_printf(request->work->arena, "%s", text);
    else if (strcmp(name, "Expiration") == 0)
        credentials->expiration = aws_parse_timestamp(text);
}

static bool parse_response(CredentialRequest *request, CredentialSourceKind kind) {
    Bytes response = {request->response, request->response_size};
    if (kind == CREDENTIALS_WEB_IDENTITY) {
        AwsXmlReader reader = {.handle_element = set_response_field, .context = request};
        bool is_parsed = aws_xml_feed(&reader, response);
        return aws_xml_finish(&reader) && is_parsed;
    }
    TaskContext serial_work = {.arena = request->work->arena}; // a Periodic's context cannot run parallel_for
    const cJSON *document = json_parse_in(response, "the response", &serial_work, &(Problem){}), *member;
    cJSON_ArrayForEach(member, document) {
        if (member->string && cJSON_IsString(member))
            set_response_field(request, member->string, member->valuestring);
    }
    return document != NULL;
}

static bool send_request(CredentialRequest *request, const CredentialSource *source, CURLM *multi) {
    const char *service =
        source->kind == CREDENTIALS_CONTAINER ? "the container's credential endpoint" : "STS";
    curl_easy_setopt(request->easy, CURLOPT_URL, source->url);
    curl_easy_setopt(request->easy, CURLOPT_PROTOCOLS_STR, "http,https");
    curl_easy_setopt(request->easy, CURLOPT_TIMEOUT, TIMEOUT_SECONDS);
    curl_easy_setopt(request->easy, CURLOPT_WRITEFUNCTION, receive_response);
    curl_easy_setopt(request->easy, CURLOPT_WRITEDATA, request);
    aws_apply_ca_bundle(request->easy);
    CURLcode result = fetch_perform(multi, request->easy, request->work);
    if (result != CURLE_OK)
        return problem_set(request->problem, PROBLEM_UNAVAILABLE, "the request to %s failed: %s", service,
                           curl_easy_strerror(result));
    long status = 0;
    curl_easy_getinfo(request->easy, CURLINFO_RESPONSE_CODE, &status);
    bool is_parsed = parse_response(request, source->kind);
    if (status == 200 && is_parsed && request->credentials.access_key_id &&
        request->credentials.secret_access_key)
        return !arena_failed(request->work->arena);
    return problem_set(request->problem, PROBLEM_UNAVAILABLE, "%s responded with status %ld and %.64s",
                       service, status, request->error_code ? request->error_code : "no valid credentials");
}

bool credential_source_fetch(const CredentialSource *source, const TaskContext *work,
                             Credentials *credentials, Problem *problem) {
    const char *token = source->token_path ? read_token(source->token_path, work->arena, problem) : NULL;
    if (source->token_path && !token)
        return false;
    CredentialRequest request = {.work = work, .problem = problem, .easy = curl_easy_init()};
    CURLM *multi = curl_multi_init();
    bool is_fetched = multi && request.easy &&
                      (source->kind == CREDENTIALS_CONTAINER ? prepare_container_request(&request, token)
                                                             : prepare_sts_request(&request, token)) &&
                      send_request(&request, source, multi);
    curl_easy_cleanup(request.easy);
    curl_multi_cleanup(multi);
    curl_slist_free_all(request.headers);
    *credentials = request.credentials;
    return is_fetched || problem_set(problem, PROBLEM_UNAVAILABLE, "out of memory");
}
