/* Two filters on one Redis key would each replace the other's members with its own. */
#include "base/decimal.h"
#include "config/filter.h"
#include "native/keys.h"

static const char shard_infix[] = ":shard:";

typedef struct {
    bs_loader *loader;
    bs_index owners;     /* from a qualified key to the bs_spec that uses it */
    bs_buffer qualified; /* the last key that was looked up, after its server and its database */
} key_owners;

/* Returns the filter that uses this key on this server, or NULL. */
static const bs_spec *find_owner(key_owners *c, const char *server, bs_bytes key)
{
    bs_buffer_clear(&c->qualified);
    bs_buffer_printf(&c->qualified, "%s\n", server);
    bs_buffer_append(&c->qualified, key.data, key.size);
    return bs_index_get(&c->owners, bs_buffer_bytes(&c->qualified));
}

static size_t key_line(const bs_yaml_entry *filter)
{
    const bs_yaml_entry *key = bs_yaml_find(filter->value, "key");

    /* A merged key's line is above the filter, and is shared with whatever else merged it. */
    return key && key->line > filter->line ? key->line : filter->line;
}

static bool claim_key(key_owners *c, const bs_yaml_entry *filter, const bs_spec *spec,
                      const char *server)
{
    const bs_spec *owner = find_owner(c, server, spec->key);

    if (owner && owner != spec)
        return bs_reject(c->loader, key_line(filter), "give each filter a key of its own",
                         "filters %s and %s both use the Redis key \"%s\"", owner->name, spec->name,
                         bs_key_label_of(spec->key).text);
    return bs_buffer_ok(&c->qualified, c->loader->err)
           && bs_index_put(&c->owners, bs_buffer_bytes(&c->qualified), spec, c->loader->err);
}

/* The size of KEY in "KEY:shard:N", or 0 for a key of any other form. */
static size_t shard_base_size(bs_bytes key)
{
    const uint8_t *colon = memrchr(key.data, ':', key.size);
    const size_t end = colon ? (size_t)(colon + 1 - key.data) : 0;
    size_t infix = strlen(shard_infix);
    int64_t shard = 0;

    if (end <= infix || !bs_decimal_read((bs_bytes){key.data + end, key.size - end}, &shard)
        || shard < 1 || shard >= BS_MAX_SHARDS)
        return 0;
    return memcmp(key.data + end - infix, shard_infix, infix) == 0 ? end - infix : 0;
}

/* The live filter decides how many shards there are, whatever `shards` says, so all are reserved.
 */
static bool check_not_a_shard(key_owners *c, const bs_yaml_entry *filter, const bs_spec *spec,
                              const char *server)
{
    const bs_bytes base = {spec->key.data, shard_base_size(spec->key)};
    const bs_spec *owner = base.size > 0 ? find_owner(c, server, base) : NULL;

    if (owner && bs_storage_of(owner->format)->sharded)
        return bs_reject(c->loader, key_line(filter), "choose a key that does not end in :shard:N",
                         "filter %s: the Redis key \"%s\" is where filter %s keeps a shard",
                         spec->name, bs_key_label_of(spec->key).text, owner->name);
    return bs_buffer_ok(&c->qualified, c->loader->err);
}

typedef bool check_fn(key_owners *c, const bs_yaml_entry *filter, const bs_spec *spec,
                      const char *server);

/* Runs the check for each address of the filter's Redis, since two lists of URLs that share one
 * node name the same cluster. */
static bool at_each_address(check_fn *check, key_owners *c, const bs_yaml_entry *filter,
                            const bs_spec *spec)
{
    BS_SCOPED(bs_buffer) lines = {0};

    /* If a variable in the URL is not set, the URL cannot be parsed, and is compared as it is
     * written. */
    if (c->loader->unset_uses > 0 && spec->redis.url && strstr(spec->redis.url, "${"))
        bs_buffer_printf(&lines, "%s", spec->redis.url);
    else
        bs_redis_config_describe(&spec->redis, &lines);

    bool ok = bs_buffer_ok(&lines, c->loader->err);
    for (char *rest = lines.data; ok && rest;)
        ok = check(c, filter, spec, strsep(&rest, "\n"));
    return ok;
}

bool bs_key_conflicts_check(bs_loader *loader, const bs_yaml_node *filters, const bs_spec *specs)
{
    key_owners c = {.loader = loader};
    const bs_spec *spec = specs;
    bool ok = true;

    for (const bs_yaml_entry *filter = filters->entries; filter && ok; filter = filter->next)
        ok = at_each_address(claim_key, &c, filter, spec++);
    spec = specs;
    for (const bs_yaml_entry *filter = filters->entries; filter && ok; filter = filter->next)
        ok = at_each_address(check_not_a_shard, &c, filter, spec++);
    bs_index_free(&c.owners);
    bs_buffer_free(&c.qualified);
    return ok;
}
