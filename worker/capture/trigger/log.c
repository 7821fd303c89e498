#include "capture/trigger/log.h"

#include "embedded/sql.h"

/* A fetch behind the fence must fit the socket's buffers: a server that is blocked in sending heeds
 * no timeout of its own, and would keep a frozen worker's fence up. */
enum { FETCH_BYTES = 64 << 10, ROW_OVERHEAD = 16, LEAST_WIDTH = 64, MOST_WIDTH = FETCH_BYTES / 2 };

/* A size that few of the coming members will exceed, to judge by those so far. */
static size_t likely_width(const bs_log_reader *log)
{
    return bs_min(LEAST_WIDTH + log->longest + log->longest / 2, MOST_WIDTH);
}

/* Returns where to describe a reason to doubt the log. Only the first reason is reported, so any
 * later one goes to `spare`. */
static bs_error *new_doubt(bs_log_reader *log, bs_error *spare)
{
    return log->doubt.kind == BS_ERR_NONE ? &log->doubt : spare;
}

static void take_row(bs_log_reader *log, char kind, bs_bytes value)
{
    bs_error spare;

    switch (kind) {
    case 's':
        bs_buffer_append(&log->next_snapshot, value.data, value.size);
        break;
    case 'i':
        if (value.size > 0 && !bs_bytes_equal(value, bs_buffer_bytes(&log->identity)))
            bs_error_set(
                new_doubt(log, &spare), BS_ERR_FAILED, "run again when that change is done",
                "the table or its trigger was altered, truncated or replaced, so the trigger "
                "may have missed members");
        break;
    case 'g':
        if (value.size != 8 || bs_load_be(value.data, 8) != (uint64_t)log->gaps)
            bs_error_set(
                new_doubt(log, &spare), BS_ERR_FAILED,
                "run again; if the log was altered, `bloomswap install` mends it",
                "the trigger could not write to its log, or gave up waiting for the fence, "
                "so it may have missed members");
        break;
    case '+':
    case '-':
        if (log->sql->selection->type.fixed_width && !bs_decode_check_padding(value, &spare))
            *new_doubt(log, &spare) = spare;
        bs_changes_note(&log->changes, kind == '+', value);
        log->rows++;
        if (value.size > log->longest)
            log->longest = value.size;
        break;
    case '>':
        log->too_wide = true;
        break;
    default:
        bs_error_set(new_doubt(log, &spare), BS_ERR_FAILED,
                     "mend the row, or make `member` and `where` fit the table",
                     "the trigger could not compute a row's member (SQLSTATE %.*s)",
                     (int)bs_min(value.size, 5), (const char *)value.data);
    }
}

static bool fetch(bs_log_reader *log, const char *template, const char *fence, const char *identity,
                  bs_error *err)
{
    const size_t asked =
        FETCH_BYTES / (ROW_OVERHEAD + (log->widest ? log->widest : likely_width(log)));

    /* The first fetch after a bulk load walks a large index. */
    if (!bs_pg_run_slow(log->pg, bs_pg_timeout_ms(log->pg), template,
                        BS_VALUES("fence", fence, "identity", identity, "log", log->sql->log.data,
                                  "gaps", log->sql->gaps.data, "switch", log->sql->switch_.data,
                                  "stall_ms", bs_number(log->stall_ms).text, "snapshot",
                                  bs_buffer_text(&log->snapshot), "widest",
                                  bs_number(log->widest ? (int64_t)log->widest : INT32_MAX).text,
                                  "rows", bs_number((int64_t)asked).text),
                        err))
        return false;
    for (size_t row = 0; row < bs_pg_rows(log->pg); row++)
        take_row(log, bs_pg_text(log->pg, row, 0)[0], bs_pg_bytes(log->pg, row, 1));
    log->complete = bs_pg_rows(log->pg) < asked && !log->too_wide;
    return bs_buffer_ok(&log->next_snapshot, err);
}

bool bs_log_open(bs_log_reader *log, const char *fence, bool verify, bs_error *err)
{
    bs_buffer_clear(&log->next_snapshot);
    log->rows = 0;
    log->widest = fence[0] ? likely_width(log) : 0;
    log->too_wide = false;
    log->complete = false;
    return fetch(log, bs_sql_log_read, fence, verify ? log->sql->identity.data : "''", err);
}

bool bs_log_fetch(bs_log_reader *log, const char *fence, bs_error *err)
{
    return fetch(log, bs_sql_log_fetch, fence, "", err);
}

bool bs_log_is_whole(const bs_log_reader *log, bs_error *err)
{
    if (log->doubt.kind != BS_ERR_NONE)
        *err = log->doubt;
    return log->doubt.kind == BS_ERR_NONE;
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
    bs_pg_rollback(log->pg);
    return bs_pg_is_idle(log->pg) || bs_pg_reconnect(log->pg, err);
}

bool bs_log_prune(bs_log_reader *log, bs_error *err)
{
    /* The first prune may have any amount to delete, and the rebuild's `timeout` bounds it. Later
     * ones need a limit of their own, since a follower has no `timeout`. */
    const int64_t extra_ms = log->pruned.size == 0 ? BS_PG_NO_LIMIT : 9 * bs_pg_timeout_ms(log->pg);
    bool ok = bs_pg_run_slow(log->pg, extra_ms, bs_sql_log_prune,
                             BS_VALUES("log", log->sql->log.data, "snapshot",
                                       bs_buffer_text(&log->snapshot), "pruned",
                                       bs_buffer_text(&log->pruned)),
                             err);

    bs_pg_rollback(log->pg);
    if (ok) {
        bs_buffer_clear(&log->pruned);
        bs_buffer_printf(&log->pruned, "%s", bs_buffer_text(&log->snapshot));
    }
    return ok;
}

void bs_log_free(bs_log_reader *log)
{
    bs_buffer_free(&log->identity);
    bs_buffer_free(&log->snapshot);
    bs_buffer_free(&log->pruned);
    bs_buffer_free(&log->next_snapshot);
    bs_buffer_free(&log->changes.records);
}
