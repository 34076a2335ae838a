// The cache, and the memory budget under it.
#include "server/runtime/cache.h"

#include "api/base/clock.h"
#include "tests/support/check.h"

#include <stdatomic.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

TEST(the_budget_refuses_what_does_not_fit_and_takes_it_once_there_is_room) {
    Memory *memory = memory_create(16 * MIB);
    Account one = {.memory = memory}, other = {.memory = memory};
    Arena *first = account_arena(&one), *second = account_arena(&other);
    assert_non_null(arena_alloc_zeroed(first, 9, MIB));
    assert_null(arena_alloc(second, 7, MIB));
    assert_in_range(one.held, 9 * MIB, 11 * MIB);
    assert_in_range(other.requested_bytes, 7 * MIB, 9 * MIB);
    arena_destroy(first);
    assert_non_null(arena_alloc_zeroed(second, 13, MIB));
    MemoryUsage usage = memory_usage(memory);
    assert_in_range(usage.used + usage.recycled, 13 * MIB, 16 * MIB);
    arena_destroy(second);
    assert_int_equal(memory_usage(memory).used, 0);
    memory_destroy(memory);
}

TEST(blocks_are_used_again_and_given_back_when_idle) {
    Memory *memory = memory_create(64 * MIB);
    Account account = {.memory = memory};
    void *addresses[2];
    for (int i = 0; i < 2; i++) {
        Arena *arena = account_arena(&account);
        addresses[i] = arena_alloc_zeroed(arena, 5, MIB);
        arena_destroy(arena);
    }
    assert_ptr_equal(addresses[0], addresses[1]);
    memory_tick(memory, clock_seconds() - 1);
    assert_in_range(memory_usage(memory).recycled, 5 * MIB, 7 * MIB);
    memory_tick(memory, clock_seconds() + MEMORY_RECYCLE_SECONDS);
    assert_int_equal(memory_usage(memory).recycled, 0);
    memory_destroy(memory);
}

typedef struct Fixture {
    Memory *memory;
    Cache *cache;
    const TaskContext *work;
    atomic_uint builds, successes;
    unsigned failures; // how many of the first builds fail
    size_t size;       // of a value
} Fixture;

static void set_up(Fixture *fixture, const TaskContext *work, size_t budget, size_t capacity) {
    fixture->work = work;
    fixture->memory = memory_create(budget);
    fixture->cache = cache_create(fixture->memory, capacity);
}

static void tear_down(Fixture *fixture) {
    cache_destroy(fixture->cache);
    assert_int_equal(memory_usage(fixture->memory).used, 0);
    memory_destroy(fixture->memory);
}

static const void *build(void *context, const TaskContext *work, Problem *problem) {
    Fixture *fixture = context;
    usleep(fixture->size ? 0 : 20000);
    if (++fixture->builds > fixture->failures)
        return arena_alloc(work->arena, fixture->size, 1);
    problem_set(problem, PROBLEM_INVALID, "damaged");
    return NULL;
}

static const void *get(Fixture *fixture, Lease *lease, unsigned number) {
    Digest key = {{(uint8_t)number, (uint8_t)(number >> 8)}};
    return cache_get(fixture->cache, lease, &key, build, fixture, fixture->work, &(Problem){});
}

// Returns whether the entry had to be built.
static bool use(Fixture *fixture, unsigned number) {
    Lease lease = {.account = &(Account){.memory = fixture->memory}};
    unsigned before = fixture->builds;
    fixture->successes += get(fixture, &lease, number) != NULL;
    cache_release(fixture->cache, &lease);
    return fixture->builds > before;
}

static void use_the_same_entry(void *fixture, size_t, unsigned) { use(fixture, 7); }

TEST(an_entry_is_built_once_and_a_failed_build_passes_to_a_waiter) {
    Fixture fixture = {.failures = 2};
    set_up(&fixture, work, 16 * MIB, 16 * MIB);
    TaskContext parallel = {work->arena, threads_for_test(work->arena, 8), work->isa};
    (void)parallel_for(&parallel, 8, use_the_same_entry, &fixture);
    assert_int_equal(fixture.builds, 3);
    assert_int_equal(fixture.successes, 6);
    tear_down(&fixture);
}

TEST(the_least_recently_used_entry_goes_first) {
    Fixture fixture = {.size = 900000};
    set_up(&fixture, work, 64 * MIB, 3 * MIB);
    for (unsigned number = 0; number < 3; number++)
        assert_true(use(&fixture, number));
    assert_false(use(&fixture, 0));
    assert_true(use(&fixture, 3));
    assert_false(use(&fixture, 0));
    assert_false(use(&fixture, 2));
    assert_true(use(&fixture, 1));
    cache_tick(fixture.cache, clock_seconds() + CACHE_KEEP_SECONDS + 1);
    assert_int_equal(cache_stats(fixture.cache).entries, 0);
    tear_down(&fixture);
}

TEST(small_entries_are_bounded_in_number) {
    Fixture fixture = {.size = 1};
    set_up(&fixture, work, 64 * MIB, 64 * MIB);
    for (unsigned number = 0; number < CACHE_MAX_UNUSED + 100; number++)
        use(&fixture, number);
    assert_int_equal(cache_stats(fixture.cache).entries, CACHE_MAX_UNUSED);
    tear_down(&fixture);
}

TEST(entries_give_way_to_requests_unless_they_are_in_use) {
    Fixture fixture = {.size = 9 * MIB};
    set_up(&fixture, work, 16 * MIB, 16 * MIB);
    Account account = {.memory = fixture.memory};
    Lease lease = {.account = &account};
    assert_non_null(get(&fixture, &lease, 0));
    Arena *request = account_arena(&account);
    assert_null(arena_alloc(request, 9, MIB));
    assert_in_range(account.requested_bytes, 18 * MIB, 21 * MIB);
    cache_release(fixture.cache, &lease);
    assert_non_null(arena_alloc(request, 9, MIB));
    assert_int_equal(cache_stats(fixture.cache).entries, 0);
    arena_destroy(request);
    tear_down(&fixture);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_refuses_what_does_not_fit_and_takes_it_once_there_is_room),
        cmocka_unit_test(blocks_are_used_again_and_given_back_when_idle),
        cmocka_unit_test(an_entry_is_built_once_and_a_failed_build_passes_to_a_waiter),
        cmocka_unit_test(the_least_recently_used_entry_goes_first),
        cmocka_unit_test(small_entries_are_bounded_in_number),
        cmocka_unit_test(entries_give_way_to_requests_unless_they_are_in_use),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
