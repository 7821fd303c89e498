/* Catches the members that arrive while a filter is being built, which a scan and a RENAME alone
 * would lose. It emits members or their hashes, never bits, so it serves any format. */
#ifndef BS_CAPTURE_CAPTURE_H
#define BS_CAPTURE_CAPTURE_H

#include "capture/kind.h"
#include "source/reread.h"
#include "store/state.h"

/* A member may come more than once, unless it is from a change stream. Within one drain they come
 * in no order. None of these may tick the waiter, since they can run behind a fence. */
typedef struct {
    bool (*add)(void *owner, const bs_bytes *members, size_t count, bs_error *err);
    /* Takes at most BS_HASH_BATCH. */
    bool (*add_hashes)(void *owner, const bs_hash *hashes, size_t count, bs_error *err);
    bool (*remove)(void *owner, const bs_bytes *members, size_t count, bs_error *err);
    /* Before a fence goes up: Redis must refuse what is done behind it after `ms`. */
    bool (*set_deadline)(void *owner, int64_t ms, bs_error *err);
    void *owner;
} bs_capture_sink;

/* Only the sides write to it, but for `overflow`, `shadow` and `while_waiting`. */
struct bs_capture {
    const bs_capture_spec *spec;
    bs_source *source;
    bs_waiter *waiter;
    bs_capture_sink sink; /* empty until it is attached */
    /* Only during a scan: its filter, for the adds that are too many to hold until then. */
    bs_capture_sink overflow;
    /* Optional: called often while it waits before the swap. It may use the source. */
    bs_meanwhile *while_waiting;
    void *waiting_owner;
    bs_shadow *shadow;    /* from the first try at the swap on */
    int64_t scan_from_ms; /* a scan that starts sooner may miss rows; 0 if none can */
    void *adds, *rows;    /* each side's own state; its `end` is called if there is one */
    bs_pg *pg;            /* to the primary of the source's first table */
    bs_lease *lease;      /* once it has begun */
    bool settling;        /* only the last drain may give up on the members that can still be had */
    bool streaming;       /* each change is emitted exactly once */
    int64_t fenced_ms;    /* when a fence last went up */
    double pause_ms;      /* the longest that a fence has held writers */
    double monitor_ms;    /* how long the monitor was open, in all */
    uint64_t monitor_tries; /* at the swap */
    char blocker[320];      /* why the last try at a fence came to nothing */

    bs_buffer began, read; /* the source's marks from before the scan, and before the last reread */
};

/* Tries what the capture will need, and changes nothing. Borrows its arguments. A kind that
 * sees no rows can do without a source, up to its swap. */
bs_capture *bs_capture_open(const bs_capture_spec *spec, bs_source *source, bs_waiter *waiter,
                            bs_error *err);
/* Ends the capture. Accepts NULL. */
void bs_capture_close(bs_capture *capture);

/* With `overwrite`, it may replace a foreign value at the live key. */
bool bs_capture_begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err);

/* Once this returns, every member is either in a scan that starts later, or captured. */
bool bs_capture_prepare_scan(bs_capture *capture, bs_error *err);

/* After that scan: says where the members go. With the scan's snapshot, the capture must have a
 * change stream, and no change is then both scanned and emitted. With NULL, all are emitted. */
void bs_capture_attach(bs_capture *capture, bs_capture_sink sink, const char *snapshot);

/* Emits what was captured since the last drain, until little is left. */
bool bs_capture_drain(bs_capture *capture, bs_error *err);

/* Drains before the swap, and waits for the open transactions that may have added a member. If
 * the live filter is `lost`, any wait would only keep members absent, so there is none. */
bool bs_capture_catch_up(bs_capture *capture, bool lost, bs_error *err);

/* Sets `done`, unless it needs another try. */
typedef bool bs_fenced_work(void *owner, bool *done, bs_error *err);
/* Drains, then runs the work with as little in between as the capture allows. It may find no moment
 * for that, and leave `done` false. */
bool bs_capture_try_fence(bs_capture *capture, bs_fenced_work *work, void *owner, bool *done,
                          bs_error *err);
/* Tries until the work is done, for at most `max_wait`. A filter that is `lost` gets no fence. */
bool bs_capture_fence(bs_capture *capture, bool lost, bs_fenced_work *work, void *owner,
                      bs_error *err);

/* After many tries that came to nothing: makes `blocker` say why. */
bool bs_capture_diagnose(bs_capture *capture, bs_error *err);

/* One try at the swap, as such work. */
bool bs_capture_swap(bs_capture *capture, bs_error *err);

/* Whether a swap can miss members. */
bool bs_capture_needs_settling(const bs_capture *capture);
/* After the swap: drains until no member that was added to the old filter can still arrive, and
 * ends with the closing read, for the members that the capture could not see. */
bool bs_capture_settle(bs_capture *capture, bs_error *err);

/* For the sides. */

/* One short step of a wait. */
bool bs_capture_wait(bs_capture *capture, bs_error *err);
/* Waits for the write transactions that are open now, or those of them that hold the advisory lock
 * `lock_key` unless that is NULL. Drains meanwhile, once it is attached. */
bool bs_capture_await_writers(bs_capture *capture, const char *lock_key, bs_error *err);
/* Says that the adds so far may never be emitted, so that the next scan must have their rows. */
void bs_capture_leave_to_scan(bs_capture *capture);
/* Waits for the rows of all adds so far, and emits their members. After `grace` it waits for 10 s
 * at most, and sets `left_ms` to what is left of those. If a writer outlasts them, it sets that to
 * -1 and emits nothing. */
bool bs_capture_read_rows_promptly(bs_capture *capture, int64_t *left_ms, bs_error *err);
/* Emits the members that came since the last such read, or since the scan. */
bool bs_capture_reread(bs_capture *capture, bs_error *err);
void bs_capture_set_blocker(bs_capture *capture, const char *format, ...) BS_PRINTF(2, 3);

#endif
