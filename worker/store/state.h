/* A filter's state: the hash in Redis that records its last rebuild, its last recheck and the
 * failures since. README.md lists the stored fields. */
#ifndef BS_STORE_STATE_H
#define BS_STORE_STATE_H

#include "store/lease.h"
#include "store/nodes.h"

enum { BS_STATE_VERSION = 1, BS_WITNESSES = 32 };

/* Describes the filter that we last published, for the formats that have no header to do so. The
 * swap writes these fields in the same step as the filter, so bs_state_write leaves them alone. */
typedef struct {
    char format[16];
    int64_t bits;
    int64_t hashes;
    int64_t items;    /* a BF.* filter's count of members */
    int64_t reserved; /* a BF.* filter's capacity */
    /* For a string, the offsets of some bits that were set, with spaces between (witness.h). */
    char witnesses[11 * BS_WITNESSES];
} bs_published;

/* Evidence that the application spells its members in another way than the config does. */
typedef struct {
    char settings[96]; /* the setting under which the absent rows are found; or empty */
    double score;      /* about how many more absent rows were found that way than were not */
} bs_misspelling;

/* Where the rechecks have got to. A rebuild counts as one, since it also reads every row. */
typedef struct {
    int64_t checked_ms; /* when the last successful recheck began */
    int64_t read_ms;    /* the same, for the last one that had to read the table */
    int64_t owed;       /* 1 if rows are known to be absent, so that the next one is due at once */
    int64_t cost_us;    /* how long the last one occupied the servers */
    int64_t members;    /* the live filter's estimated count after it */

    int64_t restored_total; /* the absent rows that rechecks have ever added */
    int64_t restored;       /* those since the last successful rebuild */
    /* New rows since that rebuild that the application added just as we spell them. */
    int64_t confirmed;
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

/* This is all zero for a filter that no worker has seen. Times are milliseconds since the epoch. */
struct bs_state {
    int64_t generation; /* the number of successful rebuilds */

    /* These describe the live filter, as the last successful rebuild left it. If we have only added
     * to a filter and never rebuilt it, just `rows`, `settings` and `type` are set. A follower
     * updates `rows` and `followed_ms`. */
    int64_t started_ms;
    int64_t finished_ms;
    int64_t rows;
    int64_t bytes;
    int64_t capacity;
    double error_rate;
    int64_t settings;  /* a digest of the settings that decide the filter's contents */
    int64_t selection; /* a digest of those that decide its members and their bytes */
    bs_nodes_digest nodes;
    char type[16];           /* the members' Java type, as the config spells it */
    int64_t dropped, gained; /* members that the swap removed, and that it added */
    int64_t overcount;       /* `rows`, less the distinct members that it published */
    int64_t bias;        /* by how much a count from its bits or counter overstated those members */
    int64_t repeats;     /* how many rebuilds in quick succession no schedule or person asked for */
    int64_t followed_ms; /* when a follower last made progress, or 0 */

    int64_t unsettled; /* 1 from just before a swap until all that it missed has been put back */

    bs_recheck_state recheck;

    bs_failures failures;
    bs_published published;
};

/* The part of a state that a daemon also holds in its own memory. A flush of Redis loses a filter's
 * shape together with the filter, and the config may not give that shape. */
struct bs_last_shape {
    bs_published published;
    int64_t capacity;
    double error_rate;
};

/* Copies the shape from the state, if that has one. */
void bs_last_shape_update(bs_last_shape *shape, const bs_state *state);

/* Fails for a state that a later version of bloomswap wrote. */
bool bs_state_read(bs_store *store, bs_state *state, bs_error *err);
bool bs_state_write(bs_lease *lease, const bs_state *state, bs_error *err);
/* Sets `unsettled`, as a numbered write: a Redis that loses the mark refuses the step after it. */
bool bs_state_mark(bs_lease *lease, bs_error *err);
bool bs_state_write_published(bs_lease *lease, const bs_published *published, bs_error *err);

/* Three fields of the hash are lists of any length. They are not in bs_state, so that only the code
 * that needs one reads it. */
#define BS_STATE_IDLE "idle"     /* the transactions that are no longer waited for */
#define BS_STATE_TABLES "tables" /* each table's rows at the last successful rebuild */
#define BS_STATE_MARKS "marks"   /* `read_ms`, and the source's mark from before that read */

/* Appends the value of one of those fields to `list`. */
bool bs_state_read_list(bs_store *store, const char *name, bs_buffer *list, bs_error *err);
bool bs_state_write_list(bs_lease *lease, const char *name, const char *list, bs_error *err);

/* Appends the names and values of these fields to the last queued command, which is a swap. */
void bs_state_queue_published(bs_store *store, const bs_published *published);

#endif
