#include "filter/due.h"

#include <inttypes.h>
#include <stdio.h>

#include <xxhash.h>

#include "postgres/dsn.h"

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

int64_t bs_settings_digest(const bs_spec *spec)
{
    const bs_source_spec *source = &spec->source;
    const bs_encoding *encoding = &spec->encoding;
    uint64_t digest = bs_postgres_dsn_digest(source->postgres);
    char numbers[128];

    (void)snprintf(numbers, sizeof numbers, "%" PRIu64 " %.15g %.15g %" PRIu32 " %d",
                   spec->capacity, spec->error_rate, spec->headroom, spec->shards,
                   (int)(spec->capture.kind - bs_capture_kinds));

    const char *const texts[] = {
        source->table,
        source->member,
        source->where,
        source->query,
        spec->format->name,
        bs_codec_names[encoding->codec],
        bs_type_names[encoding->type],
        bs_strategy_names[encoding->strategy],
        bs_funnel_names[encoding->funnel],
        numbers,
    };
    for (size_t i = 0; i < BS_COUNT(texts); i++) {
        bs_bytes text = bs_text(texts[i] ? texts[i] : "");
        digest = XXH3_64bits_withSeed(text.data, text.size, digest);
    }
    return (int64_t)(digest >> 1);
}
