/* The table of the ways to capture members, and the interface that each implements. A capture can
 * have two sides: one sees the application's adds in Redis, and one sees rows in PostgreSQL. A kind
 * has either side, both or neither. Each side is a file, and each kind is a row in kind.c. */
#ifndef BS_CAPTURE_KIND_H
#define BS_CAPTURE_KIND_H

#include "store/lease.h"

typedef struct bs_capture bs_capture;

/* Emits one round of captured members, and sets `behind` if another round should follow at once. On
 * entry, `behind` has the last round's value, or false. */
typedef bool bs_drain_fn(bs_capture *capture, bool *behind, bs_error *err);

/* A fence makes sure that no member arrives unseen between the last drain and the swap. The
 * trigger's fence holds the application's writers back for an instant. The monitor's fence holds
 * nobody, and watches their adds instead. */
typedef struct {
    /* Puts the fence up, and sets `up`. Leaves that false if now is a bad moment. */
    bool (*raise)(bs_capture *capture, bool *up, bs_error *err);
    /* Emits the last changes. Sets `in_time` if enough time is left for the work behind the
     * fence. */
    bool (*read)(bs_capture *capture, bool *in_time, bs_error *err);
    /* Called after every `raise`, even one that failed. `ok` says whether all has gone well since,
     * and if it is false, this returns false too. */
    bool (*lower)(bs_capture *capture, bool ok, bs_error *err);
    /* Called once many tries have come to nothing. Writes the reason to the capture's `blocker`, or
     * fails with it. */
    bool (*diagnose)(bs_capture *capture, bs_error *err);
} bs_fence;

/* The side that sees the application's adds. It belongs to the Redis key, and makes the swap
 * itself, in one step with the last adds. */
typedef struct {
    const char *storage; /* the only storage whose adds it can see; NULL for any */
    /* With `overwrite`, this may replace a live key that holds something other than a filter. */
    bool (*begin)(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err);
    bs_drain_fn *drain;    /* or NULL */
    const bs_fence *fence; /* or NULL */
    bool (*swap)(bs_capture *capture, bs_error *err);
    void (*end)(bs_capture *capture);
} bs_add_capture;

/* What a follower needs of the side that sees rows. Such a side emits each insert and delete
 * exactly once, and can run for any length of time. */
typedef struct {
    /* Leaves out the changes that this snapshot sees. */
    void (*start_after)(bs_capture *capture, const char *snapshot);
    /* Discards the record of what has been drained. */
    bool (*prune)(bs_capture *capture, bs_error *err);
    /* Extends the capture's time, which would otherwise end with the longest possible rebuild. Call
     * it often, between drains. */
    bool (*renew)(bs_capture *capture, bs_error *err);
} bs_change_stream;

/* The side that sees rows. It belongs to the source. A row can come after its add, so a swap can
 * miss members, which only settling puts back. */
typedef struct {
    bool needs_column;  /* the settings must name a column that grows */
    bool needs_install; /* `bloomswap install` must have been run on the table */
    /* It sees every write, and so misses only a row that becomes a member without one, as through a
     * view or the clock. */
    bool sees_writes;
    /* Checks that this side can work, and changes nothing in the database. */
    bool (*check)(bs_capture *capture, bs_error *err);
    bool (*begin)(bs_capture *capture, bs_error *err); /* or NULL */
    bs_drain_fn *drain;
    /* Emits all that it can see of what was committed before this call. Fails if it may have missed
     * a change. */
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
    bool monitor;         /* use the monitor as the side that sees adds */
    const char *column;   /* a time or an id that grows */
    int64_t overlap_ms;   /* how far back to read in a time column */
    int64_t overlap_ids;  /* the same for an id column; at most one of the two is set */
    int64_t grace_ms;     /* the longest from an application's add to its INSERT */
    int64_t max_pause_ms; /* the longest that writers are held; 0: no fence */
    int64_t max_wait_ms;  /* the longest wait for open transactions to end */

    /* These follow from the filter's other settings. */
    const char *filter; /* the filter's name */
    bool removals;      /* deleted members are captured too, for a follower */
    int64_t stall_ms;   /* how long a frozen worker's capture lasts */
    int64_t longest_ms; /* how long a whole rebuild can last */
} bs_capture_spec;

enum { BS_USUAL_PAUSE_MS = 40 };

/* Returns the side that sees adds, or NULL if there is none. */
const bs_add_capture *bs_capture_spec_adds(const bs_capture_spec *spec);
bool bs_capture_spec_needs_install(const bs_capture_spec *spec);
/* The fence that holds writers. NULL if the kind has none, or the settings want no pause. */
const bs_fence *bs_capture_spec_fence(const bs_capture_spec *spec);

#endif
