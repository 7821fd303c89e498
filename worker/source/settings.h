/* Where a filter's members come from. Texts are borrowed; NULL means "not set". */
#ifndef BS_SOURCE_SETTINGS_H
#define BS_SOURCE_SETTINGS_H

#include <stdint.h>

/* By pages, where the source allows it, or else in one sequential COPY. Pages go through all of
 * shared_buffers, so `auto` takes them only where PostgreSQL's own scan would too. */
typedef enum { BS_SCAN_AUTO, BS_SCAN_PAGES, BS_SCAN_SEQUENTIAL } bs_scan_method;

/* One source. A filter's members are the union of a list of them. */
typedef struct bs_source_spec {
    const char *postgres; /* libpq URI or conninfo; "" leaves it all to the PG* variables */
    const char *replica;  /* scan here instead */
    const char *table;    /* or a pattern; with member, and perhaps where; or else query */
    const char *member;
    const char *where;
    const char *query;
    const struct bs_source_spec *next; /* or NULL */

    /* The rest count in the first of a list alone. */
    bs_scan_method scan;
    uint32_t jobs;      /* connections that scan */
    uint64_t scan_rate; /* rows a second; 0: no limit */
    int64_t max_lag_ms; /* how far behind a standby may be */
    /* From `capture`: the set is being written, so no standby or materialized view will do. */
    bool captured;
    bool one_table; /* likewise: it cannot serve a pattern */
    bool one_type;  /* from `format`: a member's bytes depend on its type, which is not set */
} bs_source_spec;

/* How one piece of work uses them. */
typedef enum {
    BS_SOURCE_AS_SET = 0,
    BS_SOURCE_NO_REPLICA = 1 << 0, /* scan the primaries, whatever the settings say */
    /* Where one of several tables or databases fails, go on with the others. */
    BS_SOURCE_BEST_EFFORT = 1 << 1,
} bs_source_options;

#define BS_SEVERAL_TABLES_REMEDY                                                                   \
    "set capture: reread and no follow, with monitor: true if no member may ever be absent"

#endif
