#include "converter/sandbox.h"

#include <errno.h>
#include <seccomp.h>
#include <signal.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/resource.h>

static bool set_limit(int resource, uint64_t maximum) {
    return setrlimit(resource, &(struct rlimit){maximum, maximum}) == 0;
}

// Any other call fails rather than kills, so that a model which names a file merely does not find it.
static bool install_syscall_filter(void) {
    static const int calls[] = {SCMP_SYS(write),  SCMP_SYS(brk),   SCMP_SYS(mmap),      SCMP_SYS(munmap),
                                SCMP_SYS(mremap), SCMP_SYS(futex), SCMP_SYS(exit_group)};
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ERRNO(EPERM));
    bool allowed = filter != NULL;
    for (size_t i = 0; allowed && i < sizeof calls / sizeof *calls; i++)
        allowed = seccomp_rule_add(filter, SCMP_ACT_ALLOW, calls[i], 0) == 0;
    allowed = allowed && seccomp_load(filter) == 0;
    seccomp_release(filter);
    return allowed;
}

bool sandbox_enter(ResourceLimits limits) {
    return prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && set_limit(RLIMIT_CORE, 0) &&
           set_limit(RLIMIT_DATA, limits.memory) && set_limit(RLIMIT_FSIZE, limits.output) &&
           set_limit(RLIMIT_CPU, limits.seconds) && install_syscall_filter();
}
