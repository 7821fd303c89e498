#include "filter/digest.h"

#include <inttypes.h>
#include <stdio.h>

#include "source/digest.h"

static int64_t digest_with(const bs_spec *spec, const char *more)
{
    const bs_encoding *encoding = &spec->encoding;
    const char *const of_filter[] = {
        spec->format->name,
        bs_codec_names[encoding->codec],
        bs_type_names[encoding->type],
        bs_strategy_names[encoding->strategy],
        bs_funnel_names[encoding->funnel],
        more,
    };
    uint64_t digest = 0;

    /* A sum, since the order of the sources does not matter. */
    for (const bs_source_spec *each = &spec->source; each; each = each->next)
        digest += bs_source_digest(each, each->table);
    return (int64_t)(bs_digest_texts(digest, of_filter, BS_COUNT(of_filter)) >> 1);
}

int64_t bs_settings_digest(const bs_spec *spec)
{
    /* No format has both `bits` and `capacity`. They share one place, so that the digests that
     * earlier releases stored still match. */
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
