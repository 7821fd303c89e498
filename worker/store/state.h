/* What is known of a filter's past rebuilds: one hash in Redis, beside the filter. */
#ifndef BS_STORE_STATE_H
#define BS_STORE_STATE_H

#include "store/lease.h"
#include "store/nodes.h"

enum { BS_STATE_VERSION = 1, BS_WITNESSES = 32 };

/* What a filter without a header cannot say of itself. The swap writes it, in the same step as the
 * filter, so bs_state_write leaves it alone. */
typedef struct {
    char format[16];
    int64_t bits;
    int64_t hashes;
    int64_t items;    /* of a BF.* filter, by the server's count */
    int64_t reserved; /* its capacity */
    /* Of a string: some set bits' offsets, with spaces between. */
    char witnesses[11 * BS_WITNESSES];
} bs_published;

/* Evidence that the application spells its members in another way than the config does. */
typedef struct {
    char settings[96]; /* under which the live filter holds rows that are absent; or empty */
    double score;      /* about how many more of the absent rows it holds than not */
} bs_misspelling;

/* Where the rechecks have got to. A rebuild counts as one, since it also reads every row. */
typedef struct {
    int64_t checked_ms; /* when the last one began that ended well */
    int64_t read_ms;    /* the same, for the last one that had to read the table */
    int64_t owed;       /* 1 if rows are known to be absent, so that the next one is due at once */
    int64_t cost_us;    /* for how long the last one kept the servers busy */
    int64_t members;    /* in the live filter after it, by its fill or its counter */

    int64_t restored_total;
    int64_t restored;  /* since the last success */
    int64_t confirmed; /* likewise: new rows that the application added just as we spell them */
    bs_misspelling misspelling;

    int64_t failed_ms; /* 0 unless the last one failed */
    char error[BS_ERROR_TEXT];
} bs_recheck_state;

/* The rebuilds that have failed since the last one that succeeded. */
typedef struct {
    int64_t count;

    /* These describe the latest failure. */
    int64_t at_ms;
    int64_t settings; /* the worker's bs_settings_digest */
    /* The worker's BS_VERSION_NUMBER, and a copy of `at_ms`. Versions before 0.3.0 write neither,
     * so `version` counts only while the two times are equal. */
    int64_t version, version_at_ms;
    int64_t lacked_members; /* 1 if the live filter may have lacked members at the time */
    int64_t refused;        /* 1 if a guard refused the swap */
    char error[BS_ERROR_TEXT];
    char remedy[BS_ERROR_TEXT];

    /* These describe the latest refusal, even if another kind of failure has followed it. */
    char guard[16];
    int64_t refused_rows; /* the rows that the refused scan had found */
} bs_failures;

/* All zero for a filter that no worker has seen. Times are milliseconds since the epoch. */
struct bs_state {
    int64_t generation; /* successes so far */

    /* The last success. A filter that has only been added to has `rows`, `settings` and `type`. */
    int64_t started_ms;
    int64_t finished_ms;
    int64_t rows;
    int64_t bytes;
    int64_t capacity;
    double error_rate;
    int64_t settings;  /* a digest of the settings that decide the filter's contents */
    int64_t selection; /* a digest of those that decide its members and their bytes */
    bs_nodes_digest nodes;
    char type[16]; /* the members' Java type, as the config spells it */
    int64_t dropped, gained;
    int64_t overcount;   /* `rows`, less the distinct members that it published */
    int64_t bias;        /* by how many members its fill or its counter overstated them */
    int64_t repeats;     /* it and those just before it that no schedule or person asked for */
    int64_t followed_ms; /* when a follower last made progress, or 0 */

    int64_t unsettled; /* 1 from just before a swap until all that it missed has been put back */

    bs_recheck_state recheck;

    bs_failures failures;
    bs_published published;
};

/* What a daemon keeps of a state in its own memory. A flush takes a filter's shape with it, and the
 * config need not give that. */
struct bs_last_shape {
    bs_published published;
    int64_t capacity;
    double error_rate;
};

/* Leaves `shape` alone unless the state has one. */
void bs_last_shape_update(bs_last_shape *shape, const bs_state *state);

/* Fails for a state that a later version of bloomswap wrote. */
bool bs_state_read(bs_store *store, bs_state *state, bs_error *err);
bool bs_state_write(bs_lease *lease, const bs_state *state, bs_error *err);
/* Sets `unsettled`, as a numbered write: a Redis that loses the mark refuses the step after it. */
bool bs_state_mark(bs_lease *lease, bs_error *err);
bool bs_state_write_published(bs_lease *lease, const bs_published *published, bs_error *err);

/* Three fields are lists of any length, so only those who need them read them. */
#define BS_STATE_IDLE "idle"     /* the transactions that are no longer waited for */
#define BS_STATE_TABLES "tables" /* the rows that each had at the last success */
#define BS_STATE_MARKS "marks"   /* `read_ms`, and the source's mark from before that read */

/* The first appends it. */
bool bs_state_read_list(bs_store *store, const char *name, bs_buffer *list, bs_error *err);
bool bs_state_write_list(bs_lease *lease, const char *name, const char *list, bs_error *err);

/* Appends its fields and values to the last command. */
void bs_state_queue_published(bs_store *store, const bs_published *published);

#endif
