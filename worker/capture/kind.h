/* The ways to catch the members that arrive while a filter is being built. A capture has two sides,
 * and a kind has either, both or neither. Each side is a file, and each kind a row in kind.c. */
#ifndef BS_CAPTURE_KIND_H
#define BS_CAPTURE_KIND_H

#include "store/lease.h"

typedef struct bs_capture bs_capture;

/* One round. Sets `behind`, false before the first, if another should follow at once. */
typedef bool bs_drain_fn(bs_capture *capture, bool *behind, bs_error *err);

/* Sees to it that no member comes unseen between the last read and the work in Redis. The trigger's
 * holds the writers back for an instant, and the monitor's watches their adds. */
typedef struct {
    /* Leaves `up` false if it finds no moment. */
    bool (*raise)(bs_capture *capture, bool *up, bs_error *err);
    /* Emits the last changes. Sets `in_time` if the work can still be done. */
    bool (*read)(bs_capture *capture, bool *in_time, bs_error *err);
    /* Follows every raise. `ok` is how the steps since went, and is returned if false. */
    bool (*lower)(bs_capture *capture, bool ok, bs_error *err);
    /* Once many tries have come to nothing: says why in the capture's blocker, or fails with it. */
    bool (*diagnose)(bs_capture *capture, bs_error *err);
} bs_fence;

/* The side that sees the application's adds. It belongs to the Redis key, and makes the swap
 * itself, in one step with the last adds. */
typedef struct {
    const char *storage; /* the only one whose adds it can see, or NULL */
    /* With `overwrite`, it may replace a foreign value at the live key. */
    bool (*begin)(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err);
    bs_drain_fn *drain;    /* or NULL */
    const bs_fence *fence; /* or NULL */
    bool (*swap)(bs_capture *capture, bs_error *err);
    void (*end)(bs_capture *capture);
} bs_add_capture;

/* For a side that gives each change exactly once, deletes too, and can stay open for good. */
typedef struct {
    /* Leaves out the changes that this snapshot sees. */
    void (*start_after)(bs_capture *capture, const char *snapshot);
    /* Discards the record of what has been drained. */
    bool (*prune)(bs_capture *capture, bs_error *err);
    /* Keeps the capture open for longer than a rebuild could last. Call it often, between drains.
     */
    bool (*renew)(bs_capture *capture, bs_error *err);
} bs_change_stream;

/* The side that sees rows. It belongs to the source. A row can come after its add, so a swap can
 * miss members, which only settling puts back. */
typedef struct {
    bool needs_column;
    bool needs_install; /* on a table */
    bool sees_writes;   /* every one, so that only a member that came without one can escape it */
    /* Tries what it will need, and changes nothing. */
    bool (*check)(bs_capture *capture, bs_error *err);
    bool (*begin)(bs_capture *capture, bs_error *err); /* or NULL */
    bs_drain_fn *drain;
    /* Emits all that it can see of what was committed before this call, and fails if there may have
     * been a gap. */
    bool (*drain_to_now)(bs_capture *capture, bs_error *err);
    const bs_fence *fence;          /* or NULL */
    const bs_change_stream *stream; /* or NULL */
    void (*end)(bs_capture *capture);
} bs_row_capture;

typedef struct {
    const char *name;
    const bs_add_capture *adds; /* or NULL */
    const bs_row_capture *rows; /* or NULL */
} bs_capture_kind;

/* Ends with an empty row. */
extern const bs_capture_kind bs_capture_kinds[];
/* NULL for an unknown name. */
const bs_capture_kind *bs_capture_kind_find(const char *name);

typedef struct {
    const bs_capture_kind *kind;
    bool monitor;         /* it is the side that sees adds, beside a kind that sees rows */
    const char *column;   /* a time or an id that grows */
    int64_t overlap_ms;   /* how far to look back in a time column, */
    int64_t overlap_ids;  /* or in an id column: at most one of the two is set */
    int64_t grace_ms;     /* the longest from an application's add to its INSERT */
    int64_t max_pause_ms; /* the longest that writers are held; 0: no fence */
    int64_t max_wait_ms;  /* the longest wait for open transactions to end */

    /* From the filter's other settings. */
    const char *filter; /* its name */
    bool removals;      /* the members that leave are noted, too */
    int64_t stall_ms;   /* how long a frozen worker's capture lasts */
    int64_t longest_ms; /* how long a whole rebuild can last */
} bs_capture_spec;

enum { BS_USUAL_PAUSE_MS = 40 };

/* NULL if there is none. */
const bs_add_capture *bs_capture_spec_adds(const bs_capture_spec *spec);
bool bs_capture_spec_needs_install(const bs_capture_spec *spec);
/* The fence that holds writers. NULL if the kind has none, or the settings want no pause. */
const bs_fence *bs_capture_spec_fence(const bs_capture_spec *spec);

#endif
