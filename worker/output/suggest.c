#include "output/suggest.h"

#include <ctype.h>

enum { LONGEST = 64 };

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b) || (a == '-' && b == '_')
           || (a == '_' && b == '-');
}

/* Insertions, deletions, replacements and swaps of neighbours, over the first LONGEST bytes. */
static size_t distance(const char *a, const char *b)
{
    size_t rows = strnlen(a, LONGEST);
    size_t columns = strnlen(b, LONGEST);
    uint8_t cost[LONGEST + 1][LONGEST + 1] = {{0}};

    for (size_t i = 0; i <= rows; i++) {
        for (size_t j = 0; j <= columns; j++) {
            size_t best = i + j;

            if (i > 0 && j > 0) {
                best = bs_min(cost[i - 1][j], cost[i][j - 1]) + 1;
                best = bs_min(best, cost[i - 1][j - 1] + (same(a[i - 1], b[j - 1]) ? 0U : 1U));
            }
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = bs_min(best, cost[i - 2][j - 2] + 1U);
            cost[i][j] = (uint8_t)best;
        }
    }
    return cost[rows][columns];
}

/* "postgres_url" for "postgres", or "error" for "error_rate". */
static bool one_starts_the_other(const char *a, const char *b)
{
    size_t size = 0;

    while (a[size] && b[size] && same(a[size], b[size]))
        size++;
    return size >= 3 && (!a[size] || !b[size]);
}

const char *bs_suggest(const char *word, const char *const *known)
{
    const char *nearest = NULL;
    size_t least = SIZE_MAX;
    size_t tolerance = (strnlen(word, LONGEST) + 1) / 3;

    for (; *known; known++) {
        size_t edits = distance(word, *known);

        if (edits < least && (edits <= tolerance || one_starts_the_other(word, *known))) {
            nearest = *known;
            least = edits;
        }
    }
    return nearest;
}

void bs_suggest_remedy(bs_error *err, const char *word, const char *const *known)
{
    const char *nearest = bs_suggest(word, known);
    BS_SCOPED(bs_buffer) list = {0};

    if (nearest) {
        bs_error_remedy(err, "did you mean \"%s\"?", nearest);
        return;
    }
    for (; *known && list.size < BS_ERROR_TEXT; known++)
        bs_buffer_printf(&list, "%s%s", list.size ? ", " : "", *known);
    bs_error_remedy(err, "use one of: %s", bs_buffer_text(&list));
}
