/* Waiting for the transactions that are open at one moment, and that write or may yet. Private to
 * worker/capture. */
#ifndef BS_CAPTURE_WRITERS_H
#define BS_CAPTURE_WRITERS_H

#include "source/source.h"

typedef struct {
    bs_pg *pg;
    const bs_source *source; /* optional: all of its databases at once, in place of `pg` */
    const char *lock_key;    /* only the holders of this advisory lock; NULL: all in the database */
    int64_t timeout_ms;      /* 0: look once */
    bs_meanwhile *meanwhile; /* which may use pg; NULL: sleep */
    void *owner;

    /* Out. */
    int64_t count;  /* at the first look */
    char open[256]; /* names one that outlasted the timeout, or is empty */
    bool is_worker; /* that one is another worker's */
} bs_writers;

/* Prepared transactions count too. */
bool bs_writers_await(bs_writers *writers, bs_waiter *waiter, bs_error *err);

/* The same for the transactions that have not written, until each writes or ends. A request to stop
 * ends this wait early. `idle` lists those that outlasted an earlier one, and are not waited for
 * again; it is brought up to date. */
bool bs_readers_await(bs_writers *readers, bs_buffer *idle, bs_waiter *waiter, bs_error *err);

/* The error for a transaction that outlasted `max_wait`. Returns false. */
bool bs_writers_blame(const char *open, int64_t max_wait_ms, bs_error *err);

#endif
