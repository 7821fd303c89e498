/* The libpq side of bs_pg. Private to worker/postgres. */
#ifndef BS_POSTGRES_PG_INTERNAL_H
#define BS_POSTGRES_PG_INTERNAL_H

#include <libpq-fe.h>

#include "base/bytes.h"
#include "runtime/wait.h"

struct bs_pg {
    PGconn *connection;
    const char *dsn;
    bs_buffer search_path; /* empty unless the dsn has one */
    bs_waiter *waiter;
    int64_t timeout_ms; /* for a quick statement */
    PGresult *rows;
    char sqlstate[6];
    int64_t idle_since_ms; /* 0 while a statement runs */
    int64_t opened_ms;
    bool reads_rows; /* the running statement reads the user's rows, so an error may quote one */
    bool idled_out;  /* the server has ended the session, for idle_session_timeout */
    /* These are used while the connection waits to be taken over (handover.h). `dsn` and `waiter`
     * may point to freed memory then. */
    uint64_t dsn_digest;
    struct bs_pg *next_left;
};

/* Describes a failed result, or the connection's failure if `result` is NULL. Returns false. */
bool bs_pg_fail(struct bs_pg *pg, const PGresult *result, bs_error *err);
/* Sets `idled_out` if that is what the error says. */
void bs_pg_note_idle_timeout(struct bs_pg *pg, const PGresult *error);

#endif
