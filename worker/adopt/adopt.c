#include "adopt/adopt.h"

#include "output/output.h"
#include "store/identify.h"
#include "store/keyspace.h"

typedef struct {
    const bs_spec *spec;
    bs_context context;
    bs_waiter waiter;
    bs_redis *redis;
    bs_catalog catalog;
    bs_member_list keys; /* the filters' keys, with those that the user named first */
    const char *new_key; /* a key that the user named and that does not exist, or NULL */
    size_t unmatched;
    bs_proposal *proposal;
} adopter;

static bool describes_a_filter(const bs_spec *spec)
{
    return spec->source.table && spec->source.member;
}

static bool add_named_key(adopter *self, const char *name, bs_error *err)
{
    BS_SCOPED(bs_buffer) serialized = {0};
    bs_identity found = {0};
    bool ok = bs_identify(self->redis, bs_text(name), &found, err)
              && bs_find_serialized(self->redis, bs_text(name), &serialized, err);

    if (ok && found.exists)
        ok = bs_member_list_add_new(&self->keys, bs_text(name), err);
    if (ok && serialized.size > 0)
        ok = bs_member_list_add_new(&self->keys, bs_buffer_bytes(&serialized), err);

    const bool is_new = !found.exists && serialized.size == 0;
    if (!ok || !is_new)
        return ok;
    if (self->new_key || !describes_a_filter(self->spec))
        return bs_fail(err, BS_ERR_FAILED,
                       "check the key and the database in the URL; for one new filter, give "
                       "--table and --member too",
                       "there is no key %s that the Redis user may read", name);
    self->new_key = name;
    return true;
}

/* Searches Redis for filters. If Redis denies SCAN, that is only a warning when the user has named
 * a key or described a new filter. */
static bool search_redis(adopter *self, bs_error *err)
{
    const bool needed = self->keys.count == 0 && !describes_a_filter(self->spec);

    if (bs_keyspace_search(self->redis, &self->waiter, &self->keys, err))
        return true;
    if (err->kind != BS_ERR_REFUSED)
        return false;
    err->kind = BS_ERR_FAILED;
    if (!needed)
        bs_log(BS_WARNING, NULL, "%s", err->cause);
    return !needed;
}

static bool adopt_filter(adopter *self, bs_bytes key, bs_error *err)
{
    bs_spec spec = *self->spec;
    bs_identity found;
    bs_unknown_filter filter = {0};
    BS_SCOPED(bs_matches) matches = {0};

    if (!bs_identify(self->redis, key, &found, err))
        return false;
    spec.key = key;
    spec.format = found.format;

    bool ok = bs_unknown_filter_open(&filter, &spec, self->context.observer, err)
              && bs_matches_find(&filter, &self->catalog, &matches, err);
    const bs_match *match = ok ? bs_matches_choose(&matches) : NULL;

    if (match)
        ok = bs_propose_adoption(self->proposal, &filter, match, &self->catalog, err);
    else if (ok)
        bs_explain_no_match(&filter, &matches, &self->catalog);
    else if (err->kind == BS_ERR_FAILED)
        bs_log(BS_WARNING, bs_key_label_of(key).text, "passed over: %s", err->cause);
    self->unmatched += !match;
    bs_unknown_filter_close(&filter);
    return ok || (!match && err->kind == BS_ERR_FAILED);
}

/* Proposes a new native filter. Its key is the table's name, unless the user chose one. */
static bool propose_native(adopter *self, bs_error *err)
{
    const char *key = self->new_key ? self->new_key : self->catalog.columns->table_name;
    bs_identity found;

    if (!bs_identify(self->redis, bs_text(key), &found, err))
        return false;
    if (found.exists)
        return bs_fail(err, BS_ERR_FAILED, "name a new key with --key",
                       "key %s, which a new filter would get, is in use", key);
    bs_propose_native(self->proposal, &self->catalog, bs_text(key));
    return true;
}

static bool conclude(const adopter *self, bs_error *err)
{
    static const char narrow[] =
        "give the source with --table and --member, which may be an "
        "expression such as \"'user:' || id\"; for a new filter, add a --key that is not in use";

    if (self->proposal->filters.size > 0 && self->unmatched > 0)
        bs_log(BS_WARNING, NULL, "the config leaves out what has no clear match; %s", narrow);
    if (self->proposal->filters.size > 0)
        return true;
    if (self->unmatched > 0)
        return bs_fail(err, BS_ERR_FAILED, narrow, "no filter has a clear match");
    return bs_fail(err, BS_ERR_FAILED,
                   "check the database in the URL, name a Guava, go-zero or bitmap key with --key, "
                   "or describe a new filter with --table and --member",
                   "found no Redisson or BF.* filter in Redis");
}

static bool adopt(adopter *self, const bs_words *names, bs_error *err)
{
    if (!bs_catalog_open(&self->catalog, err))
        return false;
    for (size_t i = 0; i < names->count; i++)
        if (!add_named_key(self, names->items[i], err))
            return false;
    if (!search_redis(self, err)
        || (self->keys.count > 0 && !bs_catalog_sample(&self->catalog, err)))
        return false;
    for (size_t i = 0; i < self->keys.count; i++)
        if (!adopt_filter(self, bs_member_list_items(&self->keys)[i], err))
            return false;

    /* If Redis has filters and --member matches none, that may be a typing mistake. So a new filter
     * is then proposed only if the user named a new key. */
    const bool is_new = self->new_key || (describes_a_filter(self->spec) && self->keys.count == 0);
    return (!is_new || propose_native(self, err)) && conclude(self, err);
}

bool bs_adopt(const bs_spec *spec, const bs_words *keys, bs_observer observer,
              bs_proposal *proposal, bs_error *err)
{
    adopter self = {.spec = spec, .context.observer = observer, .proposal = proposal};

    self.waiter.context = &self.context;
    self.catalog = (bs_catalog){.spec = &spec->source, .waiter = &self.waiter};
    self.redis = bs_redis_new(&spec->redis, err);

    const bool ok = self.redis && adopt(&self, keys, err) && bs_buffer_ok(&proposal->filters, err);
    bs_member_list_free(&self.keys);
    bs_catalog_close(&self.catalog);
    bs_redis_free(self.redis);
    return ok;
}
