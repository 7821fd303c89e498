/* The libpq side of bs_pg, for the scans that drive it themselves. Private to worker/source. */
#ifndef BS_POSTGRES_WIRE_H
#define BS_POSTGRES_WIRE_H

#include <libpq-fe.h>

#include "postgres/pg.h"

enum { BS_MAX_JOBS = 16 };

struct bs_pg {
    PGconn *connection;
    const char *dsn;
    bs_waiter *waiter;
    int64_t timeout_ms; /* for a quick statement */
    PGresult *rows;
    char sqlstate[6];
    int64_t idle_since_ms; /* 0 while a statement runs */
};

/* Starts a single statement whose rows come in binary: one with each bs_pg_finish, then none. */
bool bs_pg_stream(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Ticks the first one's waiter, then waits at most `ms` for input on any, and reads it. */
bool bs_pg_poll(bs_pg *const *pgs, size_t count, int ms, bs_error *err);

/* Describes a failed result, or the connection's failure if `result` is NULL. Returns false. */
bool bs_pg_fail(bs_pg *pg, const PGresult *result, bs_error *err);

#endif
