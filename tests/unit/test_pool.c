#include "server/runtime/pool.h"

#include "api/base/clock.h"
#include "renderer/base/vec.h"
#include "tests/support/check.h"

#include <unistd.h>

enum { CORES = 4, TIMEOUT_SECONDS = 20 };

typedef struct TestWorkItem {
    WorkItem item;
    void (*body)(struct TestWorkItem *item, const TaskContext *work);
    atomic_uint tasks, faults;
    atomic_bool finished;
    unsigned retries;
} TestWorkItem;

static bool run(WorkItem *item, const Threads *threads) {
    TestWorkItem *test = (TestWorkItem *)item;
    TaskContext work = {.arena = arena_create(NULL), .threads = threads};
    test->body(test, &work);
    arena_destroy(work.arena);
    return item->attempts > test->retries;
}

static bool is_ready(const WorkItem *item) { return item->attempts > 0; }

static void finish(WorkItem *item) { ((TestWorkItem *)item)->finished = true; }

static bool submit(Pool *pool, TestWorkItem *item, void (*body)(TestWorkItem *, const TaskContext *)) {
    item->item.run = run;
    item->item.is_ready = is_ready;
    item->item.finish = finish;
    item->item.timeout_seconds = item->item.timeout_seconds ? item->item.timeout_seconds : 1e3;
    item->body = body;
    return pool_submit(pool, &item->item);
}

#define TICK_UNTIL(pool, condition)                                                                          \
    for (double deadline = clock_seconds() + TIMEOUT_SECONDS; !(condition); usleep(1000)) {                  \
        require(clock_seconds() < deadline);                                                                 \
        pool_tick(pool);                                                                                     \
    }

static void count_once(TestWorkItem *item, const TaskContext *) { item->tasks++; }

static void nap(void *context, size_t, unsigned) {
    ((TestWorkItem *)context)->tasks++;
    usleep(500);
}

// One loop that lasts until the item is stopped.
static void run_for_ever(TestWorkItem *item, const TaskContext *work) {
    (void)parallel_for(work, SIZE_MAX / 2, nap, item);
}

static void stop_all(Pool *pool, TestWorkItem *items, int count) {
    for (int i = 0; i < count; i++)
        work_item_stop(&items[i].item, ITEM_ABANDONED);
    for (int i = 0; i < count; i++)
        TICK_UNTIL(pool, items[i].finished);
}

typedef struct Tree {
    TestWorkItem *item;
    const TaskContext *work;
    int depth;
    atomic_bool busy[CORES];
    int visits[5]; // not atomic: a task that ran twice, or after the join, is a race or a wrong count
} Tree;

static void grow(TestWorkItem *item, const TaskContext *work, int depth);

static void branch(void *context, size_t index, unsigned worker) {
    Tree *tree = context;
    tree->item->faults += worker >= CORES || atomic_exchange(&tree->busy[worker], true);
    tree->visits[index]++;
    if (tree->depth == 0)
        tree->item->tasks++;
    else
        grow(tree->item, tree->work, tree->depth - 1);
    tree->busy[worker] = false;
}

static void grow(TestWorkItem *item, const TaskContext *work, int depth) {
    Tree tree = {.item = item, .work = work, .depth = depth};
    (void)parallel_for(work, 5, branch, &tree);
    for (int i = 0; i < 5; i++)
        item->faults += tree.visits[i] != 1;
}

static void grow_deep_tree(TestWorkItem *item, const TaskContext *work) { grow(item, work, 5); }

TEST(nested_loops_run_each_task_once_with_a_worker_of_its_own) {
    Pool *pool = pool_create(CORES, 8);
    for (int together = 1; together <= 7; together += 2) {
        TestWorkItem items[7] = {};
        for (int i = 0; i < together; i++)
            assert_true(submit(pool, &items[i], grow_deep_tree));
        for (int i = 0; i < together; i++) {
            TICK_UNTIL(pool, items[i].finished);
            assert_int_equal(items[i].tasks, 5 * 5 * 5 * 5 * 5 * 5);
            assert_int_equal(items[i].faults, 0);
        }
    }
    pool_destroy(pool);
}

static void meet(void *context, size_t, unsigned) {
    TestWorkItem *item = context;
    for (item->tasks++; item->tasks < CORES;)
        usleep(100);
}

static void meet_on_every_core(TestWorkItem *item, const TaskContext *work) {
    (void)parallel_for(work, CORES, meet, item);
}

TEST(an_item_alone_gets_every_core) {
    Pool *pool = pool_create(CORES, 0);
    TestWorkItem item = {};
    submit(pool, &item, meet_on_every_core);
    TICK_UNTIL(pool, item.finished);
    assert_int_equal(item.tasks, CORES);
    pool_destroy(pool);
}

TEST(the_queue_is_bounded_and_a_stopped_item_leaves_it_unrun) {
    Pool *pool = pool_create(1, 2);
    TestWorkItem items[4] = {};
    work_item_stop(&items[1].item, ITEM_ABANDONED);
    for (int i = 0; i < 4; i++)
        assert_int_equal(submit(pool, &items[i], run_for_ever), i < 3);
    assert_false(pool_has_slot(pool, 0));
    TICK_UNTIL(pool, items[1].finished);
    assert_int_equal(items[1].item.attempts, 0);
    assert_true(pool_has_slot(pool, 0));
    stop_all(pool, items, 3);
    pool_destroy(pool);
}

TEST(a_small_item_passes_huge_ones_which_then_go_on) {
    Pool *pool = pool_create(2, 16);
    TestWorkItem huge[8] = {}, small = {};
    for (int i = 0; i < 8; i++)
        submit(pool, &huge[i], run_for_ever);
    submit(pool, &small, count_once);
    TICK_UNTIL(pool, small.finished);
    assert_int_equal(small.tasks, 1);
    assert_in_range(pool_get_load(pool).running, 2, 3);
    stop_all(pool, huge, 7);
    unsigned before = huge[7].tasks;
    TICK_UNTIL(pool, huge[7].tasks > before + 10);
    stop_all(pool, huge, 8);
    pool_destroy(pool);
}

TEST(a_timeout_tells_running_too_long_from_waiting_too_long) {
    for (int count = 1; count <= 6; count += 5) {
        Pool *pool = pool_create(1, 8);
        TestWorkItem items[6] = {};
        for (int i = 0; i < count; i++) {
            items[i].item.timeout_seconds = 0.3;
            submit(pool, &items[i], run_for_ever);
        }
        TICK_UNTIL(pool, items[count - 1].finished);
        assert_int_equal(items[count - 1].item.end, count == 1 ? ITEM_OVERDUE : ITEM_STARVED);
        stop_all(pool, items, count);
        pool_destroy(pool);
    }
}

TEST(a_full_queue_sheds_the_newest_item_of_the_largest_client) {
    Pool *pool = pool_create(1, 3);
    TestWorkItem first[5] = {}, second[3] = {{.item.client = 2}, {.item.client = 2}, {.item.client = 2}};
    for (int i = 0; i < 5; i++)
        assert_int_equal(submit(pool, &first[i], run_for_ever), i < 4);
    for (int i = 0; i < 3; i++)
        assert_int_equal(submit(pool, &second[i], run_for_ever), i < 2);
    for (int i = 0; i < 4; i++)
        assert_int_equal(first[i].item.end, i < 2 ? ITEM_NOT_STOPPED : ITEM_SHED_FOR_QUEUE);
    stop_all(pool, first, 4);
    stop_all(pool, second, 2);
    pool_destroy(pool);
}

TEST(clients_get_equal_time_whatever_their_number_of_items) {
    Pool *pool = pool_create(1, 100);
    TestWorkItem many[80] = {}, single = {.item.client = 2};
    for (size_t i = 0; i < COUNT_OF(many); i++)
        submit(pool, &many[i], run_for_ever);
    double began = clock_seconds();
    submit(pool, &single, run_for_ever);
    TICK_UNTIL(pool, clock_seconds() > began + 2);
    stop_all(pool, &single, 1);
    require(single.item.served > 0.3 * (clock_seconds() - began));
    stop_all(pool, many, COUNT_OF(many));
    pool_destroy(pool);
}

TEST(a_retry_waits_for_the_long_items) {
    Pool *pool = pool_create(2, 8);
    TestWorkItem huge = {}, retried = {.retries = 1};
    submit(pool, &huge, run_for_ever);
    TICK_UNTIL(pool, huge.tasks > 400);
    submit(pool, &retried, count_once);
    TICK_UNTIL(pool, retried.tasks && huge.tasks > 600);
    assert_int_equal(retried.tasks, 1);
    stop_all(pool, &huge, 1);
    TICK_UNTIL(pool, retried.finished);
    assert_int_equal(retried.tasks, 2);
    pool_destroy(pool);
}

TEST(a_background_item_yields_but_does_not_starve) {
    Pool *pool = pool_create(1, 1);
    TestWorkItem items[2] = {{.item.is_background = true}};
    require(submit(pool, &items[0], run_for_ever));
    TICK_UNTIL(pool, pool_get_exclusive_seconds(pool, &items[0].item) > 0.6);
    require(submit(pool, &items[1], run_for_ever));
    TICK_UNTIL(pool, items[1].tasks > 10);
    unsigned before = items[0].tasks;
    TICK_UNTIL(pool, items[0].tasks > before + 5);
    require(items[1].tasks > 50);
    stop_all(pool, items, 2);
    pool_destroy(pool);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nested_loops_run_each_task_once_with_a_worker_of_its_own),
        cmocka_unit_test(an_item_alone_gets_every_core),
        cmocka_unit_test(the_queue_is_bounded_and_a_stopped_item_leaves_it_unrun),
        cmocka_unit_test(a_small_item_passes_huge_ones_which_then_go_on),
        cmocka_unit_test(a_timeout_tells_running_too_long_from_waiting_too_long),
        cmocka_unit_test(a_full_queue_sheds_the_newest_item_of_the_largest_client),
        cmocka_unit_test(clients_get_equal_time_whatever_their_number_of_items),
        cmocka_unit_test(a_retry_waits_for_the_long_items),
        cmocka_unit_test(a_background_item_yields_but_does_not_starve),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
