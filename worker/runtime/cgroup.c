#include "runtime/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"

/* For cgroup versions 2 and 1: the text before the group's path in /proc/self/cgroup, and where the
 * group's limit is. */
static const struct {
    const char *label, *mount, *file;
} HIERARCHIES[] = {
    {"0::", "/sys/fs/cgroup", "memory.max"},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes"},
};

static uint64_t read_limit(const char *path)
{
    FILE *file = fopen(path, "re");
    char text[32];
    const uint64_t limit = file && fgets(text, sizeof text, file) ? strtoull(text, NULL, 10) : 0;

    if (file)
        (void)fclose(file);
    return limit > 0 ? limit : UINT64_MAX; /* also for "max" */
}

/* Returns the lowest limit of the group and its parents. A container may see its own group as the
 * root, so levels that do not exist are skipped. */
static uint64_t least_from(const char *root, size_t hierarchy, const char *group)
{
    uint64_t least = UINT64_MAX;
    char path[PATH_MAX];

    for (const char *end = group + strcspn(group, "\n"); end;
         end = memrchr(group, '/', (size_t)(end - group))) {
        (void)snprintf(path, sizeof path, "%s%s%.*s/%s", root, HIERARCHIES[hierarchy].mount,
                       (int)(end - group), group, HIERARCHIES[hierarchy].file);
        least = bs_min(least, read_limit(path));
    }
    return least;
}

uint64_t bs_cgroup_memory(const char *root)
{
    uint64_t least = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)sysconf(_SC_PAGESIZE);
    char line[PATH_MAX];

    (void)snprintf(line, sizeof line, "%s/proc/self/cgroup", root);

    FILE *groups = fopen(line, "re");
    if (!groups)
        return least;
    while (fgets(line, sizeof line, groups)) {
        for (size_t i = 0; i < BS_COUNT(HIERARCHIES); i++) {
            const char *label = strstr(line, HIERARCHIES[i].label);

            if (label)
                least = bs_min(least, least_from(root, i, label + strlen(HIERARCHIES[i].label)));
        }
    }
    (void)fclose(groups);
    return least;
}
