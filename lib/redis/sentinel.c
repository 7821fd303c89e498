#include "redis/sentinel.h"

#include "base/clock.h"

/* How often to ask while no Sentinel lets us listen. A silent one makes a caller wait each time. */
enum { ASK_EVERY_MS = 5000 };

/* The Sentinel that leads a failover tells the first at once, and the second only when it has
 * reconfigured every replica. The others tell only the second. */
static const char *const EVENTS[] = {"+promoted-slave", "+switch-master"};

static bool read_primary(const bs_reply *reply, const char *master, bs_address *primary,
                         bs_error *err)
{
    if (!bs_reply_ok(reply, err))
        return false;
    return bs_address_set(primary, bs_reply_bytes(bs_reply_at(reply, 0)),
                          bs_reply_int(bs_reply_at(reply, 1)))
           || bs_fail(err, BS_ERR_FAILED, "use a name that SENTINEL MASTERS lists",
                      "no master is named %s", master);
}

/* The question comes in the same pipeline as the subscriptions, and must come first: a subscribed
 * connection takes no other command. */
static bool ask(bs_sentinels *sentinels, const bs_url *url, bs_address *primary, bs_error *err)
{
    const bs_settings *settings = sentinels->settings;
    const char *master = settings->sentinel.master.data;
    bs_node *node = bs_node_new(&url->address, settings, url, err);
    BS_SCOPED(bs_queue) queue = {0};

    bs_queue_command(&queue, 0, "SENTINEL");
    bs_queue_bytes(&queue, bs_text("get-master-addr-by-name"));
    bs_queue_bytes(&queue, bs_text(master));
    for (size_t i = 0; i < BS_COUNT(EVENTS); i++) {
        bs_queue_command(&queue, 0, "SUBSCRIBE");
        bs_queue_bytes(&queue, bs_text(EVENTS[i]));
    }

    /* An event on the heels of the replies fails the exchange and closes the connection. The
     * answer still stands, and the closed connection marks it as stale. */
    const bool asked = node && bs_node_ask(node, &queue, err);
    const bs_reply *subscription = bs_queue_reply(&queue, BS_COUNT(EVENTS));
    const bool ok =
        (asked || subscription) && read_primary(bs_queue_reply(&queue, 0), master, primary, err);

    if (ok && bs_reply_kind_of(subscription) == BS_REPLY_ARRAY)
        sentinels->listener = node;
    else
        bs_node_free(node);
    return ok;
}

bool bs_sentinels_find(bs_sentinels *sentinels, bs_address *primary, bs_error *err)
{
    const bs_settings *settings = sentinels->settings;

    bs_sentinels_close(sentinels);
    for (size_t tried = 0; tried < settings->sentinel.count; tried++) {
        const size_t i = (sentinels->preferred + tried) % settings->sentinel.count;
        const bool answered = ask(sentinels, &settings->sentinel.urls[i], primary, err);

        sentinels->asked_ms = bs_clock_ms();
        if (answered) {
            sentinels->preferred = i;
            return true;
        }
        if (err->kind == BS_ERR_CANCELLED)
            return false;
    }
    bs_error_prefix(err, "no Sentinel gave the primary's address");
    return false;
}

/* What the event says is not read: it may be about another master, and asking again is cheap. */
bool bs_sentinels_are_stale(const bs_sentinels *sentinels)
{
    if (sentinels->listener)
        return !bs_node_is_connected(sentinels->listener);
    return bs_clock_ms() - sentinels->asked_ms >= ASK_EVERY_MS;
}

void bs_sentinels_close(bs_sentinels *sentinels)
{
    bs_node_free(sentinels->listener);
    sentinels->listener = NULL;
}
