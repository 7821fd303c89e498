#include "rebuild/encoding_search.h"

#include "filter/contents.h"
#include "filter/sizing.h"
#include "format/probe.h"
#include "store/member_list.h"

enum { ROWS = 1000 };

static bool take_rows(void *context, const bs_bytes *members, size_t count, bs_error *err)
{
    bs_member_list *rows = context;

    /* A set-returning member makes more members than the LIMIT's rows. */
    return bs_member_list_add(rows, members, bs_min(count, ROWS - rows->count), err);
}

static bool is_a_match(const bs_encoding_search *search, size_t found)
{
    return 2 * (double)(search->rows - found) <= (1 - search->chance) * (double)search->rows;
}

/* Gives a layout its shape, unless its encoding suits neither the settings nor the rows. */
static bool can_be_tried(const bs_spec *spec, const bs_live *live, const bs_bytes *rows,
                         size_t count, bs_layout *layout)
{
    bs_hash hashes[ROWS];
    bs_error unfit;

    return bs_sizing_live(spec, live, layout, &unfit)
           && layout->format->hash(&layout->encoding, rows, count, hashes, &unfit);
}

static bool try_others(bs_session *session, const bs_census *live, const bs_bytes *rows,
                       bs_encoding_search *search, bs_error *err)
{
    size_t most = search->found;

    for (unsigned number = 0; most < search->rows; number++) {
        bs_layout layout = live->layout;
        size_t found = 0;

        if (!bs_encoding_vary(layout.format, number, &layout.encoding))
            break;
        if (can_be_tried(session->spec, &live->live, rows, search->rows, &layout)
            && !bs_census_look_up(session, &layout, rows, search->rows, &found, err))
            return false;
        if (found > most) {
            most = found;
            search->other = layout.encoding;
        }
    }
    search->has_other = is_a_match(search, most);
    return true;
}

static bool try_rows(bs_session *session, const bs_census *live, const bs_bytes *rows,
                     bs_encoding_search *search, bs_error *err)
{
    if (!bs_census_chance(session, &live->layout, &search->chance, err)
        || !bs_census_look_up(session, &live->layout, rows, search->rows, &search->found, err))
        return false;
    search->blind =
        bs_contents_is_blind(search->chance, (1 - search->chance) * (double)search->rows);
    search->matches = is_a_match(search, search->found);
    return search->matches || search->blind || try_others(session, live, rows, search, err);
}

bool bs_encoding_search_run(bs_session *session, bs_source *source, const bs_census *live,
                            bs_encoding_search *search, bs_error *err)
{
    bs_member_list rows = {0};
    bool ok =
        bs_source_sample(source, ROWS, (bs_member_sink){.take = take_rows, .context = &rows}, err);

    *search = (bs_encoding_search){.rows = rows.count, .matches = true};
    if (ok && rows.count > 0)
        ok = try_rows(session, live, bs_member_list_items(&rows), search, err);
    bs_member_list_free(&rows);
    return ok;
}
