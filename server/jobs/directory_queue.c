// The queue in a shared directory. The first two files are in the format of queue_record_join:
//   open/ID     a job that has yet to end: its task count, and its spec. Ids sort by age.
//   ended/ID    the Unix time until which it is kept, and its result; written before open/ID is deleted
//   tasks/ID.N  a TaskState. Its flock is the claim, which so ends with its process.
#include "server/jobs/queue.h"

#include "api/base/clock.h"
#include "server/runtime/client.h"
#include "server/store/directory.h"

#include <fcntl.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/file.h>
#include <unistd.h>

// Not synced: after a power cut, a task is at worst done again.
typedef struct TaskState {
    double attempts, progress, seconds, complete, retry_count;
    double not_before; // Unix seconds
} TaskState;

// The first `count` tasks of a job.
typedef struct TaskPrefix {
    Hex job;
    unsigned count;
    TaskState sum;
} TaskPrefix;

typedef struct DirectoryQueue {
    Queue queue;
    Directory directory;
    // A complete task stays so. Without this, each claim in a job of thousands would read them all again.
    pthread_mutex_t lock;
    TaskPrefix complete;
} DirectoryQueue;

enum { MIN_REMEMBERED = 16 }; // so that small jobs do not displace a large one

static const Directory *get_directory(const Queue *queue) {
    return &((const DirectoryQueue *)queue)->directory;
}

static TaskState read_task_state(int file) {
    char text[128] = "", *next = text;
    TaskState task_state = {};
    if (pread(file, text, sizeof text - 1, 0) > 0) {
        task_state.attempts = strtod(next, &next);
        task_state.progress = strtod(next, &next);
        task_state.seconds = strtod(next, &next);
        task_state.complete = strtod(next, &next);
        task_state.retry_count = strtod(next, &next);
        task_state.not_before = strtod(next, &next);
    }
    return task_state;
}

static int write_task_state(int file, TaskState task_state) {
    char text[128];
    int length = snprintf(text, sizeof text, "%9.0f %8.6f %16.6f %1.0f %9.0f %16.3f\n", task_state.attempts,
                          task_state.progress, task_state.seconds, task_state.complete,
                          task_state.retry_count, task_state.not_before);
    return error_if(pwrite(file, text, (size_t)length, 0) < 0);
}

static Path get_task_path(const Directory *directory, const char *job, unsigned task) {
    char name[sizeof(Hex) + 16];
    snprintf(name, sizeof name, "%.64s.%u", job, task);
    return directory_get_path(directory, "tasks", name);
}

static bool exists(const Directory *directory, const char *section, const char *job) {
    return access(directory_get_path(directory, section, job).text, F_OK) == 0;
}

static bool is_open(const Directory *directory, const char *job) {
    return !exists(directory, "ended", job) && exists(directory, "open", job);
}

static int publish(const Directory *directory, const char *section, const char *job, double number,
                   Bytes record) {
    SCOPED_ARENA arena = arena_create(NULL);
    Bytes text;
    return arena && queue_record_join(number, record, arena, &text)
               ? directory_publish(directory, section, job, text)
               : ENOMEM;
}

static int read_record(const Directory *directory, const char *section, const char *job, Arena *arena,
                       double *number, Bytes *record) {
    Bytes text;
    int error = directory_read(directory, section, job, &(TaskContext){.arena = arena}, &text);
    if (!error)
        *record = queue_record_split(text, number);
    return error;
}

static int read_spec(const Directory *directory, const char *job, Arena *arena, unsigned *task_count,
                     Bytes *spec) {
    double number = 0;
    int error = read_record(directory, "open", job, arena, &number, spec);
    *task_count = queue_to_task_count(number);
    if (error != EIO && error != EISDIR)
        return error;
    *spec = bytes_of(""); // the job then fails as damaged
    return 0;
}

static TaskPrefix get_known_complete(Queue *queue, const char *job) {
    DirectoryQueue *self = (DirectoryQueue *)queue;
    TaskPrefix run = {};
    snprintf(run.job.text, sizeof run.job.text, "%.64s", job);
    pthread_mutex_lock(&self->lock);
    if (strcmp(self->complete.job.text, job) == 0)
        run = self->complete;
    pthread_mutex_unlock(&self->lock);
    return run;
}

// The tasks that have been claimed, which are the first ones.
static TaskPrefix sum_claimed_tasks(Queue *queue, const char *job) {
    DirectoryQueue *self = (DirectoryQueue *)queue;
    TaskPrefix run = get_known_complete(queue, job), complete = run;
    for (int file; (file = open(get_task_path(get_directory(queue), job, run.count).text,
                                O_RDONLY | O_CLOEXEC)) >= 0;) {
        TaskState task_state = read_task_state(file);
        close(file);
        run.count++;
        run.sum.progress += task_state.progress;
        run.sum.seconds += task_state.seconds;
        run.sum.complete += task_state.complete;
        complete = run.sum.complete == run.count ? run : complete;
    }
    pthread_mutex_lock(&self->lock);
    if (complete.count >= MIN_REMEMBERED)
        self->complete = complete;
    pthread_mutex_unlock(&self->lock);
    return run;
}

static void delete_open_job(Queue *queue, const char *job) {
    for (unsigned task = sum_claimed_tasks(queue, job).count; task > 0; task--)
        unlink(get_task_path(get_directory(queue), job, task - 1).text);
    unlink(directory_get_path(get_directory(queue), "open", job).text);
}

// A directory that has yet to be created gives an empty listing.
static int list_open_jobs(Queue *queue, DIR **listing) {
    *listing = opendir(directory_get_path(get_directory(queue), "open", "").text);
    return error_if(!*listing && errno != ENOENT && errno != ENOTDIR);
}

static int count_open_jobs(Queue *queue, JobLane lane, size_t *count, size_t *lane_count) {
    DIR *listing;
    int error = list_open_jobs(queue, &listing);
    *count = *lane_count = 0;
    Digest id;
    for (const char *job; (job = listing_next(listing));)
        if (hex_parse(job, &id))
            ++*count, *lane_count += job_id_get_lane(&id) == lane;
    return error;
}

static int count_jobs(Queue *queue, size_t *count) { return count_open_jobs(queue, 0, count, &(size_t){}); }

static int visit_specs(Queue *queue, SpecVisitor *visit, void *context) {
    DIR *listing;
    int error = list_open_jobs(queue, &listing);
    for (const char *job; (job = listing_next(listing));) {
        SCOPED_ARENA arena = arena_create(NULL);
        Bytes spec = {};
        int read_error = arena ? read_spec(get_directory(queue), job, arena, &(unsigned){}, &spec) : ENOMEM;
        if (!read_error)
            visit(context, spec);
        else if (read_error != ENOENT)
            error = read_error;
    }
    return error;
}

static int add_job(Queue *queue, const Digest *job, Bytes spec, unsigned task_count, size_t max_count) {
    const Directory *directory = get_directory(queue);
    int error = directory_create(directory, (const char *[]){"open", "ended", "tasks", NULL});
    int lock = error ? -1 : directory_lock(directory);
    if (lock < 0)
        return error ? error : errno;
    size_t count, lane_count;
    error = count_open_jobs(queue, job_id_get_lane(job), &count, &lane_count);
    error = error ? error
            : !client_may_take_slot(lane_count, count, max_count)
                ? EDQUOT
                : publish(directory, "open", hex_of(job).text, task_count, spec);
    close(lock);
    return error;
}

// ENOENT if the task is held, complete or postponed.
static int claim_task(const Directory *directory, const char *job, Claim *claim) {
    Path path = get_task_path(directory, job, claim->task);
    int file = open(path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (file < 0)
        return errno;
    bool held = flock(file, LOCK_EX | LOCK_NB) == 0;
    TaskState task_state = read_task_state(file);
    int error = held && task_state.complete == 0 && task_state.not_before <= clock_unix_time() ? 0 : ENOENT;
    if (!error && !is_open(directory, job)) {
        unlink(path.text);
        error = ENOENT;
    }
    task_state.attempts++;
    error = error ? error : write_task_state(file, task_state);
    if (error)
        close(file);
    claim->hold.file = file;
    claim->attempts = (unsigned)task_state.attempts;
    claim->retry_count = (unsigned)task_state.retry_count;
    return error;
}

static int claim_from(Queue *queue, const char *job, const JobLane *excluded, size_t excluded_count,
                      Arena *arena, Claim *claim) {
    const Directory *directory = get_directory(queue);
    *claim = (Claim){};
    if (!hex_parse(job, &claim->job))
        return ENOENT;
    for (size_t i = 0; i < excluded_count; i++)
        if (excluded[i] == job_id_get_lane(&claim->job))
            return ENOENT;
    if (exists(directory, "ended", job))
        delete_open_job(queue, job);
    int error = read_spec(directory, job, arena, &claim->task_count, &claim->spec);
    if (error)
        return error;
    claim->task = get_known_complete(queue, job).count;
    TaskState sum = sum_claimed_tasks(queue, job).sum;
    claim->spent = sum.seconds;
    unsigned last = claim->task_count - 1, end = sum.complete >= last ? last + 1 : last;
    error = ENOENT;
    while (claim->task < end && (error = claim_task(directory, job, claim)) == ENOENT)
        claim->task++;
    return error;
}

static int claim_next_task(Queue *queue, const JobLane *excluded, size_t excluded_count, Arena *arena,
                           Claim *claim) {
    struct dirent **jobs;
    int count = scandir(directory_get_path(get_directory(queue), "open", "").text, &jobs, NULL, alphasort);
    if (count < 0)
        return errno == ENOTDIR ? ENOENT : errno;
    int error = ENOENT;
    for (int i = 0; i < count; i++) {
        if (error) // one job must not block the others
            error = claim_from(queue, jobs[i]->d_name, excluded, excluded_count, arena, claim);
        free(jobs[i]);
    }
    free(jobs);
    return error;
}

static int report_task(Queue *queue, Claim *claim, Report report) {
    if (claim->hold.file < 0)
        return 0;
    TaskState task_state = read_task_state(claim->hold.file);
    task_state.progress = fmax(task_state.progress, claim->progress);
    task_state.attempts -= report == REPORT_RELEASED || report == REPORT_POSTPONED;
    task_state.retry_count += report == REPORT_POSTPONED;
    task_state.not_before = claim->retry_delay ? clock_unix_time() + claim->retry_delay : 0;
    if (report == REPORT_COMPLETE)
        task_state = (TaskState){
            .attempts = task_state.attempts, .progress = 1, .seconds = claim->seconds, .complete = 1};
    int error = write_task_state(claim->hold.file, task_state);
    if (report != REPORT_PROGRESS) {
        close(claim->hold.file);
        claim->hold.file = -1;
    }
    return is_open(get_directory(queue), hex_of(&claim->job).text) ? error : ENOENT;
}

static int end_job(Queue *queue, const Digest *job, Bytes result, double ttl) {
    const Directory *directory = get_directory(queue);
    Hex name = hex_of(job);
    int lock = directory_lock(directory);
    if (lock < 0)
        return errno;
    int error = is_open(directory, name.text)
                    ? publish(directory, "ended", name.text, clock_unix_time() + ttl, result)
                    : 0;
    close(lock);
    if (!error)
        delete_open_job(queue, name.text);
    return error;
}

// The result is looked for last, since the job may end meanwhile.
static int look_up_job(Queue *queue, const Digest *job, Arena *arena, JobState *state) {
    const Directory *directory = get_directory(queue);
    Hex name = hex_of(job);
    TaskPrefix claimed = sum_claimed_tasks(queue, name.text);
    *state = (JobState){.begun = claimed.count > 0, .progress = claimed.sum.progress};
    int if_open = read_spec(directory, name.text, arena, &state->task_count, &(Bytes){});
    int error = read_record(directory, "ended", name.text, arena, &(double){0}, &state->result);
    return error == ENOENT ? if_open : !error && !state->result.size ? STORE_DAMAGED : error;
}

static void sweep_results(Queue *queue, const TaskContext *) {
    const Directory *directory = get_directory(queue);
    DIR *listing = opendir(directory_get_path(directory, "ended", "").text);
    for (const char *job; (job = listing_next(listing));) {
        Path path = directory_get_path(directory, "ended", job);
        if (hex_parse(job, &(Digest){}) && file_number(path, INFINITY) <= clock_unix_time()) {
            delete_open_job(queue, job);
            unlink(path.text);
        }
    }
}

static void close_queue(Queue *queue) { free(queue); }

Queue *queue_open_directory(const char *path, Problem *problem) {
    DirectoryQueue *self = calloc(1, sizeof *self);
    if (!self || !directory_open(&self->directory, path, problem)) {
        problem_interrupted(problem);
        free(self);
        return NULL;
    }
    pthread_mutex_init(&self->lock, NULL);
    self->queue = (Queue){"--data-dir", add_job,    claim_next_task, report_task,   end_job,
                          look_up_job,  count_jobs, visit_specs,     sweep_results, close_queue};
    return &self->queue;
}
