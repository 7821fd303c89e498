/* A list that owns copies of members, for those that are needed after the call that delivered
 * them. */
#ifndef BS_RUNTIME_MEMBER_LIST_H
#define BS_RUNTIME_MEMBER_LIST_H

#include "base/bytes.h"

/* Starts as {0}. */
typedef struct {
    size_t count;
    bs_buffer bytes; /* the members, end to end */
    bs_buffer index; /* a bs_bytes for each */
} bs_member_list;

bool bs_member_list_add(bs_member_list *list, const bs_bytes *members, size_t count, bs_error *err);
/* Adds one member, unless the list has it already. It searches the whole list, so it suits short
 * ones. */
bool bs_member_list_add_new(bs_member_list *list, bs_bytes member, bs_error *err);
/* Returns the members as an array, which is valid until the list changes. Each call walks the whole
 * list. */
bs_bytes *bs_member_list_items(bs_member_list *list);
/* Calls `keep` once for each member, in order, and drops the member if it returns false. This
 * allocates nothing. */
void bs_member_list_thin(bs_member_list *list, bool (*keep)(void *owner), void *owner);
/* Empties the list and keeps its memory. */
void bs_member_list_clear(bs_member_list *list);
void bs_member_list_free(bs_member_list *list);

#endif
