/* A suspect is a member that `verify` has found in the source and not in the live filter. This is a
 * set of them. Nothing here does I/O. */
#ifndef BS_INSPECT_SUSPECTS_H
#define BS_INSPECT_SUSPECTS_H

#include "runtime/index.h"
#include "runtime/member_list.h"

/* Starts as {0}. */
typedef struct {
    bs_member_list list;
    bs_index index; /* has each member of the list as a key */
} bs_suspects;

/* Copies the member, unless it is there already. */
bool bs_suspects_add(bs_suspects *suspects, bs_bytes member, bs_error *err);
/* Frees `suspects`, and moves the members of `remaining` into it. */
void bs_suspects_replace(bs_suspects *suspects, bs_suspects *remaining);
void bs_suspects_free(bs_suspects *suspects);

#endif
