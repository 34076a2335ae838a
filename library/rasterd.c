#include "library/rasterd.h"

#include "api/output/encode.h"
#include "server/service/local.h"

#include <locale.h>

struct Rasterd {
    Arena *arena;
    Config config;
    Service service;
    Problem problem; // why it did not start
};

typedef struct Rendering {
    RasterdResult result; // first, so that rasterd_free finds the rest
    Arena *arena;
    LocalCall local;
    const char *warnings[WARNINGS_MAX + 1];
} Rendering;

static const char *const NOTHING[] = {NULL};
static const RasterdResult OUT_OF_MEMORY = {
    .error = "out of memory", .error_pointer = "", .warnings = NOTHING};

// The caller's locale may write numbers with a comma.
static bool configure(Rasterd *rasterd, unsigned threads, const char *const *flags) {
    Config *config = &rasterd->config;
    locale_t plain = newlocale(LC_ALL_MASK, "C", NULL), callers = uselocale(plain);
    bool read = config_read_for_library(config, threads, flags, rasterd->arena, &rasterd->problem);
    uselocale(callers);
    freelocale(plain);
    config->limits.converter = config->limits.converter ? config->limits.converter : INSTALLED_CONVERTER;
    return read;
}

Rasterd *rasterd_open(unsigned threads, const char *const *flags) {
    Arena *arena = arena_create(NULL);
    Rasterd *rasterd = arena ? ARENA_ZEROED(arena, Rasterd, 1) : NULL;
    if (!rasterd) {
        arena_destroy(arena);
        return NULL;
    }
    rasterd->arena = arena;
    if (configure(rasterd, threads, flags ? flags : NOTHING))
        (void)service_start(&rasterd->service, &rasterd->config, &rasterd->problem); // each call reports it
    return rasterd;
}

void rasterd_close(Rasterd *rasterd) {
    if (!rasterd)
        return;
    service_stop(&rasterd->service);
    arena_destroy(rasterd->arena);
}

static bool read_options(Call *call, const char *const *texts, Arena *arena) {
    size_t count = 0;
    while (texts[count])
        count++;
    Option *options = ARENA_ARRAY(arena, Option, count);
    for (size_t i = 0; options && i < count; i++)
        if (!(options[i] = local_option(texts[i], arena)).name && !arena_failed(arena))
            return call_fail(call, 400, "an option reads name=value, not \"%s\"", texts[i]);
    call->options = options, call->option_count = count;
    return !arena_failed(arena) || call_fail(call, 503, "%s", OUT_OF_MEMORY.error);
}

// NumPy's header says what follows it, as in {'descr': '<f4', 'fortran_order': False, 'shape': (480, 640, 3),
// }.
static RasterdPixels pixels_in(Bytes npy) {
    char header[NPY_HEAD_SIZE - NPY_MAGIC_SIZE + 1] = "", type[3] = "";
    memcpy(header, npy.data + NPY_MAGIC_SIZE, sizeof header - 1);
    RasterdPixels pixels = {.samples = npy.data + NPY_HEAD_SIZE, .channels = 1};
    sscanf(header, "{'descr': '%*c%2s%*[^(](%d, %d, %d", type, &pixels.height, &pixels.width,
           &pixels.channels);
    pixels.type = type[0] == 'f' ? RASTERD_FLOAT : type[1] == '4' ? RASTERD_UINT32 : RASTERD_UINT8;
    return pixels;
}

static const RasterdResult *conclude(Rendering *rendering) {
    const Call *call = &rendering->local.call;
    const Response *response = &call->response;
    for (size_t i = 0; i < response->warnings.count; i++)
        rendering->warnings[i] = response->warnings.items[i].detail;
    RasterdResult *result = &rendering->result;
    *result = (RasterdResult){.error_pointer = call->problem.pointer, .warnings = rendering->warnings};
    if (call->status != 200) {
        result->error = call->problem.detail;
        return result;
    }
    result->file = response->body.data, result->file_size = response->body.size;
    result->media_type = response->media_type;
    if (strcmp(response->media_type, format_media_type(FORMAT_NPY)) == 0)
        result->pixels = pixels_in(response->body);
    return result;
}

// From the path if there is one, and else from the bytes.
static const RasterdResult *render(Rasterd *rasterd, const char *path, Bytes bytes,
                                   const char *const *options) {
    Arena *arena = rasterd ? arena_create(NULL) : NULL;
    Rendering *rendering = arena ? ARENA_ZEROED(arena, Rendering, 1) : NULL;
    if (!rendering) {
        arena_destroy(arena);
        return &OUT_OF_MEMORY;
    }
    rendering->arena = arena;
    LocalCall *local = &rendering->local;
    local_init(local, &rasterd->service, NULL, 0);
    local->call.problem = rasterd->problem;
    if (rasterd->problem.kind != PROBLEM_NONE ||
        !read_options(&local->call, options ? options : NOTHING, arena))
        return conclude(rendering);
    if (path)
        local_begin_file(local, path, NULL);
    else
        local_begin_bytes(local, bytes);
    while (!local_wait(local)) {
    }
    local_files_close(&local->files); // the caller may keep the result for long
    return conclude(rendering);
}

const RasterdResult *rasterd_render(Rasterd *rasterd, const void *input, size_t size,
                                    const char *const *options) {
    return render(rasterd, NULL, (Bytes){input, size}, options);
}

const RasterdResult *rasterd_render_file(Rasterd *rasterd, const char *path, const char *const *options) {
    return render(rasterd, path, (Bytes){}, options);
}

void rasterd_free(const RasterdResult *result) {
    if (!result || result == &OUT_OF_MEMORY)
        return;
    Rendering *rendering = (Rendering *)result;
    local_free(&rendering->local);
    arena_destroy(rendering->arena);
}
