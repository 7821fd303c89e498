/* One PostgreSQL connection whose every wait ticks a waiter.
 *
 * Statements are templates. {name} stands for a value as SQL, {'name'} for it as a quoted literal,
 * and {"name"} for it as a quoted identifier. They travel as plain text because a statement with
 * parameters would keep a snapshot, and so hold back vacuum, in a long transaction. */
#ifndef BS_POSTGRES_PG_H
#define BS_POSTGRES_PG_H

#include "base/bytes.h"
#include "runtime/wait.h"

typedef struct bs_pg bs_pg;

/* Names and values in turn, or NULL for none. */
typedef const char *const *bs_values;
#define BS_VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A number as a value: BS_VALUES("ms", bs_number(250).text). */
typedef struct {
    char text[24];
} bs_number_text;
bs_number_text bs_number(int64_t value);

/* Each borrows dsn and waiter. */
bs_pg *bs_pg_connect(const char *dsn, bs_waiter *waiter, bs_error *err);
/* Skips the standbys among the hosts that dsn names. */
bs_pg *bs_pg_connect_primary(const char *dsn, bs_waiter *waiter, bs_error *err);
/* To the very server that `other` reached. */
bs_pg *bs_pg_connect_beside(const bs_pg *other, bs_waiter *waiter, bs_error *err);
/* Cancels a statement that is still running. Accepts NULL. */
void bs_pg_close(bs_pg *pg);
/* Replaces its connection, which the server may have ended, with one to the same server. */
bool bs_pg_reconnect(bs_pg *pg, bs_error *err);
/* The connections that this process has. */
uint64_t bs_pg_count_open(void);
/* Replaces its waiter. */
void bs_pg_set_waiter(bs_pg *pg, bs_waiter *waiter);

/* Appends a template, filled in. */
void bs_pg_fill(const bs_pg *pg, const char *template, bs_values values, bs_buffer *out);
/* Appends a user's expression or query, in parentheses. */
void bs_pg_enclose(const char *sql, bs_buffer *out);

/* Runs statements that should be quick, and keeps the last set of rows that they return. If
 * idle_session_timeout has ended the session, it first opens another. */
bool bs_pg_run(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* The same on the search path that the dsn gives, if any. A pooler would pass that on from neither
 * the start-up packet nor a SET, so it holds only until the transaction ends. */
bool bs_pg_run_on_path(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* As bs_pg_run, for statements that may take `extra_ms` longer. */
bool bs_pg_run_slow(bs_pg *pg, int64_t extra_ms, const char *template, bs_values values,
                    bs_error *err);
/* For `extra_ms`: only the waiter ends the wait. */
#define BS_PG_NO_LIMIT (INT64_MAX / 2)
/* For a statement that reads the user's rows, for as long as the waiter allows. Its errors are told
 * without any text that could come from a row, as are those of bs_pg_stream. */
bool bs_pg_run_scan(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* For a quick statement that may first wait for a lock. The waiter counts that wait as idle. */
bool bs_pg_run_locking(bs_pg *pg, const char *template, bs_values values, bs_error *err);

/* Starts statements, and does not wait for them. */
bool bs_pg_send(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Starts a single statement whose rows come in binary: one with each bs_pg_finish, then none. */
bool bs_pg_stream(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Collects the results of what was sent, until the end, a streamed row or the start of a COPY. */
bool bs_pg_finish(bs_pg *pg, int64_t timeout_ms, bs_error *err);

enum { BS_PG_MAX_POLLED = 16 };
/* Ticks the first one's waiter, then waits at most `ms` for input on any, and reads it. */
bool bs_pg_poll(bs_pg *const *pgs, size_t count, int ms, bs_error *err);
/* Whether bs_pg_finish would have to wait for more input. */
bool bs_pg_is_busy(const bs_pg *pg);

/* Passes on each message of the COPY TO that has started, and collects the statement's result. A
 * message lasts only for the call. */
typedef bool bs_pg_copy_sink(void *context, bs_bytes message, bs_error *err);
bool bs_pg_read_copy(bs_pg *pg, bs_pg_copy_sink *take, void *context, bs_error *err);

/* Asks for the process that runs the open transaction. Behind a pooler, libpq's own idea of it is
 * made up. */
bool bs_pg_backend_pid(bs_pg *pg, bs_number_text *pid, bs_error *err);

/* Ends the open transaction, if there is one and the connection still works. Does not tick. */
void bs_pg_rollback(bs_pg *pg);

/* The last rows. NULL reads as "". */
size_t bs_pg_rows(const bs_pg *pg);
const char *bs_pg_text(const bs_pg *pg, size_t row, int column);
bs_bytes bs_pg_bytes(const bs_pg *pg, size_t row, int column);
int64_t bs_pg_int(const bs_pg *pg, size_t row, int column);
bool bs_pg_bool(const bs_pg *pg, size_t row, int column);
/* The OID of a column's type, or 0 if there is no such column. */
unsigned bs_pg_column_type(const bs_pg *pg, int column);
const char *bs_pg_column_name(const bs_pg *pg, int column);

/* Whether the last failure was a lock that was not granted in time. */
bool bs_pg_lock_was_denied(const bs_pg *pg);
/* Whether it had this SQLSTATE, or one of this class. */
bool bs_pg_failed_with(const bs_pg *pg, const char *sqlstate);
/* How long ago the last statement ended; 0 while one runs. */
int64_t bs_pg_idle_ms(const bs_pg *pg);
/* The time that a quick statement gets. */
int64_t bs_pg_timeout_ms(const bs_pg *pg);
void bs_pg_set_timeout_ms(bs_pg *pg, int64_t timeout_ms);
/* As in server_version_num. */
int bs_pg_server_version(const bs_pg *pg);
/* Whether it is connected, with no statement or transaction under way. */
bool bs_pg_is_idle(const bs_pg *pg);

#endif
