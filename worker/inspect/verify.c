/* A row can look absent with nothing wrong: it was added after the copy, or its add is still to
 * come, or it was deleted after the scan's snapshot and has since been forgotten. So a suspect
 * counts only if it is in each of several scans, and Redis calls it absent both straight after
 * each scan and again once any add has had its time. */
#include "inspect/verify.h"

#include "inspect/bulk_lookup.h"
#include "source/source.h"

enum { RESCANS = 2, LEAST_WAIT_MS = 100 };

typedef struct {
    bs_verdict *verdict;
    bs_lookup *lookup;
    bs_session *session; /* the lookup's */
    bs_bulk_lookup bulk;
    bs_source *source;
} verifier;

/* Tests at most BS_HASH_BATCH rows. The copy may be out of date, so a row that it lacks becomes a
 * suspect only if Redis lacks it too. */
static bool test_rows(verifier *self, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_verdict *verdict = self->verdict;
    bool found[BS_HASH_BATCH];
    bs_bytes doubtful[BS_HASH_BATCH];
    bloomswap_answer answers[BS_HASH_BATCH];
    size_t doubts = 0;

    if (!bs_bulk_lookup_test(&self->bulk, members, count, found, err))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (!found[i])
            doubtful[doubts++] = members[i];
    }
    if (doubts == 0 || bs_suspects_full(verdict->absent)) {
        verdict->unconfirmed += doubts;
        return true;
    }
    if (!bs_lookup_contains(self->lookup, doubtful, doubts, answers, err))
        return false;
    for (size_t i = 0; i < doubts; i++) {
        if (answers[i] != BLOOMSWAP_ABSENT)
            continue;
        if (bs_suspects_full(verdict->absent))
            verdict->unconfirmed++;
        else if (!bs_suspects_add(verdict->absent, doubtful[i], err))
            return false;
    }
    return true;
}

static bool take_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    verifier *self = context;

    for (size_t at = 0; at < count; at += BS_HASH_BATCH) {
        if (!test_rows(self, members + at, bs_min(count - at, BS_HASH_BATCH), err))
            return false;
    }
    self->session->context.phase.done += count;
    return bs_context_check(&self->session->context, err);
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
    bs_suspects *suspects = self->verdict->absent;
    const bs_bytes *members = bs_suspects_members(suspects);
    const size_t count = bs_suspects_count(suspects);
    bloomswap_answer answers[BS_HASH_BATCH];

    for (size_t at = 0; at < count; at += BS_HASH_BATCH) {
        const size_t taken = bs_min(count - at, BS_HASH_BATCH);

        if (!bs_lookup_contains(self->lookup, members + at, taken, answers, err)
            || !bs_context_check(&self->session->context, err))
            return false;
        for (size_t i = 0; i < taken; i++) {
            if (answers[i] == BLOOMSWAP_ABSENT)
                bs_suspects_mark(suspects, members[at + i]);
        }
    }
    bs_suspects_keep_marked(suspects);
    return true;
}

static bool any_suspects(const verifier *self)
{
    return bs_suspects_count(self->verdict->absent) > 0;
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

static bool mark_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    verifier *self = context;

    for (size_t i = 0; i < count; i++)
        bs_suspects_mark(self->verdict->absent, members[i]);
    self->session->context.phase.done += count;
    return bs_context_check(&self->session->context, err);
}

static bool drop_deleted(verifier *self, bs_error *err)
{
    bs_context_enter(&self->session->context, "confirm");
    bs_context_expect(&self->session->context, self->verdict->rows, "rows");
    if (!bs_source_scan(self->source, (bs_member_sink){.take = mark_rows, .context = self}, err))
        return false;
    bs_suspects_keep_marked(self->verdict->absent);
    return true;
}

static bool confirm(verifier *self, bs_error *err)
{
    if (!drop_late_adds(self, err))
        return false;
    for (int round = 0; round < RESCANS && any_suspects(self); round++) {
        bs_context_log(&self->session->context, BS_DEBUG, "%zu members look absent; scanning again",
                       bs_suspects_count(self->verdict->absent));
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
    *verdict = (bs_verdict){.absent = bs_suspects_new(err)};

    bs_lookup lookup = {.session =
                            verdict->absent ? bs_session_new(spec, observer, NULL, err) : NULL};
    if (!lookup.session)
        return false;

    verifier self = {verdict, &lookup, lookup.session, .bulk.lookup = &lookup};
    const bool ok = verify(&self, err);

    verdict->seconds = (double)(bs_clock_ms() - self.session->context.started_ms) / 1000;
    bs_source_close(self.source);
    bs_bulk_lookup_close(&self.bulk);
    bs_session_free(lookup.session);
    return ok;
}
