/* Judges how sure one can be that a column is the source of a filter. Nothing here does I/O.
 *
 * It is not enough that the filter holds a column's members. The filter also holds those of any
 * column that copies some of them, and a rebuild from that column would lose the rest. So the
 * column must also account for the filter's members. */
#ifndef BS_ADOPT_EVIDENCE_H
#define BS_ADOPT_EVIDENCE_H

#include "base/bytes.h"

typedef struct {
    /* How many distinct members of the column were looked up, and how many of them the filter
     * holds. */
    size_t sampled, found;
    /* How many of the rows with capitals, accents or white space at an end the filter lacks. */
    size_t odd_rows_absent;
    double chance;  /* the filter's false-positive rate */
    double members; /* the estimated number of members in the filter */
    double values;  /* the estimated number of distinct values in the column */
    double deleted; /* rows that its table has lost, as far as PostgreSQL remembers */
    /* The column holds integers, and its largest ones are not the filter's largest. */
    bool ids_end_elsewhere;
    bool end_is_unknown; /* it holds integers, and the read of its largest ones was given up */
    /* The filter's key contains the name of the table, or of the column. */
    bool names_table, names_column;
    bool table_given, member_given; /* the user gave --table, or --member */
} bs_evidence;

typedef enum { BS_UNCLEAR, BS_LIKELY, BS_SURE } bs_confidence;

/* Whether the filter holds most of a sample, and luck is no explanation of that. */
bool bs_sample_is_held(size_t found, size_t sampled, double chance);

/* Estimates how many of the filter's members are in the column. */
double bs_evidence_held(const bs_evidence *evidence);
/* Estimates how many of the filter's members are neither in the column nor among its table's
 * deleted rows. Returns 0 if that is within the error of the estimates. */
double bs_evidence_unexplained(const bs_evidence *evidence);
/* Whether the filter lacks some of the rows. The application may spell those in another way, and
 * the `encoding` guard does not notice a few. */
bool bs_evidence_has_absent_rows(const bs_evidence *evidence);
bs_confidence bs_evidence_confidence(const bs_evidence *evidence);

/* Whether the first column is clearly a better match than the second. It can be that neither beats
 * the other. */
bool bs_evidence_beats(const bs_evidence *one, const bs_evidence *other);

/* Whether a key contains a name. Case, punctuation and a final s of the name are ignored. */
bool bs_key_mentions(bs_bytes key, const char *name);

#endif
