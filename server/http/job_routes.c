#include "server/http/job_routes.h"

#include "api/base/clock.h"
#include "api/base/text.h"
#include "server/http/download.h"
#include "server/http/events.h"
#include "server/http/reply.h"
#include "server/jobs/blobs.h"
#include "server/jobs/runners.h"

#include <errno.h>
#include <math.h>

void job_describe(Writer *out, const JobView *view) {
    const JobResult *result = &view->result;
    write_text(out, "{\"id\":\"%s\",\"status\":\"%s\",\"progress\":%g", hex_of(&view->id).text,
               status_name(result->status), floor(view->progress * 1e3) / 1e3);
    if (job_has_ended(view))
        write_text(out, ",\"expires\":%.0f", floor(result->expires));
    if (result->status == STATUS_FAILED) {
        write_text(out, ",\"error\":{\"status\":%u,\"detail\":", result->error);
        write_string(out, result->problem.detail);
        write_text(out, ",\"pointer\":");
        write_string(out, *result->problem.pointer ? result->problem.pointer : NULL);
        write_text(out, "}");
    }
    if (result->status == STATUS_DONE) {
        write_text(out, ",");
        write_warnings(out, &result->response.warnings);
    }
    write_text(out, "}");
}

static const Jobs *get_jobs(const Call *call) { return exchange_get_jobs((const Exchange *)call); }

static bool respond_with_job(Call *call, unsigned status, const JobView *view) {
    Writer out = {.arena = ((Exchange *)call)->arena};
    job_describe(&out, view);
    write_text(&out, "\n");
    if (!out.failed)
        reply_with((Exchange *)call, status, "application/json", writer_bytes(&out));
    return !out.failed || problem_interrupted(&call->problem);
}

bool job_routes_add(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    Exchange *exchange = (Exchange *)call;
    JobView view = {.result.status = STATUS_QUEUED};
    if (!jobs_add(get_jobs(call), call, request, host, work, &view.id))
        return false;
    runners_wake(exchange->server->runners, call->tenant);
    reply_header(exchange, "Location", "%s/v1/jobs/%s", exchange->server->proxy.base_path,
                 hex_of(&view.id).text);
    return respond_with_job(call, 202, &view);
}

// The view points into the exchange's arena.
static bool look_up(Call *call, JobView *view) {
    Digest id;
    *view = (JobView){};
    int error = hex_parse(call->operand, &id)
                    ? jobs_look_up(get_jobs(call), &id, ((Exchange *)call)->arena, view)
                    : ENOENT;
    if (error == ENOENT)
        return call_fail(call, 404, "no job has the id %s; one that has ended is kept for --job-ttl (%g s)",
                         phrase_quote(call->operand).text, get_jobs(call)->config->job_ttl);
    if (error == STORE_DAMAGED)
        tenant_report_damage(call->tenant, "job record", &id);
    return !error || jobs_fail(get_jobs(call), call, error);
}

bool job_routes_describe(Call *call, const Request *, const Host *, const TaskContext *) {
    JobView view;
    return look_up(call, &view) && respond_with_job(call, 200, &view);
}

bool job_routes_cancel(Call *call, const Request *request, const Host *host, const TaskContext *work) {
    JobView view;
    if (!look_up(call, &view))
        return false;
    if (!job_has_ended(&view)) {
        view.result.status = STATUS_CANCELLED;
        int error = jobs_end(get_jobs(call), &view.id, &view.result);
        if (error && error != ENOENT)
            return jobs_fail(get_jobs(call), call, error);
        job_delete_intermediates(get_jobs(call), &view.id, view.result.task_count, work);
    }
    return job_routes_describe(call, request, host, work);
}

bool job_routes_follow(Call *call, const Request *, const Host *, const TaskContext *) {
    JobView view;
    return look_up(call, &view) && events_begin((Exchange *)call, &view);
}

static bool look_up_done(Call *call, JobView *view) {
    if (!look_up(call, view))
        return false;
    return view->result.status == STATUS_DONE ||
           call_fail(call, 409, "the job has no result: its status is \"%s\"%s%s",
                     status_name(view->result.status), view->result.error ? ", since " : "",
                     view->result.problem.detail);
}

static bool check_result_error(Call *call, int error) {
    if (error == ENOENT)
        return call_fail(call, 404, "the job's result has been deleted, or is missing from the store");
    if (error == STORE_DAMAGED)
        return call_fail(call, 500, "the job's stored result is damaged; submit the job again");
    return !error || call_fail_in_store(call, get_jobs(call)->blobs, error);
}

bool job_routes_result(Call *call, const Request *, const Host *, const TaskContext *work) {
    double began = clock_seconds();
    JobView view;
    if (!look_up_done(call, &view))
        return false;
    view.result.response.timings = call->response.timings;
    call->response = view.result.response;
    int error = download_begin((Exchange *)call, &view, work);
    call->response.timings.load = (clock_seconds() - began) * 1e3;
    return call->status < 400 && check_result_error(call, error);
}

bool job_routes_discard(Call *call, const Request *, const Host *, const TaskContext *work) {
    JobView view;
    if (!look_up_done(call, &view))
        return false;
    if (!check_result_error(call, job_delete_result(get_jobs(call), &view, work)))
        return false;
    call->status = 204;
    return true;
}
