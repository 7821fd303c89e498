#include "live/spelling.h"

#include <ctype.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <wchar.h>
#include <wctype.h>

#include "format/probe.h"
#include "live/encoding_search.h"
#include "runtime/utf8.h"

enum { SAMPLE = 128 };
/* A prime that is larger than any list, so that its multiples visit each place once. */
enum { STRIDE = 1000003 };

typedef struct {
    const char *settings;
    bool trims;
    wint_t (*first)(wint_t), (*rest)(wint_t); /* change a character; NULL leaves it alone */
} spelling;

static const spelling SPELLINGS[] = {
    {"`member: lower(...)`", false, towlower, towlower},
    {"`member: btrim(...)`", true, NULL, NULL},
    {"`member: lower(btrim(...))`", true, towlower, towlower},
    {"`member: upper(...)`", false, towupper, towupper},
    {"a `member` that keeps the capitals", false, towupper, NULL},
};
static const spelling AS_IT_IS = {0};

typedef struct {
    bs_session *session;
    const bs_live_stats *live;
    bs_misspelling known, best_other;
} search;

/* Needs a UTF-8 locale, to know the letters beyond ASCII. */
static void respell(const spelling *how, bs_bytes text, bs_buffer *out)
{
    while (how->trims && text.size > 0 && isspace(text.data[0]))
        text = (bs_bytes){text.data + 1, text.size - 1};
    while (how->trims && text.size > 0 && isspace(text.data[text.size - 1]))
        text.size--;
    for (size_t at = 0, size; at < text.size; at += size + (size == 0)) {
        wint_t (*change)(wint_t) = at == 0 ? how->first : how->rest;
        char changed[MB_LEN_MAX];
        uint32_t point;

        size = bs_utf8_read((bs_bytes){text.data + at, text.size - at}, &point);
        if (size > 0 && change && change(point) != point)
            bs_buffer_append(out, changed,
                             wcrtomb(changed, (wchar_t)change(point), &(mbstate_t){0}));
        else
            bs_buffer_append(out, text.data + at, size + (size == 0));
    }
}

/* Fills `sample` with rows from all over the list, in the new spelling. It takes only rows that the
 * spelling changes, since the others can show nothing. */
static bool draw_sample(const spelling *how, bs_member_list *absent, bs_member_list *sample,
                        bs_error *err)
{
    const bs_bytes *rows = bs_member_list_items(absent);
    BS_SCOPED(bs_buffer) text = {0};
    bool ok = true;

    bs_member_list_clear(sample);
    for (size_t i = 0; ok && i < absent->count && sample->count < SAMPLE; i++) {
        const bs_bytes row = rows[i * STRIDE % absent->count];

        bs_buffer_clear(&text);
        respell(how, row, &text);

        const bs_bytes respelt = bs_buffer_bytes(&text);
        ok = bs_buffer_ok(&text, err);
        if (ok && (how == &AS_IT_IS || !bs_bytes_equal(respelt, row)))
            ok = bs_member_list_add(sample, &respelt, 1, err);
    }
    return ok;
}

/* A row that is found counts for the spelling, and one that is not counts against it. In a filter
 * that finds over a tenth of all non-members, a find counts for less. */
static void weigh(search *self, const char *settings, size_t found, size_t rows)
{
    const double weight = fmin(1, -log10(fmax(self->live->error_rate, 0)));
    const double score = weight * (double)found - (double)(rows - found);

    if (strcmp(settings, self->known.settings) == 0) {
        self->known.score += score;
    } else if (score > self->best_other.score) {
        self->best_other.score = score;
        (void)snprintf(self->best_other.settings, sizeof self->best_other.settings, "%s", settings);
    }
}

static bool try_spelling(search *self, const spelling *how, bs_member_list *sample, bs_error *err)
{
    const bs_layout *layout = &self->live->layout;
    const bs_bytes *rows = bs_member_list_items(sample);
    bs_hash hashes[SAMPLE];
    size_t found;

    /* A type such as UUID may have no such spelling. */
    if (!layout->format->hash(&layout->encoding, rows, sample->count, hashes, &(bs_error){0}))
        return true;
    if (!bs_live_look_up(self->session, layout, rows, sample->count, &found, NULL, err))
        return false;
    weigh(self, how->settings, found, sample->count);
    return true;
}

static bool try_encoding(void *owner, const bs_layout *layout, const bs_bytes *rows, size_t count,
                         size_t *found, bs_error *err)
{
    search *self = owner;
    char settings[sizeof self->known.settings];

    if (!bs_live_look_up(self->session, layout, rows, count, found, NULL, err))
        return false;
    bs_encoding_describe(layout->format, layout->encoding, settings, sizeof settings);
    weigh(self, settings, *found, count);
    return true;
}

static bool try_all(search *self, bs_member_list *absent, bs_member_list *sample, bs_error *err)
{
    const bs_layout *layout = &self->live->layout;

    for (const spelling *how = SPELLINGS; how < SPELLINGS + BS_COUNT(SPELLINGS); how++)
        if (!draw_sample(how, absent, sample, err) || !try_spelling(self, how, sample, err))
            return false;
    return !layout->format->typed
           || (draw_sample(&AS_IT_IS, absent, sample, err)
               && bs_encoding_search_vary(self->session->spec, &self->live->live, layout->encoding,
                                          (bs_finder){try_encoding, self}, sample, &(bs_finding){0},
                                          err));
}

bool bs_spelling_search(bs_session *session, const bs_live_stats *live, bs_member_list *absent,
                        bs_misspelling *evidence, bs_error *err)
{
    search self = {session, live, .known = *evidence};
    BS_SCOPED(bs_member_list) sample = {0};
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
    locale_t before = uselocale(utf8);
    const bool ok = try_all(&self, absent, &sample, err);

    (void)uselocale(before);
    if (utf8)
        freelocale(utf8);
    *evidence = self.known.score > self.best_other.score ? self.known : self.best_other;
    return ok;
}
