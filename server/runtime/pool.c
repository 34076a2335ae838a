// The scheduler. No item's cost is known in advance, so priority follows from the time used so far. Each core
// in turn goes to the runnable item with the lowest Priority, and ties go to the oldest item.
//
// A started item that loses its core keeps its thread and blocks between two tasks, so no work is lost. Two
// items may run beyond the number of cores, to prevent starvation: the oldest foreground item, and one
// background item whose client has had less than a tenth of a core.
#include "server/runtime/pool.h"

#include "api/base/clock.h"
#include "renderer/base/vec.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>

// Threads for preempted items, each of which keeps its memory. One client gets at most half of those that are
// free.
enum { MAX_PREEMPTED = 60 };
// The last threads are for clients that have none.
constexpr unsigned RESERVED_THREADS = 8;

// Seconds of service at which an item leaves each level of the multilevel feedback queue.
static const double LEVEL_ENDS[] = {0.05, 0.4, 3.2};

constexpr double USAGE_DECAY_SECONDS = 4;
constexpr double MIN_BACKGROUND_FRACTION = 0.1;
// An item that had less of the machine than this may well have met its timeout alone.
constexpr double MIN_OVERDUE_FRACTION = 0.75;

// The foreground items of one client, or its background items. Exists as long as there are any.
typedef struct ClientLoad {
    ClientId client;
    bool is_background;
    unsigned item_count, slot_count, thread_count, core_count;
    unsigned overrun_count; // preempted items that have yet to reach the end of a task
    bool blocks_retries;    // one of its started items is long, or is itself a retry
    double usage;           // core-seconds, with exponential decay
    LIST_ENTRY(ClientLoad) link;
} ClientLoad;

typedef TAILQ_HEAD(WorkItemList, WorkItem) WorkItemList;

typedef struct Leader {
    Pool *pool;
    pthread_t thread;
    pthread_cond_t wake;
    WorkItem *item;
    struct Leader *next_idle;
} Leader;

struct Pool {
    pthread_mutex_t lock;
    ForkJoin *fork_join;
    unsigned core_count, capacity;
    WorkItemList items; // oldest first
    LIST_HEAD(, ClientLoad) clients;
    unsigned client_count, slot_count, thread_count;
    unsigned running_count; // items that have a core
    double charged_until;   // on clock_seconds
    bool closing;
    Leader *idle; // most recently used first, since its stack is warm
    unsigned leader_count, max_leaders;
    Leader leaders[];
};

static void *run_leader(void *leader);

void work_item_stop(WorkItem *item, WorkItemEnd reason) {
    WorkItemEnd not_stopped = ITEM_NOT_STOPPED;
    atomic_compare_exchange_strong(&item->end, &not_stopped, reason);
    item->control.stopped = true;
}

// Charges the time since the previous call to the items that had a core, and to their clients.
static void charge_time(Pool *pool) {
    double now = clock_seconds(), elapsed = now - pool->charged_until,
           decay = exp(-elapsed / USAGE_DECAY_SECONDS);
    pool->charged_until = now;
    ClientLoad *load;
    LIST_FOREACH(load, &pool->clients, link) {
        load->usage = load->usage * decay + elapsed * load->core_count;
    }
    WorkItem *item;
    TAILQ_FOREACH(item, &pool->items, link) {
        if (item->has_core) {
            item->served += elapsed;
            item->exclusive_seconds += elapsed / pool->running_count;
        }
    }
}

static Leader *take_leader(Pool *pool) {
    Leader *leader = pool->idle;
    if (leader) {
        pool->idle = leader->next_idle;
        return leader;
    }
    leader = &pool->leaders[pool->leader_count];
    *leader = (Leader){.pool = pool, .wake = PTHREAD_COND_INITIALIZER};
    if (pthread_create(&leader->thread, NULL, run_leader, leader) != 0)
        return NULL;
    pool->leader_count++;
    return leader;
}

static bool is_runnable(const Pool *pool, const WorkItem *item) {
    if (item->has_thread)
        return true;
    const ClientLoad *load = item->client_load;
    unsigned free_threads = pool->max_leaders - pool->thread_count;
    // Starting more items beside those that cannot be preempted would take the cores from other clients.
    bool is_overrunning = pool->client_count > 1 && load->overrun_count >= pool->core_count;
    return item->end == ITEM_NOT_STOPPED && !is_overrunning &&
           free_threads > (load->thread_count ? RESERVED_THREADS : 0) &&
           load->thread_count < MAX(free_threads, pool->core_count) &&
           (item->attempts == 0 || (!load->blocks_retries && item->is_ready(item)));
}

// Gives a runnable item a core, and a thread if it has none. Returns false if no thread can be created.
static bool grant_core(Pool *pool, WorkItem *item) {
    ClientLoad *load = item->client_load;
    if (!item->has_thread) {
        Leader *leader = take_leader(pool);
        if (!leader)
            return false;
        item->has_thread = true;
        load->blocks_retries |= ++item->attempts > 1;
        load->thread_count++, pool->thread_count++;
        leader->item = item;
        pthread_cond_signal(&leader->wake);
    }
    item->has_core = true;
    load->core_count++, pool->running_count++;
    return true;
}

// With more contenders than threads, preempting medium-sized items would only hold their memory for longer,
// so the first two levels are merged.
static unsigned get_level(double seconds, unsigned contender_count) {
    unsigned level = contender_count > MAX_PREEMPTED / 2;
    while (level < COUNT_OF(LEVEL_ENDS) && seconds >= LEVEL_ENDS[level])
        level++;
    return level;
}

// Compared member by member.
typedef struct Priority {
    unsigned client_cores; // already granted in this round
    double client_rank;    // the level of a light client, and above that the exact usage, so that heavy ones
                           // alternate
    unsigned item_level;
} Priority;

static Priority get_priority(const Pool *pool, const WorkItem *item) {
    const ClientLoad *load = item->client_load;
    return (Priority){load->core_count,
                      load->usage < LEVEL_ENDS[1] ? get_level(load->usage, pool->client_count)
                                                  : 2 + load->usage,
                      item->is_background ? 0 : get_level(item->served, load->item_count)};
}

static bool precedes(Priority a, Priority b) {
    return a.client_cores != b.client_cores ? a.client_cores < b.client_cores
           : a.client_rank != b.client_rank ? a.client_rank < b.client_rank
                                            : a.item_level < b.item_level;
}

static WorkItem *find_next_item(Pool *pool, bool is_background) {
    WorkItem *item, *best = NULL;
    Priority best_priority = {};
    TAILQ_FOREACH(item, &pool->items, link) {
        if (item->has_core || item->is_background != is_background)
            continue;
        Priority priority = get_priority(pool, item);
        if ((!best || precedes(priority, best_priority)) && is_runnable(pool, item))
            best = item, best_priority = priority;
    }
    return best;
}

static void grant_free_cores(Pool *pool, bool is_background) {
    while (pool->running_count < pool->core_count) {
        WorkItem *item = find_next_item(pool, is_background);
        if (!item || !grant_core(pool, item))
            return;
    }
}

static void revoke_cores(Pool *pool) {
    pool->running_count = 0;
    ClientLoad *load;
    LIST_FOREACH(load, &pool->clients, link) {
        load->core_count = load->overrun_count = 0;
        load->blocks_retries = false;
    }
    WorkItem *item;
    TAILQ_FOREACH(item, &pool->items, link) {
        item->client_load->overrun_count += item->has_thread && !item->has_core && !item->control.is_parked;
        item->has_core = false;
        item->client_load->blocks_retries |=
            item->has_thread && (item->attempts > 1 || item->served >= LEVEL_ENDS[0]);
    }
}

// Follows charge_time.
static void schedule(Pool *pool) {
    revoke_cores(pool);
    grant_free_cores(pool, false);
    WorkItem *item;
    TAILQ_FOREACH(item, &pool->items, link) {
        if (!item->is_background && (item->has_core || (is_runnable(pool, item) && grant_core(pool, item))))
            break;
    }
    grant_free_cores(pool, true);
    item = find_next_item(pool, true);
    if (item && item->client_load->core_count == 0 &&
        item->client_load->usage < MIN_BACKGROUND_FRACTION * USAGE_DECAY_SECONDS)
        grant_core(pool, item);
    TAILQ_FOREACH(item, &pool->items, link) {
        work_item_control_hold(&item->control,
                               item->has_thread && !item->has_core && item->end == ITEM_NOT_STOPPED);
    }
    fork_join_set_leaders_at_work(pool->fork_join, pool->running_count);
}

static ClientLoad *find_client(Pool *pool, ClientId client, bool is_background) {
    ClientLoad *load = LIST_FIRST(&pool->clients);
    while (load && (load->client != client || load->is_background != is_background))
        load = LIST_NEXT(load, link);
    return load;
}

static bool add_item(Pool *pool, WorkItem *item) {
    ClientLoad *load = find_client(pool, item->client, item->is_background);
    if (!load) {
        if (!(load = malloc(sizeof *load)))
            return false;
        *load = (ClientLoad){.client = item->client, .is_background = item->is_background};
        LIST_INSERT_HEAD(&pool->clients, load, link);
        pool->client_count++;
    }
    item->client_load = load;
    item->submitted = pool->charged_until;
    item->has_slot = !item->is_background;
    load->item_count++;
    load->slot_count += item->has_slot, pool->slot_count += item->has_slot;
    TAILQ_INSERT_TAIL(&pool->items, item, link);
    return true;
}

static void release_slot(Pool *pool, WorkItem *item) {
    item->client_load->slot_count -= item->has_slot, pool->slot_count -= item->has_slot;
    item->has_slot = false;
}

static void remove_item(Pool *pool, WorkItem *item) {
    release_slot(pool, item);
    TAILQ_REMOVE(&pool->items, item, link);
    if (--item->client_load->item_count == 0) {
        LIST_REMOVE(item->client_load, link);
        pool->client_count--;
        free(item->client_load);
    }
}

// Entered and left with the lock held.
static void run_item(Leader *leader, WorkItem *item) {
    Pool *pool = leader->pool;
    pthread_mutex_unlock(&pool->lock);
    Threads threads = fork_join_threads(pool->fork_join, &item->control);
    bool done = item->run(item, &threads);

    pthread_mutex_lock(&pool->lock);
    charge_time(pool);
    item->has_thread = item->has_core = false;
    item->client_load->thread_count--, pool->thread_count--;
    if (done)
        remove_item(pool, item);
    leader->item = NULL;
    leader->next_idle = pool->idle;
    pool->idle = leader;
    schedule(pool);
    if (done) {
        pthread_mutex_unlock(&pool->lock);
        item->finish(item);
        pthread_mutex_lock(&pool->lock);
    }
}

static void *run_leader(void *argument) {
    Leader *leader = argument;
    Pool *pool = leader->pool;
    fork_join_enlist(pool->fork_join);
    pthread_mutex_lock(&pool->lock);
    while (!pool->closing) {
        if (leader->item)
            run_item(leader, leader->item);
        else
            pthread_cond_wait(&leader->wake, &pool->lock);
    }
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

// Returns the newest item of the client with the most slots, if it would not be left with fewer than
// `client`.
static WorkItem *find_item_to_shed(Pool *pool, ClientId client) {
    const ClientLoad *own = find_client(pool, client, false);
    unsigned max_count = own ? own->slot_count + 1 : 1;
    WorkItem *item, *victim = NULL;
    TAILQ_FOREACH_REVERSE(item, &pool->items, WorkItemList, link) {
        if (item->has_slot && item->client_load->slot_count > max_count)
            victim = item, max_count = item->client_load->slot_count;
    }
    return victim;
}

bool pool_submit(Pool *pool, WorkItem *item) {
    pthread_mutex_lock(&pool->lock);
    bool is_full = !item->is_background && pool->slot_count >= pool->capacity;
    WorkItem *victim = is_full ? find_item_to_shed(pool, item->client) : NULL;
    if (victim) {
        work_item_stop(victim, ITEM_SHED_FOR_QUEUE);
        release_slot(pool, victim);
    }
    bool admitted = !is_full || victim;
    if (admitted) {
        charge_time(pool);
        admitted = add_item(pool, item);
        schedule(pool);
    }
    pthread_mutex_unlock(&pool->lock);
    return admitted;
}

bool pool_has_slot(Pool *pool, ClientId client) {
    pthread_mutex_lock(&pool->lock);
    bool has_slot = pool->slot_count < pool->capacity || find_item_to_shed(pool, client);
    pthread_mutex_unlock(&pool->lock);
    return has_slot;
}

PoolLoad pool_get_load(Pool *pool) {
    PoolLoad load = {};
    pthread_mutex_lock(&pool->lock);
    const WorkItem *item;
    TAILQ_FOREACH(item, &pool->items, link) {
        load.running += !item->is_background && item->has_core;
        load.waiting += !item->is_background && !item->has_core;
    }
    pthread_mutex_unlock(&pool->lock);
    return load;
}

double pool_get_exclusive_seconds(Pool *pool, const WorkItem *item) {
    pthread_mutex_lock(&pool->lock);
    charge_time(pool);
    double seconds = item->exclusive_seconds;
    pthread_mutex_unlock(&pool->lock);
    return seconds;
}

static void enforce_timeout(WorkItem *item, double now) {
    if ((item->is_background ? item->served : now - item->submitted) < item->timeout_seconds)
        return;
    bool is_starved =
        !item->is_background && item->exclusive_seconds < MIN_OVERDUE_FRACTION * item->timeout_seconds;
    work_item_stop(item, is_starved ? ITEM_STARVED : ITEM_OVERDUE);
}

void pool_tick(Pool *pool) {
    WorkItemList dropped = TAILQ_HEAD_INITIALIZER(dropped);
    pthread_mutex_lock(&pool->lock);
    charge_time(pool);
    for (WorkItem *item = TAILQ_FIRST(&pool->items), *next; item; item = next) {
        next = TAILQ_NEXT(item, link);
        enforce_timeout(item, pool->charged_until);
        if (item->end != ITEM_NOT_STOPPED && !item->has_thread) {
            remove_item(pool, item);
            TAILQ_INSERT_TAIL(&dropped, item, link);
        }
    }
    schedule(pool);
    pthread_mutex_unlock(&pool->lock);
    for (WorkItem *item = TAILQ_FIRST(&dropped), *next; item; item = next) {
        next = TAILQ_NEXT(item, link);
        item->finish(item);
    }
}

Pool *pool_create(unsigned core_count, unsigned queue_length) {
    unsigned max_leaders = core_count + MAX_PREEMPTED;
    Pool *pool = malloc(sizeof *pool + max_leaders * sizeof(Leader));
    if (!pool)
        return NULL;
    *pool = (Pool){.lock = PTHREAD_MUTEX_INITIALIZER,
                   .fork_join = fork_join_create(core_count, max_leaders),
                   .core_count = core_count,
                   .capacity = core_count + queue_length,
                   .items = TAILQ_HEAD_INITIALIZER(pool->items),
                   .max_leaders = max_leaders};
    if (pool->fork_join)
        return pool;
    free(pool);
    return NULL;
}

void pool_destroy(Pool *pool) {
    if (!pool)
        return;
    pthread_mutex_lock(&pool->lock);
    pool->closing = true;
    pthread_mutex_unlock(&pool->lock);
    for (unsigned i = 0; i < pool->leader_count; i++) {
        pthread_cond_signal(&pool->leaders[i].wake);
        pthread_join(pool->leaders[i].thread, NULL);
    }
    fork_join_destroy(pool->fork_join);
    free(pool);
}
