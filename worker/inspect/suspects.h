/* A suspect is a member that `verify` has found in the source and not in the live filter. This is a
 * set of them, of bounded size. Nothing here does I/O. */
#ifndef BS_INSPECT_SUSPECTS_H
#define BS_INSPECT_SUSPECTS_H

#include "base/bytes.h"

enum { BS_MAX_SUSPECTS = 100000 };

typedef struct bs_suspects bs_suspects;

bs_suspects *bs_suspects_new(bs_error *err);
/* Accepts NULL. */
void bs_suspects_free(bs_suspects *suspects);

bool bs_suspects_full(const bs_suspects *suspects);
/* Copies the member, unless it is there already. The set must not be full. */
bool bs_suspects_add(bs_suspects *suspects, bs_bytes member, bs_error *err);

size_t bs_suspects_count(const bs_suspects *suspects);
/* The array is valid until the set next changes. */
const bs_bytes *bs_suspects_members(const bs_suspects *suspects);

/* Marks the member, if it is in the set. */
void bs_suspects_mark(bs_suspects *suspects, bs_bytes member);
/* Drops every member that is not marked, and clears the marks. */
void bs_suspects_keep_marked(bs_suspects *suspects);

#endif
