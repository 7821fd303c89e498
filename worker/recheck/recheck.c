#include "recheck/recheck.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "filter/digest.h"
#include "live/encoding_search.h"
#include "recheck/row_check.h"
#include "runtime/label.h"
#include "store/witness.h"

/* PostgreSQL counts a session's writes up to 10 s after their commit. A session that commits in a
 * loop is never idle, and its writes are not counted until it ends. */
enum { COUNTERS_LAG_MS = 10 * 1000, TRUST_COUNTERS_MS = 60 * 60 * 1000 };

typedef struct {
    bs_row_check check;
    bs_buffer since, now; /* the source's marks from before the last read, and before this one */
    bs_source_change change;
    bool quiet; /* no row can have changed, so nothing was read */
} reading;

static void reading_free(reading *self)
{
    bs_row_check_free(&self->check);
    bs_buffer_free(&self->since);
    bs_buffer_free(&self->now);
}

/* Reads the mark of the last recheck. If the filter may have lost members since then, it leaves
 * `mark` empty, so that every row is read. */
static bool read_last_mark(const bs_session *session, const bs_live_stats *live, bs_buffer *mark,
                           bs_error *err)
{
    const bs_redis_view *view = &session->view;
    const bs_recheck_state *last = &view->state.recheck;
    const bool same_members =
        bs_state_is_of(&view->state, session->spec)
        && strcmp(view->state.type, bs_type_names[live->layout.encoding.type]) == 0;
    const bool restarted =
        view->state.generation > 0 && bs_nodes_have_changed(&view->nodes, view->state.nodes);

    /* A filter that holds fewer members than it did has been put back without its state. */
    if (!same_members || restarted || bs_redis_view_is_damaged(view)
        || llround(live->members) < last->members)
        return true;
    if (!bs_state_read_list(session->store, BS_STATE_MARKS, mark, err))
        return false;
    /* The mark is written apart from the rest of the state. It starts with the time of its read,
     * and counts only if the state has the same time. */
    if (strtoll(bs_buffer_text(mark), NULL, 10) != last->read_ms)
        bs_buffer_clear(mark);
    return true;
}

static bool read_rows(reading *self, bs_source *source, bs_error *err)
{
    bs_row_check *check = &self->check;
    const bs_recheck_state *last = &check->session->view.state.recheck;
    const int64_t unread_ms = bs_clock_wall_ms() - last->read_ms;
    const bool trust_counters =
        unread_ms > COUNTERS_LAG_MS && unread_ms < TRUST_COUNTERS_MS && !last->owed;

    if (!read_last_mark(check->session, check->live, &self->since, err)
        || !bs_source_take_mark(source, &self->now, err))
        return false;

    const char *since = bs_buffer_text(&self->since), *now = bs_buffer_text(&self->now);
    self->change = bs_source_compare(since, now, trust_counters);
    /* A preview always reads, since the rebuild that wants it has reason to think that rows are
     * absent. */
    self->quiet = check->restorer && self->change.quiet;
    if (self->quiet)
        return bs_source_is_whole(source, err);

    /* The rows that came before a failure are still worth adding. */
    const bool read = bs_source_reread(source, since, now, bs_row_check_sink(check), err)
                      && bs_source_is_whole(source, err);
    return bs_row_check_finish(check, read ? err : &(bs_error){0}) && read;
}

/* A lower bound on the new rows that the application has added just as we spell them. A row that is
 * found may also be an old one that was updated, or one that an open transaction makes us read a
 * second time.
 *
 * PostgreSQL counts an update up to some seconds late, and until then its row passes for a new one.
 * The next recheck then finds more updates than rows, and its negative result takes that back. */
static int64_t count_confirmed(const reading *self)
{
    const bs_row_check *check = &self->check;
    const bs_state *state = &check->session->view.state;
    const double added = fmax(check->live->members - (double)state->recheck.members, 0);
    int64_t found = (int64_t)(check->rows - check->absent);

    if (!self->change.horizon_moved)
        return 0;
    /* If no row is absent from a filter that we built, none of its adds was misspelt. */
    if (check->absent > 0 || state->generation == 0) {
        if (self->change.updates < 0)
            return 0;
        found -= self->change.updates;
    }
    return llround(fmax(-added, fmin((double)found, added)));
}

static bool save_mark(bs_session *session, const bs_buffer *mark, int64_t began_ms,
                      bs_recheck_state *state, bs_error *err)
{
    BS_SCOPED(bs_buffer) text = {0};

    bs_buffer_printf(&text, "%" PRId64 "%s", began_ms, bs_buffer_text(mark));

    const bool ok = bs_buffer_ok(&text, err)
                    && bs_state_write_list(session->lease, BS_STATE_MARKS, text.data, err);
    if (ok)
        state->read_ms = began_ms;
    return ok;
}

/* Returns 0 if Redis does not answer. The next recheck then cannot notice that the filter has
 * shrunk, but works otherwise. */
static int64_t count_members(bs_session *session, const bs_layout *layout)
{
    bs_live_stats live;

    return bs_live_stats_read(session, layout, false, &live, &(bs_error){0}) ? llround(live.members)
                                                                             : 0;
}

bool bs_recheck_start_from(bs_session *session, const bs_layout *layout, const bs_buffer *mark,
                           bs_recheck_state *state, bs_error *err)
{
    state->members = count_members(session, layout);
    return save_mark(session, mark, session->started_ms, state, err);
}

/* Chooses new witnesses (store/witness.h) for a bitmap that has lost some. An application that
 * clears ids would in time clear all of them, and the bitmap would pass for one that was
 * evicted. */
static bool renew_witnesses(bs_row_check *check, bs_error *err)
{
    bs_session *session = check->session;
    bs_published published = session->view.state.published;
    double share;

    if (!session->spec->format->exact || session->view.state.generation == 0
        || bs_redis_view_is_damaged(&session->view))
        return true;
    if (!bs_witnesses_test(session->store, &published, &share, err)
        || (share < 1 && !bs_row_check_copy_filter(check, err)))
        return false;
    if (!check->copy)
        return true;
    bs_witnesses_choose(bs_image_shard(check->copy, 0), &published);
    return bs_state_write_published(session->lease, &published, err);
}

/* The filter holds its members in the type that it was built with, whatever the column has now. */
static bool open_live(bs_row_check *check, bs_live_stats *live, bs_error *err)
{
    bs_session *session = check->session;
    bs_layout layout = {session->spec->format, session->spec->encoding, .shape.shards = 1};

    layout.encoding.type = bs_type_find(session->view.state.type);
    if (!bs_live_stats_read(session, &layout, false, live, err))
        return false;
    if (!bs_live_takes_adds(&live->live, layout.format))
        return bs_fail(err, BS_ERR_FAILED, "run bloomswap, which rebuilds it",
                       "the live filter was lost or resized just before its recheck");
    if (bs_lease_widen(session->lease, live->layout.shape.shards, err))
        check->restorer = bs_shadow_of_live(session->lease, &live->layout, &session->view, err);
    return check->restorer != NULL;
}

static void warn_of_findings(const bs_row_check *check)
{
    const bs_session *session = check->session;
    const bs_recheck_state *before = &session->view.state.recheck;
    bs_error why;

    if (check->absent > 0 && before->restored == 0)
        bs_context_log(&session->context, BS_WARNING,
                       "added %s %s that the live filter lacked; unless a server was restored, "
                       "some code writes rows without adding them",
                       bs_label_count(check->absent).text, check->absent == 1 ? "row" : "rows");
    if (check->misspelling.score != before->misspelling.score
        && !bs_misspelling_judge(&check->misspelling, INFINITY, session->spec, &why))
        bs_context_log(&session->context, BS_WARNING, "%s; %s", why.cause, why.remedy);
}

static void note_success(const reading *self, int64_t began_ms, bs_recheck_state *state)
{
    const bs_row_check *check = &self->check;

    state->confirmed += count_confirmed(self);
    state->members = check->absent > 0 ? count_members(check->session, &check->live->layout)
                                       : llround(check->live->members);
    state->checked_ms = began_ms;
    state->owed = state->failed_ms = 0;
    state->error[0] = '\0';
}

/* A clock that stands still while the session sleeps or waits for a lock. */
static int64_t busy_clock_us(const bs_session *session)
{
    return bs_clock_us() - session->waiter.idle_us;
}

static bs_source *connect_source(bs_session *session, bs_admission *admission, bs_error *err)
{
    admission->source =
        bs_source_connect(&session->spec->source, BS_SOURCE_BEST_EFFORT, &session->waiter, err);
    /* The time that a recheck takes is the measure of its load on the server, and a second
     * connection would hide half of that load. */
    if (admission->source)
        (void)bs_source_limit_connections(admission->source, 1);
    return admission->source && bs_admit_source(admission, err) ? admission->source : NULL;
}

/* Makes one recheck. It takes either a `source`, or an `admission` through which to connect. */
static bool recheck(bs_session *session, bs_admission *admission, bs_source *source,
                    bs_recheck *result, bs_error *err)
{
    const int64_t began_ms = source ? bs_clock_wall_ms() : session->started_ms;
    const int64_t busy_from_us = busy_clock_us(session);
    bs_recheck_state state = session->view.state.recheck;
    bs_live_stats live;
    BS_SCOPED(reading)
    self = {.check = {session, &live, admission, .misspelling = state.misspelling}};

    if (admission)
        source = connect_source(session, admission, err);

    const bool ok = source && open_live(&self.check, &live, err) && read_rows(&self, source, err)
                    && renew_witnesses(&self.check, err)
                    && (self.quiet || save_mark(session, &self.now, began_ms, &state, err));

    if (ok) {
        note_success(&self, began_ms, &state);
    } else if (err->kind != BS_ERR_BUSY && err->kind != BS_ERR_CANCELLED) {
        state.failed_ms = began_ms;
        memcpy(state.error, err->cause, sizeof state.error);
    }
    /* Time spent waiting for a server that does not answer is no load on that server. */
    if (ok || err->kind != BS_ERR_CONNECTION)
        state.cost_us = busy_clock_us(session) - busy_from_us - self.check.restoring_us;
    state.restored += (int64_t)self.check.absent;
    state.restored_total += (int64_t)self.check.absent;
    state.misspelling = self.check.misspelling;
    warn_of_findings(&self.check);
    result->rows += self.check.rows;
    result->restored += self.check.absent;
    session->view.state.recheck = state;
    return bs_session_save(session, ok ? err : &(bs_error){0}) && ok;
}

bool bs_recheck_run(bs_session *session, bs_admission *admission, bs_recheck *result, bs_error *err)
{
    const bool ok =
        bs_session_enter(session, "recheck", err) && recheck(session, admission, NULL, result, err);

    bs_source_close(admission->source);
    admission->source = NULL;
    return ok;
}

bool bs_recheck_run_beside(bs_session *session, bs_source *source, bs_recheck *result,
                           bs_error *err)
{
    return recheck(session, NULL, source, result, err);
}

bool bs_recheck_preview(bs_session *session, bs_admission *admission, const bs_live_stats *live,
                        bs_contents *contents, bs_error *err)
{
    BS_SCOPED(reading)
    self = {.check = {session, live, admission, .misspelling = contents->misspelling}};
    const bool ok = read_rows(&self, admission->source, err);

    contents->misspelling = self.check.misspelling;
    contents->confirmed += count_confirmed(&self);
    return ok;
}

bool bs_recheck_first_rows(bs_session *session, bs_source *source, const bs_live_stats *live,
                           bs_contents *contents, bs_error *err)
{
    bs_comparison *found = &contents->found;
    BS_SCOPED(bs_row_check) check = {session, live, .misspelling = contents->misspelling};
    const bool ok = bs_measure_false_positives(session, &live->layout, &found->chance, err)
                    && bs_source_sample(source, BS_SEARCH_ROWS, bs_row_check_sink(&check), err)
                    && bs_row_check_finish(&check, err);

    contents->misspelling = check.misspelling;
    found->members = (double)check.rows;
    found->gained = (double)check.absent;
    found->too_full =
        check.rows > 0
        && bs_is_too_full_to_compare(found->chance, (1 - found->chance) * found->members);
    return ok;
}
