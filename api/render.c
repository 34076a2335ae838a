// The picture: its pieces are drawn one by one, here or by several processes, and then joined.
#include "api/base/diagnosis.h"
#include "api/drawing.h"
#include "api/output/bands.h"
#include "api/output/batch.h"
#include "api/output/layout.h"
#include "api/request.h"

typedef struct Pieces {
    Piece *items;
    size_t count;
} Pieces;

// Without a share it draws all.
static bool draw_pieces(const Request *request, const Host *host, const TaskContext *work, const Span *share,
                        Response *response, Pieces *drawn, Problem *problem) {
    Drawing drawing;
    bool going =
        drawing_load(&drawing, request, host, work, response, problem) && drawing_prepare(&drawing, work);
    size_t count = going ? drawing_divide(&drawing, share != NULL) : 0;
    Span pieces = share ? (Span){share->begin, MIN(share->end, count)} : (Span){0, count};
    going = going && (pieces.begin < pieces.end ||
                      problem_set(problem, PROBLEM_INVALID, "the request has no view %zu", pieces.begin));
    size_t total = going ? pieces.end - pieces.begin : 0;
    *drawn = (Pieces){ARENA_ARRAY(work->arena, Piece, total), 0};
    drawing.forecast.total = total;
    while (going && drawn->count < total) {
        size_t first = pieces.begin + drawn->count;
        Span indexes = {first, MIN(first + drawing_round_size(&drawing, work), pieces.end)};
        TaskContext round = context_with_arena(work, arena_create_beside(work->arena));
        going = drawn->items && round.arena &&
                drawing_round(&drawing, indexes, &round, work->arena, drawn->items + drawn->count);
        arena_destroy(round.arena);
        drawn->count += going ? indexes.end - indexes.begin : 0;
        stopwatch_lap(&drawing.stopwatch, &response->timings.encode);
    }
    series_end(&drawing.series);
    return going || problem_interrupted(problem);
}

bool request_check_options(const Option *options, size_t count, Arena *arena, Problem *problem) {
    return scene_check_options(options, count, arena, problem);
}

bool request_count_pieces(const Request *request, const Host *host, const TaskContext *work,
                          PieceCount *pieces, Problem *problem) {
    Drawing drawing;
    bool valid = drawing_load(&drawing, request, host, work, &(Response){}, problem);
    series_end(&drawing.series);
    if (valid)
        *pieces =
            (PieceCount){drawing_divide(&drawing, true), output_view_size(&drawing.series.loaded.output)};
    return valid;
}

bool request_render_pieces(const Request *request, const Host *host, const TaskContext *work, Span pieces,
                           Response *response, Problem *problem) {
    Pieces drawn;
    if (!draw_pieces(request, host, work, &pieces, response, &drawn, problem))
        return false;
    Stopwatch stopwatch = stopwatch_start();
    bool written = batch_write(drawn.items, drawn.count, work, &response->body);
    stopwatch_lap(&stopwatch, &response->timings.encode);
    return written || problem_interrupted(problem);
}

static void gather_warnings(const Piece *pieces, Warnings *warnings) {
    warnings->count = 0;
    for (size_t i = 0; i < pieces->warning_count; i++)
        warnings_add(warnings, pieces->warnings[i].code, "%s", pieces->warnings[i].detail);
    for (size_t i = 0, count = pieces->output.view_count; i < count; i++) {
        Phrase subject = {};
        phrase_add(&subject, count == 1 ? "the picture" : "view %zu", i);
        diagnose_emptiness(pieces[i].emptiness, subject.text, warnings);
    }
}

static bool join(Piece *pieces, bool from_batches, const TaskContext *work, Response *response,
                 Problem *problem) {
    Stopwatch stopwatch = stopwatch_start();
    bool joined = (pieces->band_count == 1 || bands_join(pieces, work)) &&
                  layout_join(pieces, from_batches, work, response);
    gather_warnings(pieces, &response->warnings);
    stopwatch_lap(&stopwatch, &response->timings.encode);
    return joined || problem_interrupted(problem);
}

bool request_assemble(const Bytes *indexes, size_t count, const TaskContext *work, Response *response,
                      Problem *problem) {
    Piece *pieces = batches_read(indexes, count, work);
    if (pieces)
        return join(pieces, true, work, response, problem);
    return is_cancelled(work) || arena_failed(work->arena)
               ? problem_interrupted(problem)
               : problem_set(problem, PROBLEM_UNAVAILABLE, "the stored views are damaged or incomplete");
}

bool request_render(const Request *request, const Host *host, const TaskContext *work, Response *response,
                    Problem *problem) {
    Pieces drawn;
    return draw_pieces(request, host, work, NULL, response, &drawn, problem) &&
           join(drawn.items, false, work, response, problem);
}
