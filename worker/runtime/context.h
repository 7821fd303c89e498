/* What long work needs from whoever started it: a way to be told to stop, a deadline, and a place
 * to send its logs and progress. A context talks to no server, so it can be checked within any
 * wait. */
#ifndef BS_RUNTIME_CONTEXT_H
#define BS_RUNTIME_CONTEXT_H

#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

typedef enum { BS_DEBUG, BS_INFO, BS_WARNING, BS_ERROR } bs_level;

typedef struct {
    const char *name;     /* static text */
    uint64_t done, total; /* `total` is an estimate, or 0 */
    const char *unit;     /* what they count, as static text; NULL for bytes */
} bs_phase;

/* Called on the working thread. Either function may be NULL. */
typedef struct {
    void (*log)(void *owner, bs_level level, const char *message);
    /* At the start of each phase, and then as work is done. */
    void (*progress)(void *owner, const bs_phase *phase);
    void *owner;
} bs_observer;

/* A context that is {0} never stops the work, and logs nothing. */
typedef struct {
    bs_observer observer;
    const atomic_bool *stop; /* the work is to end once this is true; may be NULL */
    int64_t timeout_ms;      /* counted from started_ms; 0 for no timeout */
    int64_t started_ms;
    /* Work that must not be left half done sets these, to go on for this long after a request to
     * stop, and for this long past the timeout. */
    int64_t stop_delay_ms, overtime_ms;
    bs_phase phase; /* the work adds to phase.done */
    /* When the request to stop was first seen, and when progress was last shown. */
    int64_t stopped_ms, shown_ms;
} bs_context;

/* Fails if the work was told to stop or has timed out. It also shows progress when that is due. */
bool bs_context_check(bs_context *context, bs_error *err);
/* Ignores the timeout, and fails for a request to stop only `extra_ms` later than bs_context_check
 * does. */
bool bs_context_check_stop(bs_context *context, int64_t extra_ms, bs_error *err);
bool bs_context_is_stopping(const bs_context *context);

/* Returns a copy for cleaning up, which allows at least `ms` more even if the original has been
 * stopped or has timed out. */
bs_context bs_context_for_cleanup(const bs_context *context, int64_t ms);

/* Starts a phase, whose name is static text. */
void bs_context_enter(bs_context *context, const char *phase);
/* Starts to count the phase's work from 0. `total` and `unit` are as in bs_phase. */
void bs_context_expect(bs_context *context, uint64_t total, const char *unit);
void bs_context_log(const bs_context *context, bs_level level, const char *format, ...)
    BS_PRINTF(3, 4);

#endif
