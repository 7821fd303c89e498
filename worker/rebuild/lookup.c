#include "rebuild/lookup.h"

#include <stdlib.h>

#include "store/client.h"

struct bs_lookup {
    bs_redis *redis;
    bs_client *client;
};

bs_lookup *bs_lookup_new(const bs_spec *spec, bs_error *err)
{
    bs_lookup *lookup = bs_alloc(1, sizeof *lookup, err);

    if (!lookup)
        return NULL;
    lookup->redis = bs_redis_new(&spec->redis, err);
    lookup->client = lookup->redis ? bs_client_new(lookup->redis, spec->key, err) : NULL;
    if (lookup->client)
        return lookup;
    bs_lookup_free(lookup);
    return NULL;
}

void bs_lookup_free(bs_lookup *lookup)
{
    if (!lookup)
        return;
    bs_client_free(lookup->client);
    bs_redis_free(lookup->redis);
    free(lookup);
}

bool bs_lookup_contains(bs_lookup *lookup, const bs_bytes *members, size_t count,
                        bloomswap_answer *answers, bs_error *err)
{
    return bs_client_contains(lookup->client, members, count, answers, err);
}

bool bs_lookup_add(bs_lookup *lookup, const bs_bytes *members, size_t count, bs_error *err)
{
    return bs_client_add(lookup->client, members, count, err) == BLOOMSWAP_OK;
}
