/* One PostgreSQL connection. While it waits for the server it calls bs_wait_tick, so a request to
 * stop, the deadline and the keep-alives all still work.
 *
 * Statements are templates. {name} stands for a value as SQL, {'name'} for it as a quoted literal,
 * and {"name"} for it as a quoted identifier. They travel as plain text, because in a long
 * transaction a statement with parameters would hold on to a snapshot, and so hold back vacuum. */
#ifndef BS_POSTGRES_PG_H
#define BS_POSTGRES_PG_H

#include "base/bytes.h"
#include "runtime/wait.h"

typedef struct bs_pg bs_pg;

/* The values for a template: a name, its value, the next name and so on. NULL means none. */
typedef const char *const *bs_values;
#define BS_VALUES(...) ((const char *const[]){__VA_ARGS__, NULL})

/* A number as a value: BS_VALUES("ms", bs_number(250).text). */
typedef struct {
    char text[24];
} bs_number_text;
bs_number_text bs_number(int64_t value);

/* All three ways to connect borrow dsn and waiter. The waiter may be NULL. */
bs_pg *bs_pg_connect(const char *dsn, bs_waiter *waiter, bs_error *err);
/* Skips the standbys among the hosts that dsn names. */
bs_pg *bs_pg_connect_primary(const char *dsn, bs_waiter *waiter, bs_error *err);
/* Connects to the very server that `other` has reached, even if its dsn names several. */
bs_pg *bs_pg_connect_beside(const bs_pg *other, bs_waiter *waiter, bs_error *err);
/* Cancels a statement that is still running. Accepts NULL. */
void bs_pg_close(bs_pg *pg);
/* Replaces its connection, which the server may have ended, with one to the same server. */
bool bs_pg_reconnect(bs_pg *pg, bs_error *err);
/* Returns how many connections to PostgreSQL this process has open. */
uint64_t bs_pg_count_open(void);
/* Replaces its waiter. */
void bs_pg_set_waiter(bs_pg *pg, bs_waiter *waiter);

/* Appends a template, filled in. */
void bs_pg_fill(const bs_pg *pg, const char *template, bs_values values, bs_buffer *out);
/* Appends a user's expression or query, in parentheses. */
void bs_pg_enclose(const char *sql, bs_buffer *out);

/* Runs statements that should be quick. The last result that has rows can then be read with
 * bs_pg_text and its like. If idle_session_timeout has ended the session, it connects again
 * first. */
bool bs_pg_run(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Does the same on the search path that the dsn gives, if any. The path holds only until the
 * transaction ends, since a pooler would carry it over neither from the start-up packet nor from a
 * SET. */
bool bs_pg_run_on_path(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Works as bs_pg_run, for statements that may take `extra_ms` longer. */
bool bs_pg_run_slow(bs_pg *pg, int64_t extra_ms, const char *template, bs_values values,
                    bs_error *err);
/* Pass this as `extra_ms` if only the waiter is to end the wait. */
#define BS_PG_NO_LIMIT (INT64_MAX / 2)
/* Runs a statement that reads the user's rows, for as long as the waiter allows. Its errors, like
 * those of bs_pg_stream, leave out any text that could come from a row. */
bool bs_pg_run_scan(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Runs a quick statement that may first wait for a lock. The waiter counts that wait as idle
 * time. */
bool bs_pg_run_locking(bs_pg *pg, const char *template, bs_values values, bs_error *err);

/* Starts statements, and does not wait for them. */
bool bs_pg_send(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Starts a single statement whose rows come in binary. Each bs_pg_finish then fetches one row, and
 * the last fetches none. */
bool bs_pg_stream(bs_pg *pg, const char *template, bs_values values, bs_error *err);
/* Collects the results of what was sent, until the end, a streamed row or the start of a COPY. */
bool bs_pg_finish(bs_pg *pg, int64_t timeout_ms, bs_error *err);

enum { BS_PG_MAX_POLLED = 16 };
/* Ticks the first connection's waiter, waits at most `ms` for input on any connection, and reads
 * that input. */
bool bs_pg_poll(bs_pg *const *pgs, size_t count, int ms, bs_error *err);
/* Whether bs_pg_finish would have to wait for more input. */
bool bs_pg_is_busy(const bs_pg *pg);

/* Passes on each message of the COPY TO that has started, and collects the statement's result. A
 * message lasts only for the call. */
typedef bool bs_pg_copy_sink(void *context, bs_bytes message, bs_error *err);
bool bs_pg_read_copy(bs_pg *pg, bs_pg_copy_sink *take, void *context, bs_error *err);

/* Asks for the process id of the backend that runs the open transaction. Behind a pooler, the one
 * that libpq knows is made up. */
bool bs_pg_backend_pid(bs_pg *pg, bs_number_text *pid, bs_error *err);

/* Ends the open transaction, if there is one and the connection still works. It ignores the waiter,
 * so it also works after a request to stop. */
void bs_pg_rollback(bs_pg *pg);

/* These read the rows of the last statement. A NULL, or a row past the end, reads as "". */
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
/* Whether the last failure had this SQLSTATE. Pass two characters to match a whole class. */
bool bs_pg_failed_with(const bs_pg *pg, const char *sqlstate);
/* How long ago the last statement ended; 0 while one runs. */
int64_t bs_pg_idle_ms(const bs_pg *pg);
/* The time that a quick statement gets. */
int64_t bs_pg_timeout_ms(const bs_pg *pg);
void bs_pg_set_timeout_ms(bs_pg *pg, int64_t timeout_ms);
/* Returns the server's version, in the form of server_version_num. */
int bs_pg_server_version(const bs_pg *pg);
/* Whether it is connected, with no statement or transaction under way. */
bool bs_pg_is_idle(const bs_pg *pg);

#endif
