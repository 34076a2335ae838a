// The main thread starts the others, keeps time for them, and shuts them down in order.
#include "server/commands/commands.h"

#include "api/base/clock.h"
#include "server/http/access.h"
#include "server/http/address.h"
#include "server/http/events.h"
#include "server/http/upload.h"
#include "server/jobs/blobs.h"
#include "server/runtime/log.h"
#include "server/runtime/periodic.h"

#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    WORKERS_PER_CONNECTION_THREAD = 4,
    // Bounds a request's line and headers, of which cookies count twice. Each new connection clears all of
    // it.
    CONNECTION_BUFFER = 68 << 10,
    IO_CONCURRENCY = 8,       // of calls that wait for a store or a queue
    CLOSING_CONNECTIONS = 64, // dropped, but not closed yet
    OTHER_DESCRIPTORS = 192,
    SWEEP_SECONDS = 30,
};

// A large store is swept less often.
static double sweep(void *context, const TaskContext *work) {
    const Server *server = context;
    double began = clock_seconds();
    for (size_t i = 0; i < server->jobs->tenant_count && !is_cancelled(work); i++) {
        const Jobs *jobs = &server->jobs->tenants[i];
        jobs->queue->sweep(jobs->queue,
                           work); // first, since it restores the jobs that retain blobs and assets
        jobs_sweep(jobs, work);
        jobs->tenant->assets->sweep(jobs->tenant->assets, work);
    }
    return fmax(SWEEP_SECONDS, 100 * (clock_seconds() - began));
}

// As many as --max-connections asks for and the process has descriptors for.
static unsigned affordable_connections(const Config *config) {
    struct rlimit files = {};
    getrlimit(RLIMIT_NOFILE, &files);
    files.rlim_cur = files.rlim_max;
    setrlimit(RLIMIT_NOFILE, &files);
    double spare = (double)files.rlim_cur - CLOSING_CONNECTIONS - OTHER_DESCRIPTORS;
    return (unsigned)fmin((double)config->connections, fmax(spare, (double)files.rlim_cur / 4));
}

static void notice_connection(void *context, struct MHD_Connection *handle, void **connection,
                              enum MHD_ConnectionNotificationCode event) {
    Server *server = context;
    if (event == MHD_CONNECTION_NOTIFY_STARTED)
        *connection = connection_table_add(
            server->connections,
            MHD_get_connection_info(handle, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    else if (*connection)
        connection_table_remove(server->connections, *connection);
}

static struct MHD_Daemon *start_daemon(Server *server, int socket, unsigned connections) {
    unsigned threads = (unsigned)chunk_count(server->config->threads, WORKERS_PER_CONNECTION_THREAD);
    struct MHD_OptionItem options[] = {
        {MHD_OPTION_LISTEN_SOCKET, socket, NULL},
        {MHD_OPTION_CONNECTION_LIMIT, connections + CLOSING_CONNECTIONS, NULL},
        {MHD_OPTION_CONNECTION_MEMORY_LIMIT, CONNECTION_BUFFER, NULL},
        {MHD_OPTION_SIGPIPE_HANDLED_BY_APP, 1, NULL},
        {threads > 1 ? MHD_OPTION_THREAD_POOL_SIZE : MHD_OPTION_END, threads, NULL},
        {MHD_OPTION_END, 0, NULL},
    };
    return MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL,
                            exchange_advance, server, MHD_OPTION_ARRAY, options, MHD_OPTION_URI_LOG_CALLBACK,
                            exchange_begin, server, MHD_OPTION_NOTIFY_COMPLETED, exchange_end, server,
                            MHD_OPTION_NOTIFY_CONNECTION, notice_connection, server, MHD_OPTION_END);
}

static sigset_t stop_signals(void) {
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGTERM);
    sigaddset(&signals, SIGINT);
    return signals;
}

// Lets one tick pass. Returns the stop signal that came meanwhile, or -1.
static int tick(Server *server) {
    sigset_t signals = stop_signals();
    int signal = sigtimedwait(&signals, NULL, &(struct timespec){.tv_nsec = POOL_TICK_MS * 1000000L});
    connection_table_tick(server->connections);
    service_tick(server->service);
    pool_tick(server->io_pool);
    upload_resume_all(server);
    return signal;
}

// Someone who presses Ctrl-C again does not want to wait, and the store is safe at any moment.
static void tick_while_stopping(Server *server) {
    if (tick(server) == SIGINT)
        _exit(128 + SIGINT);
}

static void drain(Server *server) {
    const Config *config = server->config;
    server->stage = STAGE_UNREADY;
    log_event("stopping: serving for %g s more, then finishing what was accepted", config->drain_delay);
    for (double until = clock_seconds() + config->drain_delay; clock_seconds() < until;)
        tick_while_stopping(server);
    server->stage = STAGE_DRAINING;
    runners_request_stop(server->runners);
    // Renders end by their deadline, but a slow upload or download has none.
    for (double until = clock_seconds() + config->timeout + config->client_timeout; server->accepted;) {
        if (clock_seconds() > until)
            connection_table_close_transfers(server->connections);
        tick_while_stopping(server);
    }
}

static bool serve(Server *server, const Listener *listener, unsigned connections) {
    Periodic sweeper = {};
    server->on_loopback = listener->on_loopback;
    server->events = events_start(server, (connections + 1) / 2);
    server->runners = runners_start(server->jobs, server->service);
    bool started = server->runners && server->events && periodic_start(&sweeper, sweep, server);
    struct MHD_Daemon *daemon = started ? start_daemon(server, listener->socket, connections) : NULL;
    if (daemon) {
        log_event("rasterd " RASTERD_VERSION " listens on %s with %u workers (%s) and %llu MiB",
                  listener->url, (unsigned)server->config->threads, isa_name(server->config->isa),
                  (unsigned long long)server->config->memory_mib);
        while (tick(server) < 0) {
        }
        drain(server);
        MHD_stop_daemon(daemon);
    }
    while (server->runners && !runners_request_stop(server->runners))
        tick_while_stopping(server);
    periodic_stop(&sweeper);
    events_stop(server->events);
    runners_destroy(server->runners);
    return daemon != NULL;
}

bool command_serve(const Config *config, Problem *problem) {
    // Blocked before any thread starts, so that only `tick` receives them.
    sigset_t signals = stop_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    uint64_t serial = 0;
    unsigned connections = affordable_connections(config);
    Service service;
    bool started = service_start(&service, config, problem);
    JobSystem jobs = {};
    Listener listener;
    Server server = {.config = config,
                     .service = &service,
                     .io_pool = pool_create(IO_CONCURRENCY, connections),
                     .jobs = &jobs,
                     .max_connections = connections,
                     .connections =
                         connection_table_create(connections, config->client_timeout, config->keep_alive),
                     .metrics = metrics_create(service.tenant_count),
                     .serial = getentropy(&serial, sizeof serial) == 0 ? serial : 0};
    bool served = started && access_configure(&server, problem) &&
                  job_system_open(&jobs, &service, problem) && server.io_pool && server.connections &&
                  server.metrics && address_listen(config, &listener, problem) &&
                  serve(&server, &listener, connections);
    pool_destroy(server.io_pool);
    job_system_close(&jobs);
    service_stop(&service);
    metrics_destroy(server.metrics);
    connection_table_destroy(server.connections);
    log_flush();
    return served ||
           problem_set(problem, PROBLEM_UNAVAILABLE, "cannot start: out of memory, threads or descriptors");
}
