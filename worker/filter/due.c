#include "filter/due.h"

enum { FIRST_BACKOFF_MS = 10 * 1000, LONGEST_BACKOFF_MS = 15 * 60 * 1000 };

static int64_t next_scheduled_ms(const bs_due_facts *facts)
{
    return facts->schedule ? bs_schedule_next_ms(facts->schedule, facts->state->started_ms) : 0;
}

/* NULL if there is none. */
static const char *reason_to_rebuild(const bs_due_facts *facts)
{
    const bs_state *state = facts->state;

    if (state->unsettled)
        return "the last swap never settled";
    if (!facts->schedule)
        return NULL;
    if (state->generation == 0)
        return "never built";
    if (state->settings != facts->settings)
        return "its settings changed";
    if (facts->live->state != BS_LIVE_WHOLE || facts->live->bytes < (uint64_t)state->bytes)
        return "the live filter is missing or incomplete";
    if (state->servers != facts->servers)
        return "Redis restarted or failed over";
    return next_scheduled_ms(facts) <= facts->now_ms ? "scheduled" : NULL;
}

static int64_t retry_at_ms(const bs_due_facts *facts)
{
    const bs_state *state = facts->state;

    /* Changed settings may be the cure, and deserve a try at once. */
    if (state->failures <= 0 || state->failed_settings != facts->settings)
        return 0;
    /* An unsettled filter may lack members, so its wait does not grow. */
    const uint64_t doublings = state->unsettled ? 0 : (uint64_t)state->failures - 1;
    return state->failed_ms + bs_doubled_ms(doublings, FIRST_BACKOFF_MS, LONGEST_BACKOFF_MS);
}

bs_due bs_due_decide(const bs_due_facts *facts)
{
    const char *reason = reason_to_rebuild(facts);

    if (!reason && facts->to_follow)
        reason = "following starts with a rebuild";
    if (!reason)
        return (bs_due){false, facts->schedule ? "up to date" : "on demand only",
                        next_scheduled_ms(facts)};
    if (retry_at_ms(facts) > facts->now_ms)
        return (bs_due){false, "backing off after a failure", retry_at_ms(facts)};
    return (bs_due){true, reason, 0};
}
