#include "runtime/member_list.h"

bool bs_member_list_add(bs_member_list *list, const bs_bytes *members, size_t count, bs_error *err)
{
    for (size_t i = 0; i < count; i++) {
        bs_buffer_append(&list->bytes, members[i].data, members[i].size);
        bs_buffer_append(&list->index, &members[i], sizeof *members);
    }
    if (!bs_buffer_ok(&list->bytes, err) || !bs_buffer_ok(&list->index, err))
        return false;
    list->count += count;
    return true;
}

bool bs_member_list_add_new(bs_member_list *list, bs_bytes member, bs_error *err)
{
    const bs_bytes *items = bs_member_list_items(list);

    for (size_t i = 0; i < list->count; i++)
        if (bs_bytes_equal(items[i], member))
            return true;
    return bs_member_list_add(list, &member, 1, err);
}

bs_bytes *bs_member_list_items(bs_member_list *list)
{
    bs_bytes *items = (bs_bytes *)(void *)list->index.data;
    const uint8_t *next = bs_buffer_bytes(&list->bytes).data;

    /* The pointers are set here and not when a member is added, because the buffer moves as it
     * grows. */
    for (size_t i = 0; i < list->count; i++) {
        items[i].data = next;
        next += items[i].size;
    }
    return items;
}

void bs_member_list_thin(bs_member_list *list, bool (*keep)(void *owner), void *owner)
{
    bs_bytes *items = bs_member_list_items(list);
    size_t kept = 0;

    list->bytes.size = 0;
    for (size_t i = 0; i < list->count; i++) {
        if (!keep(owner))
            continue;
        if (items[i].size > 0)
            memmove(list->bytes.data + list->bytes.size, items[i].data, items[i].size);
        list->bytes.size += items[i].size;
        items[kept++] = items[i];
    }
    list->count = kept;
    list->index.size = kept * sizeof *items;
}

void bs_member_list_clear(bs_member_list *list)
{
    list->count = 0;
    bs_buffer_clear(&list->bytes);
    bs_buffer_clear(&list->index);
}

void bs_member_list_free(bs_member_list *list)
{
    list->count = 0;
    bs_buffer_free(&list->bytes);
    bs_buffer_free(&list->index);
}
