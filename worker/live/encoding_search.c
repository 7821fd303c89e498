#include "live/encoding_search.h"

#include "filter/sizing.h"
#include "format/probe.h"

bool bs_is_a_match(size_t found, size_t rows, double chance)
{
    return 2 * (double)(rows - found) <= (1 - chance) * (double)rows;
}

/* Gives a layout its shape, unless its encoding suits neither the settings nor the rows. */
static bool can_be_tried(const bs_spec *spec, const bs_live *live, const bs_bytes *rows,
                         size_t count, bs_layout *layout)
{
    bs_hash hashes[BS_SEARCH_ROWS];
    bs_error unfit;

    return bs_sizing_live(spec, live, layout, &unfit)
           && layout->format->hash(&layout->encoding, rows, count, hashes, &unfit);
}

bool bs_encoding_search_vary(const bs_spec *spec, const bs_live *live, bs_encoding from,
                             bs_finder finder, bs_member_list *rows, bs_finding *best,
                             bs_error *err)
{
    const bs_bytes *items = bs_member_list_items(rows);

    for (unsigned number = 0; best->found < rows->count; number++) {
        bs_finding tried = {.layout = {.format = spec->format, .encoding = from}};

        if (!bs_encoding_vary(spec->format, number, &tried.layout.encoding))
            break;
        if (can_be_tried(spec, live, items, rows->count, &tried.layout)
            && !finder.look_up(finder.owner, &tried.layout, items, rows->count, &tried.found, err))
            return false;
        if (tried.found > best->found)
            *best = tried;
    }
    return true;
}
