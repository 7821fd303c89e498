#include "adopt/evidence.h"

#include <ctype.h>
#include <math.h>

#include "live/encoding_search.h"

/* The share of a filter by which two columns must differ, and the members by which the estimate of
 * a small one may be out. */
static const double SLACK = 0.05, FEW = 2;

/* The surprise, in nats, of seeing a share where another is expected. */
static double surprise(double seen, double expected)
{
    return seen > 0 ? seen * log(seen / expected) : 0;
}

bool bs_sample_is_held(size_t found, size_t sampled, double chance)
{
    const double least = 12; /* luck does as well once in 160,000 tries */
    const double share = (double)found / (double)sampled;

    return found > 0 && bs_is_a_match(found, sampled, chance)
           && (double)sampled * (surprise(share, chance) + surprise(1 - share, 1 - chance)) > least;
}

static double share_held(const bs_evidence *evidence)
{
    return ((double)evidence->found / (double)evidence->sampled - evidence->chance)
           / (1 - evidence->chance);
}

double bs_evidence_held(const bs_evidence *evidence)
{
    return evidence->other_range ? 0 : evidence->values * share_held(evidence);
}

double bs_evidence_unexplained(const bs_evidence *evidence)
{
    /* Over three standard deviations of a count by fill, and a little for the table's statistics.
     */
    const double error = sqrt(evidence->members) + evidence->members / 200 + FEW;
    const double rest = evidence->members - bs_evidence_held(evidence) - evidence->deleted;

    return rest > error ? rest : 0;
}

bool bs_evidence_has_strays(const bs_evidence *evidence)
{
    return evidence->found < evidence->sampled || evidence->odd_misses > 0;
}

bs_confidence bs_evidence_confidence(const bs_evidence *evidence)
{
    const double held = bs_evidence_held(evidence), members = evidence->members;
    /* Far more than the filter has means that the count is wrong. */
    const bool holds_most = 2 * held >= members && held <= (1 + 4 * SLACK) * members + FEW;
    const bool fits = holds_most && !bs_evidence_has_strays(evidence);
    const double unexplained = bs_evidence_unexplained(evidence);

    if (fits && unexplained == 0)
        return BS_SURE;
    if ((fits && (evidence->names_table || unexplained <= SLACK * members))
        || (evidence->table_given && (holds_most || evidence->member_given)))
        return BS_LIKELY;
    return BS_UNCLEAR;
}

static int kinship(const bs_evidence *evidence)
{
    return 2 * evidence->names_table + evidence->names_column;
}

static double explained(const bs_evidence *evidence)
{
    return fmin(bs_evidence_held(evidence) + evidence->deleted, evidence->members);
}

bool bs_evidence_beats(const bs_evidence *one, const bs_evidence *other)
{
    const bs_confidence rival = bs_evidence_confidence(other);
    const bool has_more = bs_evidence_held(one) - bs_evidence_held(other) > SLACK * one->members;

    /* An old backup holds more of a filter than its table does, so more is not always better. */
    if (has_more && (rival == BS_UNCLEAR || (rival == BS_LIKELY && kinship(one) >= kinship(other))))
        return true;
    return kinship(one) > kinship(other) && bs_evidence_confidence(one) >= rival
           && explained(one) >= explained(other) - SLACK / 5 * one->members;
}

typedef struct {
    char text[256];
    size_t size;
} letters;

static letters letters_of(bs_bytes text)
{
    letters kept = {0};

    for (size_t i = 0; i < text.size && kept.size < sizeof kept.text - 1; i++)
        if (isalnum(text.data[i]))
            kept.text[kept.size++] = (char)tolower(text.data[i]);
    return kept;
}

bool bs_key_mentions(bs_bytes key, const char *name)
{
    const letters all = letters_of(key);
    letters word = letters_of(bs_text(name));

    if (word.size > 0 && word.text[word.size - 1] == 's')
        word.text[--word.size] = '\0';
    return word.size >= 2 && strstr(all.text, word.text);
}
