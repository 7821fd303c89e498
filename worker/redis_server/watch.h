/* Finds the adds to one key in the lines that MONITOR sends. Nothing here does I/O. The lines hold
 * other applications' data, so no error quotes an argument. */
#ifndef BS_REDIS_SERVER_WATCH_H
#define BS_REDIS_SERVER_WATCH_H

#include "runtime/member_list.h"

/* Set the first four and leave the rest 0. */
typedef struct {
    int64_t database;
    bs_bytes key, lease; /* the live key, and that of its lease */
    bool has_bits;       /* else it is a BF.* key */

    bs_member_list adds;   /* bit offsets in decimal, or else members; the owner frees it */
    int64_t calls;         /* of the add commands, on any key and database */
    int64_t step;          /* the lease's, as last written: how far the lines have got */
    int64_t calls_at_step; /* those before that write */
} bs_watch;

/* The commands that `calls` counts, separated by spaces. */
const char *bs_watch_commands(const bs_watch *watch);

/* Takes one line without its CRLF, and overwrites it. Fails if it may have given the key a member
 * that is not in `adds`. */
bool bs_watch_read(bs_watch *watch, uint8_t *line, size_t size, bs_error *err);

#endif
