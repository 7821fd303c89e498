/* Where a filter's members come from. Texts are borrowed; NULL means "not set". */
#ifndef BS_SOURCE_SETTINGS_H
#define BS_SOURCE_SETTINGS_H

#include <stdint.h>

/* How a table is scanned: by ranges of pages where the source allows that, or in one sequential
 * COPY. A scan by pages passes through all of shared_buffers, so `auto` chooses it only for a table
 * so small that PostgreSQL's own scan would do the same. */
typedef enum { BS_SCAN_AUTO, BS_SCAN_PAGES, BS_SCAN_SEQUENTIAL } bs_scan_method;

/* One source. A filter's members are the union of a list of them. */
typedef struct bs_source_spec {
    const char *postgres; /* libpq URI or conninfo; "" leaves it all to the PG* variables */
    const char *replica;  /* a standby to scan in place of `postgres` */
    const char *table; /* a name or a pattern; a source has either this and `member`, or `query` */
    const char *member;
    const char *where;
    const char *query;
    const struct bs_source_spec *next; /* or NULL */

    /* The remaining fields apply to the whole list, and are read only from its first entry. */
    bs_scan_method scan;
    uint32_t jobs;      /* connections that scan */
    uint64_t scan_rate; /* rows a second; 0: no limit */
    int64_t max_lag_ms; /* how far behind a standby may be */
    /* The filter has a capture, so the set is being written. `postgres` must then be a primary, and
     * the source must not read a materialized view. */
    bool captured;
    bool one_table; /* the capture serves only one table, so a pattern is an error */
    bool one_type;  /* the format hashes by type and `type` is not set, so all tables must agree */
} bs_source_spec;

/* Flags for how one piece of work uses its sources. */
typedef enum {
    BS_SOURCE_AS_SET = 0,
    BS_SOURCE_NO_REPLICA = 1 << 0, /* scan the primaries, whatever the settings say */
    /* Where one of several tables or databases fails, go on with the others. */
    BS_SOURCE_BEST_EFFORT = 1 << 1,
} bs_source_options;

#define BS_SEVERAL_TABLES_REMEDY                                                                   \
    "set capture: reread and no follow, with monitor: true if no member may ever be absent"

#endif
