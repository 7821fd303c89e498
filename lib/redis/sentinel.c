#include "redis/sentinel.h"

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

static bool ask(const bs_login *login, const char *master, bs_address *primary, bs_error *err)
{
    bs_node *node = bs_node_new(&login->url->address, login, err);
    bs_queue queue = {0};

    bs_queue_command(&queue, 0, "SENTINEL");
    bs_queue_bytes(&queue, bs_text("get-master-addr-by-name"));
    bs_queue_bytes(&queue, bs_text(master));

    bool ok = node && bs_node_ask(node, &queue, err)
              && read_primary(bs_queue_reply(&queue, 0), master, primary, err);
    bs_queue_free(&queue);
    bs_node_free(node);
    return ok;
}

bool bs_sentinel_find(const bs_settings *settings, const bs_patience *patience, size_t *preferred,
                      bs_address *primary, bs_error *err)
{
    for (size_t tried = 0; tried < settings->sentinel.count; tried++) {
        size_t i = (*preferred + tried) % settings->sentinel.count;
        bs_login login = {&settings->sentinel.urls[i], &settings->sentinel.password_file,
                          &settings->tls, patience};

        if (ask(&login, settings->sentinel.master.data, primary, err)) {
            *preferred = i;
            return true;
        }
        if (err->kind == BS_ERR_CANCELLED)
            return false;
    }
    bs_error_prefix(err, "no Sentinel gave the primary's address");
    return false;
}
