/* A column that could be the source of a filter, and the small queries that `init` runs on it. Each
 * read of a table is a short, read-only transaction, after which we sleep for as long as it took.
 * If PostgreSQL refuses such a read, or it takes too long, that is logged and the function succeeds
 * with no rows. */
#ifndef BS_ADOPT_COLUMN_H
#define BS_ADOPT_COLUMN_H

#include "runtime/member_list.h"
#include "source/source.h"

/* A spelling is what an application may do to a text before it adds it. BS_LOWER_CASE and
 * BS_TRIMMED are flags, so there are BS_SPELLINGS combinations. */
enum { BS_AS_IT_IS = 0, BS_LOWER_CASE = 1, BS_TRIMMED = 2, BS_SPELLINGS = 4 };
typedef unsigned bs_spelling;

/* The connection to one of the databases that are searched. */
typedef struct {
    bs_source_spec spec; /* has a dummy query, since it serves only to connect */
    bs_source *source;   /* for its connection and its settings */
    bs_waiter *waiter;
    size_t number; /* from 0, in the order in which the user gave them */
} bs_searched_database;

typedef struct {
    const bs_searched_database *database;
    char *table; /* the table's name as SQL, with its schema */
    /* For a table with a number in its name, the pattern that matches all tables that differ only
     * in that number. Otherwise it is empty. */
    char *pattern;
    char *table_name, *name; /* both unquoted; `name` is the column's, or the user's --member */
    char *sql[BS_SPELLINGS]; /* the SQL for each spelling; NULL if the type has no such spelling */
    bs_member_type type;
    bool is_in_table;                  /* false for a view, which has no pages to sample */
    uint64_t rows, deleted;            /* the table's live and deleted rows, by its statistics */
    bs_member_list sample[BS_TRIMMED]; /* a few distinct members, as they are and in lower case */
} bs_column;

void bs_column_free(bs_column *column);

/* Whether these are the same column in two shards. Shards are tables whose names differ only in a
 * number, or tables of the same name in different databases. */
bool bs_columns_are_shards(const bs_column *one, const bs_column *other);

enum { BS_MOST_COLUMNS = 100 };

/* Fills the samples of at most BS_MOST_COLUMNS columns of one table. Sets `failed` if the query was
 * given up. */
bool bs_columns_sample(bs_column *columns, size_t count, bool *failed, bs_error *err);
/* Reads at most `rows` members from all over the table, and PostgreSQL's hash of each in the same
 * order. */
bool bs_column_sample(const bs_column *column, bs_spelling spelling, size_t rows,
                      bs_member_list *members, bs_member_list *hashes, bs_error *err);
/* Takes `hashes` from bs_column_sample of another column, and adds to `found` those that belong to
 * a member of this column too. Sets `failed` if the query was given up. */
bool bs_column_find_hashes(const bs_column *column, bs_spelling spelling, bs_member_list *hashes,
                           bs_member_list *found, bool *failed, bs_error *err);
/* Reads some odd rows, which are those with capitals, accents or white space at an end. members[s]
 * gets them in spelling s. */
bool bs_column_read_odd_rows(const bs_column *column, bs_member_list members[BS_SPELLINGS],
                             bs_error *err);
/* Reads the column's largest values, in descending order. */
bool bs_column_read_largest(const bs_column *column, bs_member_list *members, bs_error *err);
/* Estimates the number of distinct members. If in doubt, the estimate is too low. */
bool bs_column_count(const bs_column *column, bs_spelling spelling, double *count, bs_error *err);

/* Finds out which captures the table allows. Sets `may_install` if the role may install a trigger,
 * and appends to `growing` the name of an indexed column that suits a column capture, if there is
 * one. */
bool bs_column_find_captures(const bs_column *column, bool *may_install, bs_buffer *growing,
                             bs_error *err);
/* If the table has a column that marks rows as deleted, adds the number of such rows to `rows`, and
 * sets `not_deleted` to the SQL condition that leaves them out. */
bool bs_column_find_deleted(const bs_column *column, bs_buffer *not_deleted, double *rows,
                            bs_error *err);

#endif
