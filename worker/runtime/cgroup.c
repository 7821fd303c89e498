#include "runtime/cgroup.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/bytes.h"

/* Each row is a place where a group's limit may be: the text before the group's path in
 * /proc/self/cgroup, the file, and the text before the number in that file. Past memory.high,
 * version 2 slows a process to a crawl. Version 1 also gives the lowest limit of all the group's
 * parents, which a container cannot see. */
static const struct {
    const char *label, *mount, *file, *field;
} LIMITS[] = {
    {"0::", "/sys/fs/cgroup", "memory.max", ""},
    {"0::", "/sys/fs/cgroup", "memory.high", ""},
    {":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", ""},
    {":memory:", "/sys/fs/cgroup/memory", "memory.stat", "hierarchical_memory_limit "},
};

static uint64_t read_limit(const char *path, const char *field)
{
    FILE *file = fopen(path, "re");
    uint64_t limit = 0;

    for (char line[80]; file && limit == 0 && fgets(line, sizeof line, file);)
        if (strncmp(line, field, strlen(field)) == 0)
            limit = strtoull(line + strlen(field), NULL, 10);
    if (file)
        (void)fclose(file);
    return limit > 0 ? limit : UINT64_MAX; /* also for "max" */
}

/* Returns the lowest limit of the group and its parents. A container may see its own group as the
 * root, so levels that do not exist are skipped. */
static uint64_t least_from(const char *root, size_t row, const char *group)
{
    uint64_t least = UINT64_MAX;
    char path[PATH_MAX];

    for (const char *end = group + strcspn(group, "\n"); end;
         end = memrchr(group, '/', (size_t)(end - group))) {
        (void)snprintf(path, sizeof path, "%s%s%.*s/%s", root, LIMITS[row].mount,
                       (int)(end - group), group, LIMITS[row].file);
        least = bs_min(least, read_limit(path, LIMITS[row].field));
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
        for (size_t i = 0; i < BS_COUNT(LIMITS); i++) {
            const char *label = strstr(line, LIMITS[i].label);

            if (label)
                least = bs_min(least, least_from(root, i, label + strlen(LIMITS[i].label)));
        }
    }
    (void)fclose(groups);
    return least;
}
