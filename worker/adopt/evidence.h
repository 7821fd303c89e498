/* How sure one can be that a column is the source of a filter. Pure.
 *
 * That the filter holds a column's members shows little: it also holds those of any column that
 * copies some of them, and a rebuild from there would lose the rest. So the column must account for
 * the filter's members, too. */
#ifndef BS_ADOPT_EVIDENCE_H
#define BS_ADOPT_EVIDENCE_H

#include "base/bytes.h"

typedef struct {
    size_t sampled, found; /* distinct members of the column; those of them in the filter */
    size_t odd_misses;     /* among the rows with capitals, accents or white space at an end */
    double chance;         /* the share of non-members that the filter finds */
    double members;        /* in the filter */
    double values;         /* distinct, in the column */
    double deleted;        /* rows that its table has lost, as far as PostgreSQL remembers */
    bool other_range;      /* it holds integers, and the filter's end elsewhere */
    bool names_table, names_column; /* the key does */
    bool table_given, member_given; /* by the user */
} bs_evidence;

typedef enum { BS_UNCLEAR, BS_LIKELY, BS_SURE } bs_confidence;

/* Whether the filter holds most of a sample, and luck is no explanation of that. */
bool bs_sample_is_held(size_t found, size_t sampled, double chance);

/* How many of the filter's members are in the column. */
double bs_evidence_held(const bs_evidence *evidence);
/* How many are in neither it nor the rows that it has lost; 0 if the estimate's error explains
 * them.
 */
double bs_evidence_unexplained(const bs_evidence *evidence);
/* Whether the filter lacks some of the rows. The application may spell those in another way, and
 * the `encoding` guard does not notice a few. */
bool bs_evidence_has_strays(const bs_evidence *evidence);
bs_confidence bs_evidence_confidence(const bs_evidence *evidence);

/* Whether the first is the better of two columns; neither may be. */
bool bs_evidence_beats(const bs_evidence *one, const bs_evidence *other);

/* Whether a key has a name in it, whatever the case and the punctuation, in the plural or not. */
bool bs_key_mentions(bs_bytes key, const char *name);

#endif
