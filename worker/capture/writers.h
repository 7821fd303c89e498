/* Waits for the PostgreSQL transactions that are open at one moment, and that have written or may
 * yet write. Private to worker/capture. */
#ifndef BS_CAPTURE_WRITERS_H
#define BS_CAPTURE_WRITERS_H

#include "source/source.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    bs_pg *pg;
    const bs_source *source; /* if set, all of its databases are asked in place of `pg` */
    const char *lock_key;    /* wait only for the holders of this advisory lock; NULL: for all */
    int64_t timeout_ms;      /* 0: ask once, and do not wait */
    bs_meanwhile *meanwhile; /* runs between two polls, and may use `pg`; NULL: sleep */
    void *owner;

    /* These are the results. */
    int64_t count;  /* how many were open at the start */
    char open[256]; /* describes one that outlasted the timeout; empty if none did */
    bool is_worker; /* that transaction belongs to another bloomswap worker */
} bs_writers;

/* Waits for the transactions that have written, prepared ones included. A timeout is no failure: it
 * leaves `open` set. */
bool bs_writers_await(bs_writers *writers, bs_waiter *waiter, bs_error *err);

/* Waits for the transactions that have not written, until each writes or ends. A request to stop
 * ends this wait early. `idle` lists the transactions that outlasted an earlier wait, which are not
 * waited for again, and this call brings that list up to date. */
bool bs_readers_await(bs_writers *readers, bs_buffer *idle, bs_waiter *waiter, bs_error *err);

/* Fills `err` for a transaction that outlasted `max_wait`, and returns false. */
bool bs_writers_blame(const char *open, int64_t max_wait_ms, bs_error *err);

#endif
