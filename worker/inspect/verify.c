/* A row can look absent with nothing wrong: it was added after the copy, or its add is still to
 * come, or it was deleted after the scan's snapshot and has since been forgotten. So a suspect
 * counts only if it is in each of several scans, and Redis calls it absent both straight after
 * each scan and again once any add has had its time. */
#include "inspect/verify.h"

#include "inspect/bulk_lookup.h"
#include "source/source.h"

enum { RESCANS = 2, LEAST_WAIT_MS = 100, MOST_SUSPECTS = 100000, MOST_SUSPECT_BYTES = 16 << 20 };

typedef struct {
    bs_verdict *verdict;
    bs_session *session;
    bs_bulk_lookup bulk;
    bs_source *source;
    bs_suspects remaining; /* the suspects that the current check has not cleared */
} verifier;

static bool is_full(const bs_suspects *suspects)
{
    return suspects->list.count == MOST_SUSPECTS || suspects->list.bytes.size >= MOST_SUSPECT_BYTES;
}

/* Asks Redis about at most BS_HASH_BATCH members, and adds those that it lacks to `suspects`. If
 * that set is full, Redis is spared the question. */
static bool suspect_absent(verifier *self, const bs_bytes *members, size_t count,
                           bs_suspects *suspects, bs_error *err)
{
    bloomswap_answer answers[BS_HASH_BATCH];

    for (size_t i = 0; i < count; i++)
        answers[i] = BLOOMSWAP_ABSENT;
    if (count > 0 && !is_full(suspects)
        && !bs_lookup_contains(self->session, members, count, answers, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (answers[i] != BLOOMSWAP_ABSENT)
            continue;
        if (is_full(suspects))
            self->verdict->unconfirmed++;
        else if (!bs_suspects_add(suspects, members[i], err))
            return false;
    }
    return bs_context_check(&self->session->context, err);
}

/* Tests at most BS_HASH_BATCH rows. The copy may be out of date, so a row that it lacks becomes a
 * suspect only if Redis lacks it too. */
static bool test_rows(verifier *self, const bs_bytes *members, size_t count, bs_error *err)
{
    bool found[BS_HASH_BATCH];
    bs_bytes doubtful[BS_HASH_BATCH];
    size_t doubts = 0;

    if (!bs_bulk_lookup_test(&self->bulk, members, count, found, err))
        return false;
    for (size_t i = 0; i < count; i++)
        if (!found[i])
            doubtful[doubts++] = members[i];
    self->session->context.phase.done += count;
    return suspect_absent(self, doubtful, doubts, &self->verdict->absent, err);
}

static bool take_rows(void *self, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t at = 0; at < count; at += BS_HASH_BATCH)
        if (!test_rows(self, members + at, bs_min(count - at, BS_HASH_BATCH), err))
            return false;
    return true;
}

static bool scan(verifier *self, bs_error *err)
{
    const bs_state state = self->session->view.state;

    bs_context_enter(&self->session->context, "scan");
    bs_context_expect(&self->session->context, (uint64_t)state.rows, "rows");
    if (!bs_source_scan(
            self->source,
            (bs_member_sink){.take = take_rows, .context = self, .nulls = &self->verdict->nulls},
            err))
        return false;
    self->verdict->rows = self->session->context.phase.done;
    self->verdict->target_error_rate = self->bulk.layout.shape.error_rate > 0
                                           ? self->bulk.layout.shape.error_rate
                                           : state.error_rate;
    return true;
}

static bool drop_found(verifier *self, bs_error *err)
{
    bs_member_list *list = &self->verdict->absent.list;
    const bs_bytes *members = bs_member_list_items(list);

    for (size_t at = 0; at < list->count; at += BS_HASH_BATCH)
        if (!suspect_absent(self, members + at, bs_min(list->count - at, BS_HASH_BATCH),
                            &self->remaining, err))
            return false;
    bs_suspects_replace(&self->verdict->absent, &self->remaining);
    return true;
}

static bool any_suspects(const verifier *self)
{
    return self->verdict->absent.list.count > 0;
}

/* Waits for adds that are still on their way, and drops the suspects that have arrived. An
 * application has `grace` for its add. A follower needs one interval to notice a row, and one to
 * apply it. */
static bool drop_late_adds(verifier *self, bs_error *err)
{
    const int64_t wait_ms =
        self->session->spec->capture.grace_ms + 2 * self->session->spec->follow_ms;

    if (!any_suspects(self))
        return true;
    bs_context_enter(&self->session->context, "wait");
    return bs_wait_sleep(&self->session->waiter, bs_later(wait_ms, LEAST_WAIT_MS), err)
           && drop_found(self, err);
}

static bool keep_suspects(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    verifier *self = context;

    for (size_t i = 0; i < count; i++)
        if (bs_index_get(&self->verdict->absent.index, members[i])
            && !bs_suspects_add(&self->remaining, members[i], err))
            return false;
    self->session->context.phase.done += count;
    return bs_context_check(&self->session->context, err);
}

static bool drop_deleted(verifier *self, bs_error *err)
{
    bs_context_enter(&self->session->context, "confirm");
    bs_context_expect(&self->session->context, self->verdict->rows, "rows");
    if (!bs_source_scan(self->source, (bs_member_sink){.take = keep_suspects, .context = self},
                        err))
        return false;
    bs_suspects_replace(&self->verdict->absent, &self->remaining);
    return true;
}

static bool confirm(verifier *self, bs_error *err)
{
    if (!drop_late_adds(self, err))
        return false;
    for (int round = 0; round < RESCANS && any_suspects(self); round++) {
        bs_context_log(&self->session->context, BS_DEBUG, "%zu members look absent; scanning again",
                       self->verdict->absent.list.count);
        if (!drop_deleted(self, err) || !drop_found(self, err) || !drop_late_adds(self, err))
            return false;
    }
    return any_suspects(self) || self->verdict->unconfirmed == 0
           || bs_fail(err, BS_ERR_FAILED, "run it again when fewer rows are changing",
                      "too many rows changed meanwhile to give a verdict");
}

static bool verify(verifier *self, bs_error *err)
{
    const bs_spec *spec = self->session->spec;
    bs_verdict *verdict = self->verdict;

    bs_context_enter(&self->session->context, "copy");
    self->source = bs_source_open(&spec->source, BS_SOURCE_AS_SET, &self->session->waiter, err);
    return self->source && bs_bulk_lookup_open(&self->bulk, err)
           && bs_bulk_lookup_probe(&self->bulk, &verdict->probes, &verdict->false_positives, err)
           && scan(self, err) && confirm(self, err);
}

bool bs_verify(const bs_spec *spec, bs_observer observer, bs_verdict *verdict, bs_error *err)
{
    bs_session *session = bs_session_new(spec, observer, NULL, err);
    verifier self = {verdict, session, .bulk.session = session};

    *verdict = (bs_verdict){0};
    if (!session)
        return false;

    const bool ok = verify(&self, err);

    verdict->seconds = (double)(bs_clock_ms() - self.session->context.started_ms) / 1000;
    bs_suspects_free(&self.remaining);
    bs_source_close(self.source);
    bs_bulk_lookup_close(&self.bulk);
    bs_session_free(session);
    return ok;
}
