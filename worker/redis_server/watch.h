/* Finds the adds to one key in the lines that MONITOR sends. Nothing here does I/O. The lines hold
 * other applications' data, so no error quotes an argument. */
#ifndef BS_REDIS_SERVER_WATCH_H
#define BS_REDIS_SERVER_WATCH_H

#include "runtime/member_list.h"

typedef struct {
    /* The caller sets these, and zeroes the rest. */
    int64_t database;
    bs_bytes key, lease; /* the live key, and that of its lease */
    bool has_bits;       /* the filter is a string; false for a BF.* key */

    /* These are the results. The caller frees `adds`. */
    bs_member_list adds;   /* bit offsets in decimal, or the members of a BF.* key */
    int64_t calls;         /* add commands seen, on any key and in any database */
    int64_t step;          /* the number of the lease's last write that was seen */
    int64_t calls_at_step; /* what `calls` was at that write */
} bs_watch;

/* The commands that `calls` counts, separated by spaces. */
const char *bs_watch_commands(const bs_watch *watch);

/* Reads one line without its CRLF, and overwrites it in doing so. Fails if the command may have
 * changed the key in a way that `adds` cannot express. */
bool bs_watch_read(bs_watch *watch, uint8_t *line, size_t size, bs_error *err);

#endif
