#include "capture/log.h"

#include "embedded/sql.h"

/* A fetch must fit the socket's buffers: a server that is blocked in sending heeds no timeout, and
 * would keep a frozen worker's fence up. */
enum { FETCH_BYTES = 48 << 10, ROW_OVERHEAD = 16, LEAST_MEMBER = 32, LEAST_ROWS = 4 };

static size_t rows_per_fetch(const bs_log_reader *log)
{
    const size_t member = log->longest > LEAST_MEMBER ? log->longest : LEAST_MEMBER;

    return LEAST_ROWS + FETCH_BYTES / (ROW_OVERHEAD + member);
}

static bool take_row(bs_log_reader *log, char kind, bs_bytes value, bs_error *err)
{
    if (kind == 's') {
        bs_buffer_append(&log->next_snapshot, value.data, value.size);
        return bs_buffer_ok(&log->next_snapshot, err);
    }
    if (kind == 'i')
        return value.size == 0 || bs_bytes_equal(value, bs_buffer_bytes(&log->identity))
               || bs_fail(err, BS_ERR_FAILED, "run again when that change is done",
                          "the table or its trigger was altered, truncated or replaced, so the "
                          "trigger may have missed members");
    if (kind != '+' && kind != '-') {
        bs_error_set(err, BS_ERR_FAILED, "",
                     "the trigger could not compute a row's member (SQLSTATE %.*s)",
                     (int)bs_min(value.size, 5), (const char *)value.data);
        bs_error_remedy(err,
                        "mend the row or the config; if the table was altered, run "
                        "`bloomswap install %s`",
                        log->filter);
        return false;
    }
    bs_changes_note(&log->changes, kind == '+', value);
    log->rows++;
    if (value.size > log->longest)
        log->longest = value.size;
    return true;
}

static bool fetch(bs_log_reader *log, const char *template, const char *first, const char *identity,
                  bs_error *err)
{
    const size_t asked = rows_per_fetch(log);

    /* The first fetch after a bulk load walks a large index. */
    if (!bs_pg_run_slow(log->pg, 60000, template,
                        BS_VALUES("fence", first, "identity", identity, "log", log->sql->log.data,
                                  "snapshot", bs_buffer_text(&log->snapshot), "rows",
                                  bs_number((int64_t)asked).text),
                        err))
        return false;
    for (size_t row = 0; row < bs_pg_rows(log->pg); row++)
        if (!take_row(log, bs_pg_text(log->pg, row, 0)[0], bs_pg_bytes(log->pg, row, 1), err))
            return false;
    log->complete = bs_pg_rows(log->pg) < asked;
    return true;
}

bool bs_log_open(bs_log_reader *log, const char *first, bool verify, bs_error *err)
{
    bs_buffer_clear(&log->next_snapshot);
    log->rows = 0;
    log->complete = false;
    return fetch(log, bs_sql_log_read, first, verify ? log->sql->identity.data : "''", err);
}

bool bs_log_fetch(bs_log_reader *log, const char *first, bs_error *err)
{
    return fetch(log, bs_sql_log_fetch, first, "", err);
}

bool bs_log_close(bs_log_reader *log, bs_error *err)
{
    if (log->complete) {
        const bs_buffer old = log->snapshot;
        log->snapshot = log->next_snapshot;
        log->next_snapshot = old;
    } else {
        bs_changes_drop(&log->changes);
    }
    log->complete = false;
    return bs_pg_run(log->pg, "ROLLBACK TO attempt; RELEASE attempt", NULL, err);
}

bool bs_log_prune(const bs_log_reader *log, bs_pg *other, bs_error *err)
{
    bool ok = bs_pg_run_slow(
        other, BS_PG_NO_LIMIT, bs_sql_log_prune,
        BS_VALUES("log", log->sql->log.data, "snapshot", bs_buffer_text(&log->snapshot)), err);

    bs_pg_rollback(other);
    return ok;
}

void bs_log_free(bs_log_reader *log)
{
    if (log->pg)
        bs_pg_rollback(log->pg);
    bs_pg_close(log->pg);
    log->pg = NULL;
    bs_buffer_free(&log->identity);
    bs_buffer_free(&log->snapshot);
    bs_buffer_free(&log->next_snapshot);
    bs_changes_free(&log->changes);
}
