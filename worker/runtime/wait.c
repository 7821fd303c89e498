#include "runtime/wait.h"

void bs_keepalive_add(bs_waiter *waiter, bs_keepalive *keepalive)
{
    bs_keepalive **end = &waiter->keepalives;

    while (*end)
        end = &(*end)->next;
    *end = keepalive;
    keepalive->next = NULL;
}

void bs_keepalive_remove(bs_waiter *waiter, const bs_keepalive *keepalive)
{
    bs_keepalive **link = &waiter->keepalives;

    while (*link && *link != keepalive)
        link = &(*link)->next;
    if (*link)
        *link = keepalive->next;
}

bool bs_wait_tick(bs_waiter *waiter, const void *connection, bs_error *err)
{
    if (!waiter)
        return true;

    bool ok = bs_context_check(waiter->context, err);
    for (bs_keepalive *each = waiter->keepalives; ok && each; each = each->next) {
        if (each->running || (connection && each->connection == connection))
            continue;
        each->running = true;
        ok = each->run(each->owner, err);
        each->running = false;
    }
    return ok;
}

bool bs_wait_sleep(bs_waiter *waiter, int64_t ms, bs_error *err)
{
    const int64_t end_ms = bs_clock_ms() + ms;

    while (bs_wait_tick(waiter, NULL, err)) {
        const int64_t left_ms = end_ms - bs_clock_ms();
        const int64_t asleep_us = bs_clock_us();

        if (left_ms <= 0)
            return true;
        bs_sleep_ms(left_ms < BS_TICK_MS ? left_ms : BS_TICK_MS);
        if (waiter)
            waiter->idle_us += bs_clock_us() - asleep_us;
    }
    return false;
}
