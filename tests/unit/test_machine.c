#include "server/runtime/machine.h"

#include "tests/support/check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

static int remove_one(const char *path, const struct stat *, int, struct FTW *) { return remove(path); }

// Measures a root made of these files: a path and its text, and so on up to a NULL.
static Machine measure(Arena *arena, const char *const *files) {
    char root[] = "/tmp/rasterd-test-XXXXXX";
    require(mkdtemp(root));
    for (; *files; files += 2) {
        char *path = arena_printf(arena, "%s/%s", root, files[0]);
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = '\0';
            mkdir(path, 0700);
        }
        FILE *file = fopen(path, "w");
        require(file);
        fputs(files[1], file);
        fclose(file);
    }
    Machine machine = machine_measure(root);
    nftw(root, remove_one, 8, FTW_DEPTH | FTW_PHYS);
    return machine;
}

TEST(the_tightest_limit_of_a_group_and_its_parents_counts) {
    Machine machine = measure(
        work->arena, (const char *[]){"proc/self/cgroup", "0::/pod/app\n", "sys/fs/cgroup/pod/app/cpu.max",
                                      "50000 100000\n", "sys/fs/cgroup/pod/app/memory.max", "max\n",
                                      "sys/fs/cgroup/pod/cpu.max", "max 100000\n",
                                      "sys/fs/cgroup/pod/memory.max", "67108864\n", NULL});
    assert_int_equal(machine.cores, 1);
    assert_int_equal(machine.memory, 64 << 20);
}

TEST(a_version_1_container_sees_its_group_at_the_top_of_the_mount) {
    Machine machine = measure(
        work->arena, (const char *[]){"proc/self/cgroup", "4:memory:/docker/1f\n2:cpu,cpuacct:/docker/1f\n",
                                      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us", "100000\n",
                                      "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us", "100000\n",
                                      "sys/fs/cgroup/memory/memory.limit_in_bytes", "33554432\n", NULL});
    assert_int_equal(machine.cores, 1);
    assert_int_equal(machine.memory, 32 << 20);
}

TEST(a_memory_limit_on_an_ancestor_outside_the_mount_applies) {
    const char *statistics = "cache 4096\nrss 8192\nhierarchical_memory_limit 50331648\n"
                             "hierarchical_memsw_limit 100663296\ntotal_cache 4096\n";
    Machine machine = measure(
        work->arena, (const char *[]){"proc/self/cgroup", "4:memory:/ecs/task/1f\n",
                                      "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n",
                                      "sys/fs/cgroup/memory/memory.stat", statistics, NULL});
    assert_int_equal(machine.memory, 48 << 20);
}

TEST(without_limits_the_whole_machine_counts) {
    Machine bare = measure(work->arena, (const char *[]){NULL});
    Machine unlimited = measure(
        work->arena,
        (const char *[]){"proc/self/cgroup", "4:memory:/\n1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us",
                         "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n",
                         "sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n", NULL});
    assert_true(bare.cores >= 1 && bare.memory > 64 << 20);
    assert_int_equal(unlimited.cores, bare.cores);
    assert_int_equal(unlimited.memory, bare.memory);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_tightest_limit_of_a_group_and_its_parents_counts),
        cmocka_unit_test(a_version_1_container_sees_its_group_at_the_top_of_the_mount),
        cmocka_unit_test(a_memory_limit_on_an_ancestor_outside_the_mount_applies),
        cmocka_unit_test(without_limits_the_whole_machine_counts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
