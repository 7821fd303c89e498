#include "redis/cluster.h"

#include "base/decimal.h"

/* A node that does not know a host gives nothing, or "?". */
static bool resolve(bs_bytes host, int64_t port, const bs_address *sender, bs_address *address)
{
    if (host.size > 0 && !bs_bytes_equal(host, bs_text("?")))
        return bs_address_set(address, host, port);
    if (sender->port == 0) {
        *address = *sender;
        return true;
    }
    return bs_address_set(address, bs_text(sender->host), port);
}

bool bs_cluster_range(const bs_reply *element, const bs_address *sender, bs_slot_range *range)
{
    int64_t first = bs_reply_int(bs_reply_at(element, 0));
    int64_t last = bs_reply_int(bs_reply_at(element, 1));
    const bs_reply *primary = bs_reply_at(element, 2);

    if (first < 0 || first > last || last >= BS_REDIS_SLOTS || bs_reply_count(primary) < 2)
        return false;
    range->first = (unsigned)first;
    range->last = (unsigned)last;
    return resolve(bs_reply_bytes(bs_reply_at(primary, 0)), bs_reply_int(bs_reply_at(primary, 1)),
                   sender, &range->primary);
}

/* An IPv6 host comes without brackets, so the port starts at the last colon. */
bool bs_cluster_redirect(const bs_reply *reply, const bs_address *sender, bs_address *target)
{
    const char *space = strrchr(bs_reply_text(reply), ' ');
    const char *colon = space ? strrchr(space, ':') : NULL;
    int64_t port;

    if (!colon || !bs_decimal_read(bs_text(colon + 1), &port))
        return false;

    bs_bytes host = {(const uint8_t *)space + 1, (size_t)(colon - space - 1)};
    return resolve(host, port, sender, target);
}
