// Forking and joining take no lock. A loop is published in a slot of the thread that runs it; another thread
// counts itself as a visitor, checks that the loop is still open, and draws indices from a shared counter.
// Slots are never freed, so a visitor that comes late finds a closed loop and no harm.
//
// A leader is worker 0 and helper h is worker h in every loop, since no loop sees two leaders.
#include "server/runtime/fork_join.h"

#include "api/base/clock.h"

#include <limits.h>
#include <linux/futex.h>
#include <locale.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CACHE_LINE = 64, SHARED_DEPTH = 4 }; // a thread keeps loops nested deeper than this to itself

// Waking a sleeping thread takes longer than most loops of a small frame, so a thread first looks this long.
constexpr double SPIN_SECONDS = 500e-6;

typedef struct Loop {
    alignas(CACHE_LINE) atomic_size_t next;
    alignas(CACHE_LINE) atomic_bool open;
    atomic_uint visitors;
    size_t count;
    Task *task;
    void *context;
    WorkItemControl *control;
    const struct Loop *parent; // the loop whose task forked this one
} Loop;

typedef struct Member {
    Loop loops[SHARED_DEPTH];
    unsigned depth;      // slots in use
    unsigned worker;     // 0 for a leader
    const Loop *current; // whose task this thread is in
    ForkJoin *fork_join;
    pthread_t thread; // of a helper
} Member;

struct ForkJoin {
    unsigned cores;
    Member *members; // the helpers, then the leaders
    atomic_uint member_count;
    atomic_uint leaders_at_work; // DISMISSED ends the helpers
    atomic_uint news;            // changes when a loop opens, when a closed one empties, and with the above
    atomic_uint sleepers;        // on `news`
};

constexpr unsigned DISMISSED = UINT_MAX;

static thread_local Member *self;

static void sleep_while(atomic_uint *word, unsigned value) {
    syscall(SYS_futex, word, FUTEX_WAIT_PRIVATE, value, NULL, NULL, 0);
}

static void wake_all(atomic_uint *word) {
    syscall(SYS_futex, word, FUTEX_WAKE_PRIVATE, INT_MAX, NULL, NULL, 0);
}

static void announce(ForkJoin *fork_join) {
    fork_join->news++;
    if (fork_join->sleepers)
        wake_all(&fork_join->news);
}

static void await_news(ForkJoin *fork_join, unsigned seen) {
    for (double until = clock_seconds() + SPIN_SECONDS; clock_seconds() < until; sched_yield())
        if (fork_join->news != seen)
            return;
    fork_join->sleepers++;
    sleep_while(&fork_join->news, seen);
    fork_join->sleepers--;
}

void work_item_control_hold(WorkItemControl *control, bool held) {
    if (atomic_exchange(&control->held, held) && !held)
        wake_all(&control->held);
}

// Whether this thread has a core of its own, with that many leaders at work.
static bool has_core(unsigned leaders) {
    return self->worker == 0 || (leaders > 0 && leaders <= self->fork_join->cores - self->worker);
}

// Runs tasks until none is left or, for a visitor, until its core is needed. Returns whether it ran any.
static bool run_tasks(Loop *loop, bool visiting) {
    const Loop *outer = self->current;
    self->current = loop;
    WorkItemControl *control = loop->control;
    bool ran = false;
    while (!visiting || has_core(self->fork_join->leaders_at_work)) {
        while (self->worker == 0 && !control->awaited && control->held) {
            control->is_parked = true;
            sleep_while(&control->held, true);
            control->is_parked = false;
        }
        if (control->stopped)
            break;
        size_t index = atomic_fetch_add_explicit(&loop->next, 1, memory_order_relaxed);
        if (index >= loop->count)
            break;
        loop->task(loop->context, index, self->worker);
        ran = true;
    }
    self->current = outer;
    return ran;
}

static bool descends_from(const Loop *loop, const Loop *ancestor) {
    while (loop && loop != ancestor)
        loop = loop->parent;
    return loop == ancestor;
}

static bool visit(Loop *loop, const Loop *ancestor) {
    if (!loop->open)
        return false;
    loop->visitors++;
    bool ran = loop->open && descends_from(loop, ancestor) && run_tasks(loop, true);
    if (--loop->visitors == 0 && !loop->open)
        announce(self->fork_join);
    return ran;
}

// Works on one loop that was forked under `ancestor`, or on any if that is NULL. False if none has work.
static bool help(const Loop *ancestor) {
    ForkJoin *fork_join = self->fork_join;
    unsigned count = fork_join->member_count;
    for (unsigned depth = 0; depth < SHARED_DEPTH; depth++)
        for (unsigned i = 0; i < count; i++)
            if (visit(&fork_join->members[(i + self->worker) % count].loops[depth], ancestor))
                return true;
    return false;
}

// While it waits, a thread takes only work that the loop itself waits for. So it is never kept by another
// work item, and never enters a loop that it is already in.
static void join(Loop *loop) {
    loop->open = false;
    for (unsigned seen = self->fork_join->news; loop->visitors; seen = self->fork_join->news)
        if (!help(loop))
            await_news(self->fork_join, seen);
}

static void run_loop(void *control, size_t count, Task *task, void *context) {
    Loop unshared = {};
    bool shared = count > 1 && self->fork_join->cores > 1 && self->depth < SHARED_DEPTH;
    Loop *loop = shared ? &self->loops[self->depth++] : &unshared;
    atomic_store_explicit(&loop->next, 0, memory_order_relaxed);
    loop->count = count;
    loop->task = task;
    loop->context = context;
    loop->control = control;
    loop->parent = self->current;
    if (shared) {
        loop->open = true;
        announce(self->fork_join);
    }
    run_tasks(loop, false);
    if (shared) {
        join(loop);
        self->depth--;
    }
}

static bool is_stopped(void *control) { return ((WorkItemControl *)control)->stopped; }

Threads fork_join_threads(const ForkJoin *fork_join, WorkItemControl *control) {
    return (Threads){.run = run_loop, .stopped = is_stopped, .host = control, .count = fork_join->cores};
}

// A program that embeds the library may have a locale that writes numbers with a comma. The C library's plain
// locale is static, and so needs no freeing.
static void become(Member *member) {
    self = member;
    uselocale(newlocale(LC_ALL_MASK, "C", NULL));
}

static void *helper_main(void *member) {
    become(member);
    ForkJoin *fork_join = self->fork_join;
    for (;;) {
        unsigned seen = fork_join->news, leaders = fork_join->leaders_at_work;
        if (leaders == DISMISSED)
            return NULL;
        if (!has_core(leaders))
            sleep_while(&fork_join->leaders_at_work, leaders);
        else if (!help(NULL))
            await_news(fork_join, seen);
    }
}

void fork_join_set_leaders_at_work(ForkJoin *fork_join, unsigned count) {
    if (atomic_exchange(&fork_join->leaders_at_work, count) == count)
        return;
    announce(fork_join);
    if (count == DISMISSED || (count > 0 && count < fork_join->cores))
        wake_all(&fork_join->leaders_at_work);
}

void fork_join_enlist(ForkJoin *fork_join) { become(&fork_join->members[fork_join->member_count++]); }

ForkJoin *fork_join_create(unsigned cores, unsigned leaders) {
    unsigned helpers = cores - 1;
    ForkJoin *fork_join = malloc(sizeof *fork_join);
    Member *members = aligned_alloc(CACHE_LINE, (helpers + leaders) * sizeof *members);
    if (!fork_join || !members) {
        free(fork_join), free(members);
        return NULL;
    }
    *fork_join = (ForkJoin){.cores = cores, .members = members, .member_count = helpers};
    for (unsigned i = 0; i < helpers + leaders; i++)
        members[i] = (Member){.fork_join = fork_join, .worker = i < helpers ? i + 1 : 0};
    for (unsigned i = 0; i < helpers; i++)
        if (pthread_create(&members[i].thread, NULL, helper_main, &members[i]) != 0) {
            members[i].worker = 0;
            fork_join_destroy(fork_join);
            return NULL;
        }
    return fork_join;
}

void fork_join_destroy(ForkJoin *fork_join) {
    if (!fork_join)
        return;
    fork_join_set_leaders_at_work(fork_join, DISMISSED);
    for (Member *member = fork_join->members; member->worker; member++)
        pthread_join(member->thread, NULL);
    free(fork_join->members);
    free(fork_join);
}
