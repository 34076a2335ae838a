// The phases of a request with queries. Building trees and answering count as rendering.
#include "api/query/query.h"

#include "api/drawing.h"
#include "api/request.h"

static bool read_document(const Request *request, const TaskContext *work, QueryDocument *document,
                          Problem *problem) {
    Bytes body = request_body(request);
    if (!bytes_start_with(json_skip_space(body), "{"))
        return problem_set(
            problem, PROBLEM_MALFORMED,
            "the body must be JSON in UTF-8 of the form {\"scene\": {...}, \"queries\": [...]}");
    const cJSON *root = json_check_encoding(body, "the body", problem)
                            ? json_parse_in(body, "the body", work, problem)
                            : NULL;
    return root && read_object(&(Reader){work->arena, problem}, &query_document_table, root, NULL, document);
}

// As the first view of its picture has it.
static bool prepare_scene(Request request, const cJSON *json, const Host *host, const TaskContext *work,
                          LoadedScene *view, Frame **frame, Response *response, Problem *problem) {
    Drawing drawing;
    request.scene = (cJSON *)json;
    bool going = drawing_load(&drawing, &request, host, work, response, problem) &&
                 drawing_prepare(&drawing, work) && series_view(&drawing.series, 0, work, view, problem) &&
                 drawing_frame(&drawing, &view->scene, work, frame);
    series_end(&drawing.series);
    return going || path_blame(PATH_KEY(NULL, "scene"), problem);
}

bool request_query(const Request *request, const Host *host, const TaskContext *work, Response *response,
                   Problem *problem) {
    Stopwatch stopwatch = stopwatch_start();
    QueryDocument document = {};
    Inquiry inquiry;
    LoadedScene view = {};
    Frame *frame = NULL;
    if (!read_document(request, work, &document, problem) ||
        !inquiry_read(&inquiry, document.queries, &host->limits, work, problem))
        return false;
    stopwatch_lap(&stopwatch, &response->timings.load);
    if (!prepare_scene(*request, document.scene, host, work, &view, &frame, response, problem))
        return false;
    stopwatch = stopwatch_start();
    if (!inquiry_check(&inquiry, &view.scene, problem) ||
        !inquiry_answer(&inquiry, &view.scene, frame, &host->limits, work, problem))
        return false;
    stopwatch_lap(&stopwatch, &response->timings.render);

    inquiry.units = view.object_units;
    Writer writer = {.arena = work->arena};
    write_text(&writer, "{\"results\": [");
    if (!inquiry_report(&inquiry, work, &writer, problem))
        return false;
    write_text(&writer, "],\n ");
    write_warnings(&writer, &response->warnings);
    write_text(&writer, "}\n");
    stopwatch_lap(&stopwatch, &response->timings.encode);
    return respond_with_json(response, &writer, problem);
}
