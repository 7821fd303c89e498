/* `monitor: true`: watches the application's adds around the swap, in place of a fence.
 *
 * An add from before the monitor opened has its row by the end of `grace` and of the transactions
 * that are open then, and the side that sees rows brings it. Each later add is repeated in the
 * shadow. The swap renames only if the server has run just as many add commands as we have seen, so
 * it needs one round trip in which nobody adds. Any other doubt fails the rebuild. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "capture/capture.h"
#include "embedded/lua.h"
#include "store/monitor.h"
#include "store/shadow.h"

/* A monitor slows Redis down, so it tries only for so long, and rests longer each time. */
enum { LEAST_TRY_MS = 100, TRY_FOR_MS = 2000, MOST_OPENINGS = 3, REST_MS = 1000, MOST_HELD = 256 };

typedef struct {
    bs_lease *lease;
    bs_monitor *monitor; /* NULL while it is closed */
    bs_watch watch;
    bs_keepalive collector;
    int64_t calls_before; /* add commands that the server ran before the watch began */
    char node[96];
    int64_t openings, opened_us;
    int64_t left_ms; /* what is left of the wait for rows; -1 if a writer outlasted it */
} monitor;

static bool doubt_the_count(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "run again; `monitor` needs Redis or Valkey, with no proxy",
                   "the server's count of add commands does not agree with the monitor, as after "
                   "CONFIG RESETSTAT or a failover");
}

static bool give_up(bs_capture *capture, bs_error *err)
{
    const monitor *self = capture->adds;

    if (self->left_ms < 0)
        return bs_fail(err, BS_ERR_TIMEOUT,
                       "shorten the write transactions, rebuild at a quieter time, or turn "
                       "`monitor` off",
                       "found no moment to swap: %s, and the monitor waits only 10 s for a writer",
                       capture->blocker);
    return bs_fail(err, BS_ERR_TIMEOUT,
                   "rebuild at a quieter time or nearer to Redis, or turn `monitor` off",
                   "found no moment to swap in %" PRIu64 " tries: the add commands on this Redis, "
                   "to any key, never paused for one round trip",
                   capture->monitor_tries);
}

/* Queues the adds that are held, for the shadow. Returns how many add commands that will run. */
static int64_t queue_adds(monitor *self, bs_shadow *shadow)
{
    const bs_store *store = self->lease->store;
    const bs_bytes *adds = bs_member_list_items(&self->watch.adds);
    const size_t count = self->watch.adds.count;

    if (!self->watch.has_bits)
        store->storage->insert(shadow, adds, count);
    for (size_t i = 0; self->watch.has_bits && i < count; i++) {
        if (i % BS_REDIS_MOST_ITEMS == 0)
            bs_shadow_queue(shadow, 0, bs_lua_write_bits);
        bs_redis_bytes(store->redis, adds[i]);
    }
    bs_member_list_clear(&self->watch.adds);
    return (int64_t)(self->watch.has_bits ? count : self->lease->queued);
}

static bool collect(void *owner, bs_error *err)
{
    bs_capture *capture = owner;
    monitor *self = capture->adds;

    if (!bs_monitor_read(self->monitor, 0, err))
        return false;
    if (self->watch.adds.count < MOST_HELD)
        return true;
    (void)queue_adds(self, capture->shadow);
    return bs_lease_run(self->lease, err);
}

static bool begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err)
{
    monitor *self = capture->adds = bs_alloc(1, sizeof *self, err);

    (void)overwrite;
    if (self)
        *self = (monitor){.lease = lease, .collector = {.run = collect, .owner = capture}};
    return self != NULL;
}

/* Reads the server's count of add commands, in a numbered write that also shows in the monitor.
 * That line tells which of the monitor's commands the count includes. */
static bool read_tally(monitor *self, bs_error *err)
{
    bs_lease *lease = self->lease;

    bs_redis_text(bs_lease_step(lease, 0, bs_lua_tally_read, NULL),
                  bs_watch_commands(&self->watch));
    if (!bs_lease_run(lease, err)) {
        bs_error_remedy(err, "%s; `monitor` needs Redis or Valkey, with INFO and PUBSUB in scripts",
                        err->remedy);
        return false;
    }

    const bs_reply *tally = bs_redis_reply(lease->store->redis, 0);
    const int64_t calls = bs_reply_int(bs_reply_at(tally, 0));
    (void)snprintf(self->node, sizeof self->node, "%s", bs_reply_text(bs_reply_at(tally, 1)));
    if (calls < 0 || !self->node[0])
        return doubt_the_count(err);
    if (!bs_monitor_read(self->monitor, lease->steps[0], err))
        return false;
    self->calls_before = calls - self->watch.calls_at_step;
    return true;
}

static bool open_monitor(bs_capture *capture, bool *up, bs_error *err)
{
    monitor *self = capture->adds;

    if (self->openings == MOST_OPENINGS)
        return give_up(capture, err);
    /* A long transaction is waited out with the monitor closed. */
    if ((self->left_ms < 0 && !bs_capture_await_writers(capture, NULL, err))
        || !bs_wait_sleep(capture->waiter, self->openings++ * REST_MS, err)
        || !bs_capture_drain(capture, err))
        return false;
    self->monitor = bs_monitor_open(self->lease->store, &self->watch, err);
    self->opened_us = bs_clock_us();
    *up = self->monitor && read_tally(self, err);
    if (*up)
        bs_keepalive_add(capture->waiter, &self->collector);
    return *up;
}

static bool read_rows(bs_capture *capture, bool *in_time, bs_error *err)
{
    monitor *self = capture->adds;
    const bool ok = bs_capture_read_rows_promptly(capture, &self->left_ms, err);

    *in_time = self->left_ms >= 0;
    return ok;
}

static bool close_monitor(bs_capture *capture, bool ok, bs_error *err)
{
    monitor *self = capture->adds;

    (void)err;
    if (self->monitor)
        capture->monitor_ms += (double)(bs_clock_us() - self->opened_us) / 1000;
    bs_keepalive_remove(capture->waiter, &self->collector);
    bs_monitor_close(self->monitor);
    self->monitor = NULL;
    bs_member_list_free(&self->watch.adds);
    return ok;
}

static bool try_swap(monitor *self, bs_shadow *shadow, bs_error *err)
{
    if (!bs_monitor_read(self->monitor, self->lease->steps[0], err))
        return false;

    const int64_t calls = self->watch.calls + queue_adds(self, shadow);
    shadow->gate = bs_lua_tally_gate;
    (void)snprintf(shadow->gate_argument, sizeof shadow->gate_argument, "%" PRId64 " %s %s",
                   self->calls_before + calls, self->node, bs_watch_commands(&self->watch));
    if (!bs_shadow_swap(shadow, NULL, NULL, err))
        return false;
    /* Only an add that came in between is a good reason for a refusal. */
    return shadow->swapped
           || (bs_monitor_read(self->monitor, self->lease->steps[0], err)
               && (self->watch.calls_at_step > calls || doubt_the_count(err)));
}

static bool swap(bs_capture *capture, bs_error *err)
{
    monitor *self = capture->adds;
    const int64_t end_ms =
        bs_clock_ms() + bs_sooner(bs_later(self->left_ms, LEAST_TRY_MS), TRY_FOR_MS);

    if (!self->monitor) {
        bs_context_log(capture->waiter->context, BS_INFO,
                       "the live filter is missing or nearly empty, so it is replaced at once, "
                       "with no monitor");
        return bs_shadow_swap(capture->shadow, NULL, NULL, err);
    }
    while (!capture->shadow->swapped && bs_clock_ms() < end_ms) {
        capture->monitor_tries++;
        if (!bs_wait_tick(capture->waiter, NULL, err) || !try_swap(self, capture->shadow, err))
            return false;
    }
    return true;
}

static void end(bs_capture *capture)
{
    free(capture->adds);
}

const bs_add_capture bs_monitor_capture = {
    .begin = begin,
    .fence = &(const bs_fence){open_monitor, read_rows, close_monitor, give_up},
    .swap = swap,
    .end = end,
};
