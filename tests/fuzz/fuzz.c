// The libFuzzer targets; FUZZ_TARGET names one. Whatever a reader accepts is also drawn, since a fault often
// shows only where its result is used.
#include "api/base/clock.h"
#include "api/import/image/headers.h"
#include "api/import/image/images.h"
#include "api/json/problem_json.h"
#include "api/request.h"
#include "converter/bmp.h"
#include "server/fetch/url.h"
#include "server/runtime/cache.h"
#include "server/service/multipart.h"

#include <stdlib.h>
#include <strings.h>

enum { MAX_OPTIONS = 8 };

// Work is then stopped, so libFuzzer's own timeout finds the loops that do not heed a stop.
constexpr double DEADLINE_SECONDS = 0.5;

static const Limits LIMITS = {.pixels = 96 * 96,
                              .triangles = 20000,
                              .objects = 500,
                              .nesting = 32,
                              .lights = 32,
                              .views = 4,
                              .texture_side = 256,
                              .inflated_mib = 4};

static Memory *memory;
static Cache *cache;

typedef struct Run {
    TaskContext work;
    Account account;
    Lease lease;
    double deadline;
} Run;

static bool is_overdue(void *run) { return clock_seconds() > ((Run *)run)->deadline; }

static void run_in_turn(void *run, size_t count, Task *task, void *context) {
    for (size_t i = 0; i < count && !is_overdue(run); i++)
        task(context, i, 0);
}

static const void *cached(void *self, const Digest *key, CacheBuilder *build, void *context,
                          Problem *problem) {
    Run *run = self;
    return cache_get(cache, &run->lease, key, build, context, &run->work, problem);
}

static bool has_no_asset(void *, const Digest *) { return false; }

// Every request must end in an answer or in a problem that can be put into words.
static void ask(Run *run, RequestHandler *handler, const Request *request) {
    Host host = {.self = run, .cached = cached, .has_asset = has_no_asset, .limits = LIMITS};
    Response response = {};
    Problem problem = {};
    char text[PROBLEM_JSON_MAX];
    bool sound =
        handler(request, &host, &run->work, &response, &problem)
            ? response.body.size > 0 && problem.kind == PROBLEM_NONE
            : problem.kind != PROBLEM_NONE && problem_json(text, 422, "", problem.detail, problem.pointer);
    if (!sound)
        abort();
}

static Request request_of(Run *run, Bytes body) {
    Request request = {};
    if (!multipart_is(body) || !multipart_parse(body, run->work.arena, &request.parts, &(Problem){}))
        request.body = body;
    return request;
}

// A form lets an input bring several files, such as an OBJ with its MTL, with no checksum in the way.
static void fuzz_model(Run *run, Bytes input) {
    static const Option SMALL[] = {
        {"width", "24"},
        {"lights",
         "[{\"type\": \"directional\", \"direction\": [-1, -2, -3], \"shadow\": {\"resolution\": 64}}]"}};
    Request request = request_of(run, input);
    request.options = SMALL;
    request.option_count = COUNT_OF(SMALL);
    ask(run, request_render, &request);
}

// The converter is not run, so TGA, BMP, GIF and TIFF reach only their header parsers and this step of it.
static void fuzz_bmp_normalization(Bytes input) {
    Decoding header = {.file = input, .problem = &(Problem){}};
    Bytes normalized;
    if (bmp_recognize(input) && bmp_read_header(&header) &&
        (uint64_t)MAX(header.width, header.height) <= LIMITS.texture_side &&
        !bmp_normalize(input, &normalized))
        free((void *)normalized.data);
}

static void fuzz_image(Run *run, Bytes input) {
    static const char SCENE[] =
        "{\"output\": {\"width\": 8}, \"lights\": [{\"type\": \"ambient\"}], \"objects\": "
        "[{\"shape\": \"box\", \"material\": {\"color_texture\": {\"source\": \"a\"}}}]}";
    NamedFile parts[] = {{"scene", bytes_of(SCENE)}, {"a", input}};
    fuzz_bmp_normalization(input);
    // Prefiltering an environment costs a thousand decodings, so few inputs get that far.
    if (image_decode_hdr(input, &LIMITS, &run->work, &(HdrImage){}, &(Problem){}) && input.size % 64 == 0)
        ask(run, request_describe_asset, &(Request){.body = input});
    ask(run, request_render, &(Request){.parts = {.items = parts, .count = COUNT_OF(parts)}});
}

// Lines of the form ?name=value before the body are query options.
static void fuzz_scene(Run *run, Bytes input) {
    Option options[MAX_OPTIONS];
    size_t count = 0;
    for (const uint8_t *end; count < MAX_OPTIONS && bytes_start_with(input, "?") &&
                             (end = memchr(input.data, '\n', input.size));) {
        int length = (int)(end - input.data);
        char *value = arena_printf(run->work.arena, "%.*s", length - 1, (const char *)input.data + 1);
        const char *name = strsep(&value, "=");
        options[count++] = (Option){name, value ? value : ""};
        input = bytes_from(input, (size_t)length + 1);
    }
    Request request = request_of(run, input);
    request.options = options;
    request.option_count = count;
    bool has_queries = input.size && memmem(input.data, input.size, "\"queries\"", 9);
    ask(run, has_queries ? request_query : input.size % 4 ? request_render : request_stats, &request);
}

// Forms, and the comparison of URLs, which opens no connection.
static void fuzz_http(Run *run, Bytes input) {
    Files parts = request_of(run, input).parts;
    for (const NamedFile *part = parts.items; part && part < parts.items + parts.count; part++)
        if (part->bytes.data < input.data || part->bytes.data + part->bytes.size > input.data + input.size)
            abort();
    const char *prefix = "https://cdn.example/models";
    const char *text = arena_printf(run->work.arena, "%.*s", (int)input.size, (const char *)input.data);
    CURLU *url = curl_url();
    if (url_follow(url, text) && url_is_allowed(url, &(Strings){.items = &prefix, .count = 1}) &&
        strncasecmp(text, "https:", 6) != 0)
        abort();
    curl_url_cleanup(url);
}

static const struct {
    const char *name;
    void (*fuzz)(Run *run, Bytes input);
} TARGETS[] = {
    {"gltf", fuzz_model},   {"meshes", fuzz_model}, {"converted", fuzz_model},
    {"images", fuzz_image}, {"scene", fuzz_scene},  {"http", fuzz_http},
};

static size_t target;

int LLVMFuzzerInitialize(int *, char ***) {
    const char *name = getenv("FUZZ_TARGET");
    while (!name || strcmp(name, TARGETS[target].name) != 0)
        if (++target == COUNT_OF(TARGETS)) {
            fputs("FUZZ_TARGET must name a target of tests/fuzz/fuzz.c\n", stderr);
            exit(EXIT_FAILURE);
        }
    memory = memory_create((size_t)256 * MIB);
    cache = cache_create(memory, (size_t)32 * MIB);
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Run run = {.deadline = clock_seconds() + DEADLINE_SECONDS,
               .account = {.memory = memory},
               .lease = {.account = &run.account}};
    Threads threads = {run_in_turn, is_overdue, &run, 1};
    run.work = (TaskContext){account_arena(&run.account), &threads, isa_best()};
    TARGETS[target].fuzz(&run, (Bytes){data, size});
    cache_release(cache, &run.lease);
    arena_destroy(run.work.arena);
    // An arena that was not destroyed is a leak that LeakSanitizer cannot see.
    if (memory_usage(memory).used != cache_stats(cache).bytes)
        abort();
    return 0;
}
