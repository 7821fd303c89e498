#include "adopt/evidence.h"

#include <ctype.h>
#include <math.h>

#include "live/encoding_search.h"

/* SLACK is the share of a filter's members below which a difference between two counts means
 * nothing. FEW is the number of members by which the estimate for a small filter may be wrong. */
static const double SLACK = 0.05, FEW = 2;

/* One term of the Kullback-Leibler divergence, in nats, between the share that was seen and the
 * share that was expected. */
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
    return evidence->ids_end_elsewhere ? 0 : evidence->values * share_held(evidence);
}

double bs_evidence_unexplained(const bs_evidence *evidence)
{
    /* The error allows for over three standard deviations of a count that is estimated from the set
     * bits, and a little more for the table's statistics. */
    const double error = sqrt(evidence->members) + evidence->members / 200 + FEW;
    const double rest = evidence->members - bs_evidence_held(evidence) - evidence->deleted;

    return rest > error ? rest : 0;
}

bool bs_evidence_has_absent_rows(const bs_evidence *evidence)
{
    return evidence->found < evidence->sampled || evidence->odd_rows_absent > 0;
}

bs_confidence bs_evidence_confidence(const bs_evidence *evidence)
{
    const double held = bs_evidence_held(evidence), members = evidence->members;
    /* If the column seems to account for far more members than the filter has, one of the counts is
     * wrong. */
    const bool holds_most = 2 * held >= members && held <= (1 + 4 * SLACK) * members + FEW;
    const bool fits = holds_most && !bs_evidence_has_absent_rows(evidence);
    const double unexplained = bs_evidence_unexplained(evidence);

    if (fits && unexplained == 0 && !evidence->end_is_unknown)
        return BS_SURE;
    if ((fits && (evidence->names_table || unexplained <= SLACK * members))
        || (evidence->table_given && (holds_most || evidence->member_given)))
        return BS_LIKELY;
    return BS_UNCLEAR;
}

static int name_score(const bs_evidence *evidence)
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
    if (has_more
        && (rival == BS_UNCLEAR || (rival == BS_LIKELY && name_score(one) >= name_score(other))))
        return true;
    return name_score(one) > name_score(other) && bs_evidence_confidence(one) >= rival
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
