#include "api/drawing.h"

#include "api/base/diagnosis.h"
#include "api/output/bands.h"

#include <stdio.h>

enum { ROUND_BYTES = 16 << 20 }; // of the views that wait to be encoded together

bool drawing_load(Drawing *drawing, const Request *request, const Host *host, const TaskContext *work,
                  Response *response, Problem *problem) {
    *drawing = (Drawing){.band_count = 1,
                         .stopwatch = stopwatch_start(),
                         .timings = &response->timings,
                         .warnings = &response->warnings,
                         .problem = problem};
    forecast_start(&drawing->forecast, host, problem);
    bool loaded = series_load(&drawing->series, request, host, work, &response->warnings, problem);
    stopwatch_lap(&drawing->stopwatch, &response->timings.load);
    return loaded;
}

bool drawing_prepare(Drawing *drawing, const TaskContext *work) {
    bool prepared = series_prepare(&drawing->series, work, drawing->problem);
    stopwatch_lap(&drawing->stopwatch, &drawing->timings->prepare);
    return prepared;
}

size_t drawing_divide(Drawing *drawing, bool in_bands) {
    const LoadedScene *loaded = &drawing->series.loaded;
    drawing->band_count = in_bands ? bands_count(&loaded->scene, &loaded->output) : 1;
    return loaded->output.view_count * drawing->band_count;
}

// Each step of a view ends here, and its time goes to `phase`.
static bool step(Drawing *drawing, RenderStatus status, double *phase) {
    stopwatch_lap(&drawing->stopwatch, phase);
    return diagnose_status(status, drawing->problem);
}

bool drawing_frame(Drawing *drawing, const Scene *scene, const TaskContext *work, Frame **frame) {
    return step(drawing, frame_prepare(scene, work, frame), &drawing->timings->prepare);
}

bool drawing_picture(Drawing *drawing, Scene *scene, const TaskContext *work, Frame **frame,
                     Picture *picture) {
    scene->tracing.watcher = &drawing->forecast.watcher;
    return drawing_frame(drawing, scene, work, frame) &&
           step(drawing, frame_draw(*frame, work, picture), &drawing->timings->render);
}

// A piece that is being drawn.
typedef struct Draft {
    Piece piece;
    Scene scene; // after the first pass its camera is the fitted one
    PieceFile files[MAX_PASSES];
    Raster rasters[MAX_PASSES]; // those that are yet to be encoded have values
} Draft;

static bool add_pictures(Drawing *drawing, Draft *draft, const TaskContext *work) {
    for (size_t i = 0; i < output_pass_count(&draft->piece.output); i++) {
        const PassKind *pass = output_pass(&draft->piece.output, i);
        if (pass->coding != CODING_PICTURE)
            continue;
        Frame *frame;
        Picture picture;
        const Image *image = &picture.image;
        draft->scene.explain = pass->explain;
        if (!drawing_picture(drawing, &draft->scene, work, &frame, &picture))
            return false;
        Raster raster = {pass, image->width, image->height, image->channels, image->pixels};
        if (drawing->band_count > 1)
            draft->files[i] = band_file(&raster, draft->scene.tracing.rows);
        else
            draft->rasters[i] = raster;
        draft->scene.camera = *frame_camera(frame);
        draft->piece.emptiness = draft->piece.emptiness ? draft->piece.emptiness : picture.emptiness;
    }
    return true;
}

static bool add_planes(Drawing *drawing, Draft *draft, const TaskContext *work) {
    const Output *output = &draft->piece.output;
    Planes planes = {};
    for (size_t i = 0; i < output_pass_count(output); i++)
        if (output_pass(output, i)->coding != CODING_PICTURE)
            planes.wanted |= 1u << output_pass(output, i)->plane;
    if (!planes.wanted)
        return true;
    Frame *frame;
    if (!drawing_frame(drawing, &draft->scene, work, &frame) ||
        !step(drawing, frame_draw_planes(frame, work, &planes, &draft->piece.emptiness),
              &drawing->timings->render))
        return false;
    draft->scene.camera = *frame_camera(frame);
    for (size_t i = 0; i < output_pass_count(output); i++) {
        const PassKind *pass = output_pass(output, i);
        if (pass->coding != CODING_PICTURE)
            draft->rasters[i] = (Raster){pass, output->width, output->height,
                                         (int)plane_channels(pass->plane), planes.of[pass->plane]};
    }
    return true;
}

bool drawing_blame_view(const Drawing *drawing, size_t index) {
    Problem *problem = drawing->problem;
    if (drawing->series.loaded.views != VIEWS_LISTED || strncmp(problem->pointer, "/camera/", 8) != 0)
        return false;
    Problem found = *problem;
    *problem = (Problem){};
    snprintf(problem->pointer, sizeof problem->pointer, "/output/views/%zu/%.100s", index, found.pointer + 8);
    return problem_set(problem, found.kind, "in view %zu, %s", index, found.detail);
}

static bool draw_piece(Drawing *drawing, size_t index, const TaskContext *work, Draft *draft) {
    LoadedScene view;
    if (!series_view(&drawing->series, index / drawing->band_count, work, &view, drawing->problem))
        return false;
    *draft = (Draft){.piece = {.output = view.output,
                               .index = index,
                               .band_count = drawing->band_count,
                               .files = draft->files},
                     .scene = view.scene};
    if (drawing->band_count > 1)
        draft->scene.tracing.rows = band_rows(&view.output, index, drawing->band_count);
    if (!add_pictures(drawing, draft, work) || !add_planes(drawing, draft, work))
        return drawing_blame_view(drawing, index / drawing->band_count);

    draft->piece.warnings = drawing->warnings->items;
    draft->piece.warning_count = index == 0 ? drawing->warnings->count : 0;
    draft->piece.camera = pinhole_of_camera(&draft->scene.camera, &view.scene);
    forecast_finish_piece(&drawing->forecast);
    return true;
}

// Only its rasters stay in the work's arena, and not its frames.
static bool draw_piece_aside(Drawing *drawing, size_t index, const TaskContext *work, Draft *draft) {
    TaskContext aside = context_with_arena(work, arena_create_beside(work->arena));
    bool drawn = aside.arena && draw_piece(drawing, index, &aside, draft);
    for (Raster *raster = draft->rasters; drawn && raster < draft->rasters + MAX_PASSES; raster++)
        if (raster->values)
            raster->values = arena_copy(work->arena, raster->values, raster->height, raster_row_size(raster));
    arena_destroy(aside.arena);
    return drawn && !arena_failed(work->arena);
}

typedef struct Round {
    Draft *drafts;
    size_t pass_count;
    const TaskContext *work;
} Round;

static void encode_file(void *context, size_t index, unsigned) {
    const Round *round = context;
    Draft *draft = &round->drafts[index / round->pass_count];
    size_t pass = index % round->pass_count;
    if (draft->rasters[pass].values &&
        !piece_file_encode(&draft->files[pass], &draft->rasters[pass], &draft->piece.output, round->work))
        arena_fail(round->work->arena);
}

size_t drawing_round_size(const Drawing *drawing, const TaskContext *work) {
    const Output *output = &drawing->series.loaded.output;
    bool takes_one_thread = output->format == FORMAT_WEBP || output->format == FORMAT_NPY;
    if (!takes_one_thread || output->layout == LAYOUT_SHEET || drawing->band_count > 1)
        return 1;
    size_t view_size = output_view_size(output), fitting = ROUND_BYTES / MAX(view_size, 1);
    return CLAMP(fitting, 1, get_thread_count(work));
}

bool drawing_round(Drawing *drawing, Span indexes, const TaskContext *work, Arena *kept, Piece *pieces) {
    size_t count = indexes.end - indexes.begin;
    Round round = {ARENA_ARRAY(work->arena, Draft, count), output_pass_count(&drawing->series.loaded.output),
                   work};
    bool going = round.drafts;
    for (size_t i = 0; going && i < count; i++)
        going = (i + 1 < count ? draw_piece_aside : draw_piece)(drawing, indexes.begin + i, work,
                                                                &round.drafts[i]);
    going = going && parallel_for(work, count * round.pass_count, encode_file, &round);
    for (size_t i = 0; going && i < count; i++) {
        pieces[i] = round.drafts[i].piece;
        going = piece_keep(&pieces[i], kept);
    }
    return going;
}
