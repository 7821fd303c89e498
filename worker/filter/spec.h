/* One filter's settings, with every default applied. Texts are borrowed from the config. */
#ifndef BS_FILTER_SPEC_H
#define BS_FILTER_SPEC_H

#include "capture/kind.h"
#include "format/format.h"
#include "redis/redis.h"
#include "schedule/schedule.h"
#include "source/settings.h"
#include "store/live.h"

typedef enum {
    BS_GUARD_EMPTY,
    BS_GUARD_SHRINK,
    BS_GUARD_OVERWRITE,
    BS_GUARD_MEMORY,
    BS_GUARD_ENCODING,
    BS_GUARD_RESIZE,
    BS_GUARD_COUNT,
} bs_guard;

/* Bit `1U << guard` for each guard in the set. */
typedef unsigned bs_guard_set;

/* Indexed by bs_guard, with NULL at the end. */
extern const char *const bs_guard_names[];

typedef struct {
    const char *name;
    bs_source_spec source;
    /* The config's variables that are not set, or NULL. If there are any, `source` may be
     * incomplete, and must not be used. */
    const char *unset;
    bs_capture_spec capture;

    bs_redis_config redis;
    uint64_t redis_settings; /* the bs_connection_settings of `redis` */
    bool meets_monitors;     /* some filter with the same `redis` has `monitor: true` */
    bs_bytes key;
    const bs_format *format;
    bs_encoding encoding;
    uint64_t capacity; /* 0: auto */
    double error_rate; /* 0: auto */
    double headroom;   /* auto capacity is the rows times 1 + this */
    uint64_t bits;     /* used in place of the three above if the format is sized_in_bits; else 0 */
    uint32_t shards;   /* 0: auto */

    const bs_schedule *schedule; /* NULL: on demand only */
    int64_t follow_ms;           /* the follower's interval; 0: the filter is not followed */
    int64_t recheck_ms;          /* the shortest time between two rechecks; 0: never */
    /* How many filters of the config recheck on the same PostgreSQL server. */
    int64_t filters_on_server;
    int64_t timeout_ms;
    int64_t lease_ms;     /* how long a dead worker's lease and helper keys last */
    uint64_t upload_rate; /* bytes a second; 0: no limit */

    double max_shrink;  /* a fraction of the last success's rows */
    bs_guard_set allow; /* the guards that are lifted */
} bs_spec;

#endif
