/* Waiting for the write transactions that are open at one moment. Private to worker/capture. */
#ifndef BS_CAPTURE_WRITERS_H
#define BS_CAPTURE_WRITERS_H

#include "source/source.h"

typedef struct {
    bs_pg *pg;
    const char *lock_key;    /* only the holders of this advisory lock; NULL: all in the database */
    int64_t timeout_ms;      /* 0: look once */
    bs_meanwhile *meanwhile; /* which may use pg; NULL: sleep */
    void *owner;
    char open[128]; /* out: names one that outlasted the timeout, or is empty */
} bs_writers;

/* Prepared transactions count too. */
bool bs_writers_await(bs_writers *writers, bs_waiter *waiter, bs_error *err);

/* The error for a transaction that outlasted `max_wait`. Returns false. */
bool bs_writers_blame(const char *open, int64_t max_wait_ms, bs_error *err);

#endif
