#include "filter/digest.h"

#include <inttypes.h>
#include <stdio.h>

#include <xxhash.h>

#include "postgres/dsn.h"

static int64_t digest_with(const bs_spec *spec, const char *more)
{
    const bs_source_spec *source = &spec->source;
    const bs_encoding *encoding = &spec->encoding;
    uint64_t digest = bs_postgres_dsn_digest(source->postgres, true);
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
        more,
    };

    for (size_t i = 0; i < BS_COUNT(texts); i++) {
        bs_bytes text = bs_text(texts[i] ? texts[i] : "");
        digest = XXH3_64bits_withSeed(text.data, text.size, digest);
    }
    return (int64_t)(digest >> 1);
}

int64_t bs_settings_digest(const bs_spec *spec)
{
    /* No format has both, so one place serves, and stored digests still hold. */
    const uint64_t size = spec->format->sized_in_bits ? spec->bits : spec->capacity;
    char numbers[128];

    (void)snprintf(numbers, sizeof numbers, "%" PRIu64 " %.15g %.15g %" PRIu32 " %d", size,
                   spec->error_rate, spec->headroom, spec->shards,
                   (int)(spec->capture.kind - bs_capture_kinds));
    return digest_with(spec, numbers);
}

int64_t bs_selection_digest(const bs_spec *spec)
{
    return digest_with(spec, "");
}

bool bs_state_is_of(const bs_state *state, const bs_spec *spec)
{
    return state->settings == bs_settings_digest(spec)
           || state->selection == bs_selection_digest(spec);
}
