#include "renderer/trace/film.h"

#include "renderer/base/spans.h"

enum { LEVELS = 4, ROWS_PER_TASK = 8 };
static_assert(1 << LEVELS <= FILM_MARGIN - 8, "the widest tap, and a vector, must fit the margin");
static_assert(2 << LEVELS <= FILM_REACH, "the levels together reach farther");

bool film_create(Film *film, int width, int height, int planes, Arena *arena) {
    *film = (Film){.width = width, .height = height, .stride = width + 2 * FILM_MARGIN};
    for (int i = 0; i < planes; i++) {
        float *values = ARENA_ZEROED(arena, float, film->stride *(height + 2 * FILM_MARGIN));
        if (!values)
            return false;
        film->planes[i] = values + FILM_MARGIN * film->stride + FILM_MARGIN;
    }
    return true;
}

typedef struct Filtering {
    const Film *film, *to;
    int spacing;
    Isa isa;
} Filtering;

static void filter_rows(void *context, Span span) {
    const Filtering *job = context;
    KERNEL_FOR(job->isa, film_filter)
    (job->film, job->to, job->spacing, span);
}

bool film_denoise(Film *film, const TaskContext *work) {
    Film spare;
    if (!film_create(&spare, film->width, film->height, FILM_FILTERED, work->arena))
        return false;
    for (int level = 0; level < LEVELS; level++) {
        if (!for_each_span(work, film->height, ROWS_PER_TASK, filter_rows,
                           &(Filtering){film, &spare, 1 << level, work->isa}))
            return false;
        for (int i = 0; i < FILM_FILTERED; i++) {
            float *filtered = spare.planes[i];
            spare.planes[i] = film->planes[i], film->planes[i] = filtered;
        }
    }
    return true;
}
