/* Catches the members that arrive while a filter is being built, which a scan and a RENAME alone
 * would lose. Every method emits members or their hashes, never bits, so it serves any format. */
#ifndef BS_CAPTURE_CAPTURE_H
#define BS_CAPTURE_CAPTURE_H

#include "capture/spec.h"
#include "source/source.h"
#include "store/journal.h"

typedef struct bs_capture bs_capture;

/* All borrowed. */
typedef struct {
    const char *name; /* the filter's */
    const bs_capture_spec *spec;
    bool removals; /* the trigger notes the members that leave, too */
    bs_source *source;
    bs_waiter *waiter;
    int64_t stall_ms; /* how long a frozen worker's capture lasts */
    bs_lease *lease;  /* needed only to begin */
    bool overwrite;   /* the journal may replace a foreign value with its placeholder */
} bs_capture_setup;

/* A member may come more than once. Only a trigger with `removals`, after a scan that had a
 * snapshot, gives each change exactly once; within one drain they come in no order. */
typedef struct {
    bool (*members)(void *context, const bs_bytes *members, size_t count, bs_error *err);
    /* May be NULL. */
    bool (*removed)(void *context, const bs_bytes *members, size_t count, bs_error *err);
    bool (*hashes)(void *context, const bs_hash *hashes, size_t count, bs_error *err);
    void *context;
} bs_capture_sink;

/* What is done behind the fence. */
typedef struct {
    /* Called before the fence goes up, if it will hold only for `ms`. */
    bool (*limit)(void *context, int64_t ms, bs_error *err);
    /* Sets `done`, unless it needs another try. */
    bool (*run)(void *context, bool *done, bs_error *err);
    void *context;
} bs_fenced_work;

/* How the source must be opened for this capture. */
bs_source_options bs_capture_source_options(const bs_capture_spec *spec);

bs_capture *bs_capture_new(const bs_capture_setup *setup, bs_error *err);
/* Ends the capture. Accepts NULL. */
void bs_capture_free(bs_capture *capture);

/* Tries what the capture will need, and changes nothing. Call it before bs_capture_begin. */
bool bs_capture_check(bs_capture *capture, bs_error *err);

/* Once this returns, every member is either in a scan that starts later, or captured. */
bool bs_capture_begin(bs_capture *capture, bs_error *err);

/* Emits what was captured since the last drain, until little is left. */
bool bs_capture_drain(bs_capture *capture, const bs_capture_sink *sink, bs_error *err);

/* Drains, then runs the work with as little in between as the method allows. It may find no moment
 * for that, and leave `done` false. */
bool bs_capture_try_fence(bs_capture *capture, const bs_capture_sink *sink,
                          const bs_fenced_work *work, bool *done, bs_error *err);
/* Tries until the work is done, for at most `max_wait`. */
bool bs_capture_fence(bs_capture *capture, const bs_capture_sink *sink, const bs_fenced_work *work,
                      bs_error *err);
/* The longest that a fence has held writers. */
double bs_capture_pause_ms(const bs_capture *capture);

/* Whether a swap can miss members, which only settling puts back. */
bool bs_capture_needs_settling(const bs_capture *capture);
/* After the swap: drains until no member that was added to the old filter can still arrive. */
bool bs_capture_settle(bs_capture *capture, const bs_capture_sink *sink, bs_error *err);
/* For a capture that needs settling: emits all that was committed before this call, and fails if
 * the capture may have had a gap. */
bool bs_capture_sweep(bs_capture *capture, const bs_capture_sink *sink, bs_error *err);

/* Discards the record of what has been drained. For a capture that stays open for long. */
bool bs_capture_tidy(bs_capture *capture, bs_error *err);

/* Keeps such a capture from holding up other sessions for good. Call it often, between drains. */
bool bs_capture_renew(bs_capture *capture, bs_error *err);

/* For the swap, which applies a journal's last entries itself. NULL for other methods. */
bs_journal *bs_capture_journal(const bs_capture *capture);

#endif
