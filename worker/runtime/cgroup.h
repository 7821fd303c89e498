/* How much memory this process may use. */
#ifndef BS_RUNTIME_CGROUP_H
#define BS_RUNTIME_CGROUP_H

#include <stdint.h>

/* Returns the lowest of the limits of its cgroup, of that cgroup's parents and of the machine, in
 * bytes. `root` is put before the paths /proc and /sys, and is "" except in tests. */
uint64_t bs_cgroup_memory(const char *root);

#endif
