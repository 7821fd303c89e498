#include "adopt/unknown_filter.h"

#include <math.h>

#include "store/live_bits.h"

static void guess_sizes(bs_unknown_filter *self, bs_bytes bits)
{
    size_t end = bits.size;

    while (bits.data[end - 1] == 0)
        end--;
    self->size_count = bs_sizes_guess(8 * end - 1 - (uint64_t)__builtin_ctz(bits.data[end - 1]),
                                      self->set, self->sizes);
}

static bool copy_bits(bs_unknown_filter *self, bs_error *err)
{
    const bs_layout string = {.format = &bs_format_bitmap,
                              .shape = {.shards = 1, .bits = 8 * self->stats.live.bytes}};

    self->copy = bs_live_bits_copy(self->session->store, &string, err);
    if (!self->copy)
        return false;

    const bs_bytes bits = bs_image_shard(self->copy, 0);
    self->set = bs_bits_in_both(bits, bits);
    if (self->is_bare && self->set > 0)
        guess_sizes(self, bits);
    return true;
}

bool bs_unknown_filter_open(bs_unknown_filter *unknown, const bs_spec *spec, bs_observer observer,
                            bs_error *err)
{
    const bs_format *format = spec->format ? spec->format : &bs_format_bitmap;
    const bs_layout any = {.format = format, .shape.shards = 1};
    bs_live_stats *stats = &unknown->stats;

    *unknown = (bs_unknown_filter){
        .spec = *spec, .sizes = {{.format = format}}, .size_count = 1, .is_bare = !spec->format};
    unknown->spec.format = format;
    unknown->session = bs_session_new(&unknown->spec, observer, NULL, err);
    if (!unknown->session || !bs_live_stats_read(unknown->session, &any, false, stats, err)
        || !bs_live_check_format(&stats->live, format, err))
        return false;
    if (stats->members == 0)
        return true;
    if (unknown->is_bare || format->typed)
        return copy_bits(unknown, err);
    return bs_measure_false_positives(unknown->session, &stats->layout, &unknown->chance, err);
}

void bs_unknown_filter_close(bs_unknown_filter *unknown)
{
    bs_image_free(unknown->copy);
    bs_session_free(unknown->session);
}

static size_t count_in_copy(const bs_unknown_filter *self, const bs_layout *layout,
                            const bs_hash *hashes, size_t count)
{
    const bs_bytes bits = bs_image_shard(self->copy, 0);
    uint64_t at[BS_MAX_HASHES + 1];
    size_t found = 0;

    for (size_t i = 0; i < count; i++) {
        uint32_t j = 0;

        layout->format->locate(layout, hashes[i], at);
        while (j < layout->shape.hashes && at[j] / 8 < bits.size
               && bits.data[at[j] / 8] & 0x80 >> at[j] % 8)
            j++;
        found += j == layout->shape.hashes;
    }
    return found;
}

static double fill_of(const bs_unknown_filter *self, const bs_layout *layout)
{
    return fmin((double)self->set, (double)layout->shape.bits - 0.5) / (double)layout->shape.bits;
}

/* A layout that is right except for having too few hashes still finds every member, but a rebuild
 * in it would lose them all. It shows in that the members have the bit of one more hash set too. */
static bool has_too_few_hashes(const bs_unknown_filter *self, bs_layout layout,
                               const bs_hash *hashes, size_t count, size_t found)
{
    if (!self->is_bare || layout.format->exact || found == 0)
        return false;
    layout.shape.hashes++;
    return bs_is_a_match(count_in_copy(self, &layout, hashes, count), found,
                         fill_of(self, &layout));
}

static bool look_up(void *owner, const bs_layout *layout, const bs_bytes *members, size_t count,
                    size_t *found, bs_error *err)
{
    bs_unknown_filter *self = owner;
    bs_hash hashes[BS_SEARCH_ROWS];

    if (!self->copy)
        return bs_live_look_up(self->session, layout, members, count, found, NULL, err);
    if (!layout->format->hash(&layout->encoding, members, count, hashes, err))
        return false;
    *found = count_in_copy(self, layout, hashes, count);
    if (has_too_few_hashes(self, *layout, hashes, count, *found))
        *found = 0;
    return true;
}

static void measure(const bs_unknown_filter *self, bs_layout_guess *guess)
{
    const bs_layout *layout = &guess->finding.layout;
    const bs_windows all = {.layout = layout};

    guess->chance = self->chance;
    guess->members = self->stats.members;
    if (self->copy && !layout->format->exact) {
        guess->chance = pow(fill_of(self, layout), layout->shape.hashes);
        guess->members = bs_windows_members(&all, self->set, layout->shape.bits);
    }
    /* A few thousand probes can miss a low rate altogether. */
    guess->chance = fmax(guess->chance, self->copy ? 1e-9 : 1e-3);
}

bool bs_unknown_filter_search(bs_unknown_filter *unknown, bs_member_list *members, bs_type type,
                              bs_layout_guess *best, bs_error *err)
{
    const bs_live *live = unknown->is_bare ? &(bs_live){0} : &unknown->stats.live;
    bs_spec spec = unknown->spec;

    for (const bs_size *size = unknown->sizes; size < unknown->sizes + unknown->size_count;
         size++) {
        const size_t before = best->finding.found;

        spec.format = size->format;
        spec.capacity = size->capacity;
        spec.error_rate = size->error_rate;
        spec.bits = size->bits;
        if (!bs_encoding_search_vary(&spec, live, (bs_encoding){.type = type},
                                     (bs_finder){look_up, unknown}, members, &best->finding, err))
            return false;
        if (best->finding.found > before) {
            best->size = *size;
            measure(unknown, best);
        }
    }
    return true;
}
