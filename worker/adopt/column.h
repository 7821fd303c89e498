/* A column in which a filter's members may be, and small reads of it. Each read is a short,
 * read-only transaction, after which PostgreSQL rests for as long as it worked. One that PostgreSQL
 * refuses, or that takes too long, is logged and reads nothing. */
#ifndef BS_ADOPT_COLUMN_H
#define BS_ADOPT_COLUMN_H

#include "runtime/member_list.h"
#include "source/source.h"

/* The last two are flags, which can be combined. */
enum { BS_AS_IT_IS = 0, BS_LOWER_CASE = 1, BS_TRIMMED = 2, BS_SPELLINGS = 4 };
typedef unsigned bs_spelling;

/* One database. */
typedef struct {
    bs_source_spec spec; /* which only has to reach the primary */
    bs_source *source;   /* for its connection and its settings */
    bs_waiter *waiter;
    size_t number; /* from 0, in the order in which the user gave them */
} bs_reader;

typedef struct {
    const bs_reader *reader;
    char *table;   /* as SQL, with its schema */
    char *pattern; /* of the tables that are numbered like it; empty if it has no number */
    char *table_name, *name; /* unquoted; `name` is what `member` would say */
    char *sql[BS_SPELLINGS]; /* NULL where there is no such spelling */
    bs_member_type type;
    bool is_in_table;                  /* and not in a view, which has no pages to sample */
    uint64_t rows, deleted;            /* by the table's statistics */
    bs_member_list sample[BS_TRIMMED]; /* a few distinct members, as they are and in lower case */
} bs_column;

void bs_column_free(bs_column *column);

/* Whether they are the same column of two shards: tables with one name, but for their numbers. */
bool bs_columns_are_shards(const bs_column *one, const bs_column *other);

enum { BS_MOST_COLUMNS = 100 };

/* Fills the samples of at most BS_MOST_COLUMNS columns of one table. */
bool bs_columns_sample(bs_column *columns, size_t count, bool *failed, bs_error *err);
/* At most `rows` members from all over the table, and a hash of each in the same order. */
bool bs_column_sample(const bs_column *column, bs_spelling spelling, size_t rows,
                      bs_member_list *members, bs_member_list *hashes, bs_error *err);
/* Adds to `found` those of such hashes that are of its members. Sets `failed` if it cannot tell. */
bool bs_column_find_hashes(const bs_column *column, bs_spelling spelling, bs_member_list *hashes,
                           bs_member_list *found, bool *failed, bs_error *err);
/* Some members that an application may spell in another way, in each spelling. */
bool bs_column_read_odd_rows(const bs_column *column, bs_member_list members[BS_SPELLINGS],
                             bs_error *err);
/* The largest members, from the top down. */
bool bs_column_read_largest(const bs_column *column, bs_member_list *members, bs_error *err);
/* About how many distinct members there are; fewer, if in doubt. */
bool bs_column_count(const bs_column *column, bs_spelling spelling, double *count, bs_error *err);

/* Sets whether the role may install a trigger, and appends an indexed column that grows, if any. */
bool bs_column_find_captures(const bs_column *column, bool *may_install, bs_buffer *growing,
                             bs_error *err);
/* If its table marks rows as deleted, adds their number to `rows`, and sets `kept` to the condition
 * that leaves them out. */
bool bs_column_find_deleted(const bs_column *column, bs_buffer *kept, double *rows, bs_error *err);

#endif
