#include "hooks.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The variable holds names with a comma on each side: ",scan,swap,". */
static bool is_listed(const char *variable, const char *name)
{
    const char *list = getenv(variable);
    char item[64];

    (void)snprintf(item, sizeof item, ",%s,", name);
    return list && strstr(list, item);
}

void hook_stop_at(const char *point)
{
    if (!is_listed("BLOOMSWAP_TEST_STOP_AT", point))
        return;

    /* A link appears whole or not at all, whenever another thread stops the process. */
    const char *record = getenv("BLOOMSWAP_TEST_STOPPED_AT");
    if (!record || (symlink(point, record) != 0 && errno != EEXIST))
        abort();
    (void)raise(SIGSTOP);
}

bool hook_is_off(const char *protection)
{
    return is_listed("BLOOMSWAP_TEST_WITHOUT", protection);
}
