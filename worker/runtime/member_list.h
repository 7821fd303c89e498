/* Copies of members, kept beyond the call that delivered them. */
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
/* The same for one member, unless the list has it already. For short lists. */
bool bs_member_list_add_new(bs_member_list *list, bs_bytes member, bs_error *err);
/* Lasts until the list changes. */
bs_bytes *bs_member_list_items(bs_member_list *list);
/* Drops each member for which `keep` returns false, in order, and needs no more memory for that. */
void bs_member_list_thin(bs_member_list *list, bool (*keep)(void *owner), void *owner);
/* Empties the list and keeps its memory. */
void bs_member_list_clear(bs_member_list *list);
void bs_member_list_free(bs_member_list *list);

#endif
