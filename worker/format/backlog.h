/* Sets bits all over a large block of memory, faster than one by one. Each bit would be a cache
 * miss, so it waits with the others of its region until there are enough to fetch the region for.
 */
#ifndef BS_FORMAT_BACKLOG_H
#define BS_FORMAT_BACKLOG_H

#include "base/bytes.h"

typedef struct bs_backlog bs_backlog;

/* Takes at most 33 MB. NULL if a block of this size would not gain from one, or memory is short. */
bs_backlog *bs_backlog_new(uint8_t *memory, size_t size);
/* Accepts NULL. */
void bs_backlog_free(bs_backlog *backlog);

/* `offsets` count bits, in SETBIT's order. */
void bs_backlog_add(bs_backlog *backlog, const uint64_t *offsets, size_t count);
/* Sets the bits that are still waiting. Accepts NULL. */
void bs_backlog_flush(bs_backlog *backlog);

#endif
