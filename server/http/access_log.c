#include "server/http/access_log.h"

#include "api/base/clock.h"
#include "server/runtime/log.h"

#include <inttypes.h>

void log_exchange(const Exchange *exchange) {
    const Call *call = &exchange->call;
    char path[128];
    snprintf(path, sizeof path, "%.*s", (int)strcspn(exchange->target, "?&#%"), exchange->target);
    LogLine line;
    log_line_begin(&line);
    log_line_string(&line, "request_id", exchange->id);
    if (call->tenant->index)
        log_line_string(&line, "tenant", call->tenant->name);
    log_line_string(&line, "method", exchange->method);
    log_line_string(&line, "path", path);
    write_text(&line.out,
               line.json ? ",\"status\":%u,\"ms\":%.1f,\"bytes_in\":%" PRIu64 ",\"bytes_out\":%zu"
                         : " %u, %.1f ms, %" PRIu64 " bytes in, %zu out",
               call->status, (clock_seconds() - exchange->began) * 1e3, exchange->received,
               exchange->body_size);
    if (call->status >= 500)
        log_line_string(&line, "error", call->problem.detail);
    log_line_end(&line);
}
