#include "server/runtime/machine.h"

#include <limits.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Returns number `index`, from 0, after `key` on the first line of a cgroup's file that starts with `key`.
// Returns NAN if there is none, or if it means "no limit".
static double read_limit(const char *directory, const char *name, const char *key, int index) {
    char path[2 * PATH_MAX], line[256];
    snprintf(path, sizeof path, "%s/%s", directory, name);
    FILE *file = fopen(path, "re");
    if (!file)
        return NAN;
    char *next = NULL;
    while (!next && fgets(line, sizeof line, file))
        next = strncmp(line, key, strlen(key)) == 0 ? line + strlen(key) : NULL;
    fclose(file);
    double value = 0;
    for (int i = 0; next && i <= index; i++)
        value = strtod(next, &next);
    return value > 0 ? value : NAN;
}

// A group is bound by its own limits and by those of every group above it. Inside a container only the top
// of the mount may exist, which is then the container's group.
static void apply_cgroup_limits(char *directory, size_t mount_length, double *cores, double *memory) {
    for (char *end = strchr(directory, '\0'); end && end >= directory + mount_length;
         end = strrchr(directory, '/')) {
        *end = '\0';
        *cores =
            fmin(*cores, read_limit(directory, "cpu.max", "", 0) / read_limit(directory, "cpu.max", "", 1));
        *cores = fmin(*cores, read_limit(directory, "cpu.cfs_quota_us", "", 0) /
                                  read_limit(directory, "cpu.cfs_period_us", "", 0));
        *memory = fmin(*memory, read_limit(directory, "memory.max", "", 0));
        *memory = fmin(*memory, read_limit(directory, "memory.limit_in_bytes", "", 0));
        // Version 1 reports here the limit of ancestors that are outside the mount, such as an ECS task.
        *memory = fmin(*memory, read_limit(directory, "memory.stat", "hierarchical_memory_limit ", 0));
    }
}

Machine machine_measure(const char *root) {
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                                       : sysconf(_SC_NPROCESSORS_ONLN);
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    char directory[PATH_MAX], line[PATH_MAX / 4];
    snprintf(directory, sizeof directory, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(directory, "re");
    while (groups && fgets(line, sizeof line, groups)) {
        char *rest = line; // number:controllers:path, with no controllers in version 2
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");
        if (!path)
            continue;
        int length = snprintf(directory, sizeof directory, "%s/sys/fs/cgroup/%s%s", root, controllers, path);
        apply_cgroup_limits(directory, (size_t)length - strlen(path), &cores, &memory);
    }
    if (groups)
        fclose(groups);
    return (Machine){(unsigned)ceil(cores), (uint64_t)memory};
}
