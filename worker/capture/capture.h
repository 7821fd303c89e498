/* Catches the members that arrive while a filter is being built, which a scan and a RENAME alone
 * would lose.
 *
 * A capture has up to two sides (kind.h): one sees the application's adds in Redis, and one sees
 * the rows in PostgreSQL. To drain is to fetch what they have caught and emit it, which means to
 * pass it to the sink. A capture emits members or their hashes, never bits, so it serves any
 * format.
 *
 * A rebuild calls open, begin, prepare_scan, attach, drain, catch_up, fence and settle, in that
 * order. */
#ifndef BS_CAPTURE_CAPTURE_H
#define BS_CAPTURE_CAPTURE_H

#include "capture/kind.h"
#include "source/reread.h"
#include "store/state.h"

/* Receives what a capture emits. A member may come more than once, unless it is from a change
 * stream, and within one drain the members come in no order. These callbacks must not call
 * bs_wait_tick, since they can run while a fence holds the application's writers. */
typedef struct {
    bool (*add)(void *owner, const bs_bytes *members, size_t count, bs_error *err);
    /* Takes at most BS_HASH_BATCH. */
    bool (*add_hashes)(void *owner, const bs_hash *hashes, size_t count, bs_error *err);
    bool (*remove)(void *owner, const bs_bytes *members, size_t count, bs_error *err);
    /* Called just before a fence goes up. From `ms` later on, Redis must refuse the swap or the
     * clear that the fence was raised for. */
    bool (*set_deadline)(void *owner, int64_t ms, bs_error *err);
    void *owner;
} bs_capture_sink;

/* The capture's user may set `overflow`, `while_waiting`, `waiting_owner` and `shadow`. Only
 * worker/capture writes the other fields. */
struct bs_capture {
    const bs_capture_spec *spec;
    bs_source *source;
    bs_waiter *waiter;
    bs_capture_sink sink; /* empty until bs_capture_attach */
    /* Set only during a scan. If the capture cannot hold any more adds until the scan ends, it
     * passes them to this sink. */
    bs_capture_sink overflow;
    /* If set, this is called often while the capture waits before the swap. It may use the
     * source. */
    bs_meanwhile *while_waiting;
    void *waiting_owner;
    bs_shadow *shadow;    /* NULL until the first try at the swap */
    int64_t scan_from_ms; /* a scan that starts sooner may miss rows; 0 if none can */
    void *adds, *rows;    /* each side's private state; its `end` is called unless this is NULL */
    bs_pg *pg;            /* the connection to the primary of the source's first table */
    bs_lease *lease;      /* NULL until bs_capture_begin */
    /* While this is set, a drain goes on past a gap in the capture, to put back the members that it
     * can; the last drain then fails. */
    bool settling;
    bool streaming;         /* each change is emitted exactly once */
    int64_t fenced_ms;      /* when a fence last went up */
    double pause_ms;        /* the longest that a fence has held writers */
    double monitor_ms;      /* how long the monitor was open, in all */
    uint64_t monitor_tries; /* tries at the swap while the monitor was open */
    char blocker[320];      /* why the last try at a fence came to nothing */

    /* The source's marks (source/reread.h) from when the capture began, and from before the last
     * reread. */
    bs_buffer began, read;
};

/* Checks that the capture can work, and changes nothing. Borrows its arguments. `source` may be
 * NULL for a kind that sees no rows, as long as bs_capture_prepare_scan is not called. */
bs_capture *bs_capture_open(const bs_capture_spec *spec, bs_source *source, bs_waiter *waiter,
                            bs_error *err);
/* Ends the capture. Accepts NULL. */
void bs_capture_close(bs_capture *capture);

/* Starts to catch members. With `overwrite`, it may replace a live key that holds something other
 * than a filter. */
bool bs_capture_begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err);

/* Waits until it is safe to scan. After that, every member is either seen by the scan or
 * captured. */
bool bs_capture_prepare_scan(bs_capture *capture, bs_error *err);

/* Sets the sink, after the scan. If `snapshot` is NULL, everything that was captured is emitted,
 * even if the scan saw it too. A follower must count each member once, so it passes the scan's
 * snapshot, and gets only the changes that the scan did not see. That needs a change stream. */
void bs_capture_attach(bs_capture *capture, bs_capture_sink sink, const char *snapshot);

/* Emits what was captured since the last drain, until little is left. */
bool bs_capture_drain(bs_capture *capture, bs_error *err);

/* Waits for the open transactions that may have added a member, and drains. Call it before the
 * swap. If the live filter is `lost`, waiting would only leave members absent for longer, so it
 * just drains. */
bool bs_capture_catch_up(bs_capture *capture, bool lost, bs_error *err);

/* Work that must follow the last drain with no member in between: a swap, or a follower's clearing
 * of bits. It sets `done`, unless it needs another try. */
typedef bool bs_fenced_work(void *owner, bool *done, bs_error *err);
/* Makes one try: raises the capture's fence if it has one, drains, and runs the work. If writers
 * leave no moment for that, it succeeds and leaves `done` false. */
bool bs_capture_try_fence(bs_capture *capture, bs_fenced_work *work, void *owner, bool *done,
                          bs_error *err);
/* Repeats such tries until the work is done, for at most `max_wait`. If the live filter is `lost`,
 * it raises no fence. */
bool bs_capture_fence(bs_capture *capture, bool lost, bs_fenced_work *work, void *owner,
                      bs_error *err);

/* Finds out why many tries at the fence have come to nothing, and writes that to `blocker`. */
bool bs_capture_diagnose(bs_capture *capture, bs_error *err);

/* Tries once to rename the shadow over the live key. Call it from a bs_fenced_work. */
bool bs_capture_swap(bs_capture *capture, bs_error *err);

/* Whether this capture's swap can miss members, which bs_capture_settle must then put back. */
bool bs_capture_needs_settling(const bs_capture *capture);
/* Call this after the swap. It drains until the row of every member that was added to the old
 * filter must have arrived. It ends with the closing read of the source, for the members that the
 * capture could not see. */
bool bs_capture_settle(bs_capture *capture, bs_error *err);

/* Only the sides of a capture call the rest. */

/* Sleeps for a moment, as one step of a longer wait. Drains first if the sink is attached. */
bool bs_capture_wait(bs_capture *capture, bs_error *err);
/* Waits for the write transactions that are open now. If `lock_key` is not NULL, it waits only for
 * those that hold this advisory lock. Fails after `max_wait`. */
bool bs_capture_await_writers(bs_capture *capture, const char *lock_key, bs_error *err);
/* Notes that the adds made so far may never be emitted. The next scan must then see their rows, so
 * bs_capture_prepare_scan will wait for those. */
void bs_capture_leave_to_scan(bs_capture *capture);
/* For the monitor, which must not be open for long: waits for the rows of all adds made so far, and
 * emits their members. After `grace`, it waits at most 10 s for open transactions, and sets
 * `left_ms` to what is left of those 10 s. If a writer outlasts them, it sets `left_ms` to -1 and
 * does not read the rows. */
bool bs_capture_read_rows_promptly(bs_capture *capture, int64_t *left_ms, bs_error *err);
/* Reads the source again, and emits the members that came since the last such read, or since the
 * capture began. */
bool bs_capture_reread(bs_capture *capture, bs_error *err);
/* Sets `blocker`. */
void bs_capture_set_blocker(bs_capture *capture, const char *format, ...) BS_PRINTF(2, 3);

#endif
