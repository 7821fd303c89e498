#include "inspect/suspects.h"

bool bs_suspects_add(bs_suspects *suspects, bs_bytes member, bs_error *err)
{
    return bs_index_get(&suspects->index, member)
           || (bs_index_put(&suspects->index, member, "", err)
               && bs_member_list_add(&suspects->list, &member, 1, err));
}

void bs_suspects_replace(bs_suspects *suspects, bs_suspects *remaining)
{
    bs_suspects_free(suspects);
    *suspects = *remaining;
    *remaining = (bs_suspects){0};
}

void bs_suspects_free(bs_suspects *suspects)
{
    bs_member_list_free(&suspects->list);
    bs_index_free(&suspects->index);
}
