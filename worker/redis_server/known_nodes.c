#include "redis_server/known_nodes.h"

#include <pthread.h>
#include <stdlib.h>

#include <xxhash.h>

typedef struct saved_nodes {
    uint64_t key;
    struct saved_nodes *next;
    size_t size;
    uint8_t data[];
} saved_nodes;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static saved_nodes *saved;

uint64_t bs_known_nodes_key(const bs_redis *redis)
{
    BS_SCOPED(bs_buffer) addresses = {0};

    bs_redis_describe(redis, &addresses);
    return XXH3_64bits(addresses.data, addresses.size);
}

static saved_nodes **find(uint64_t key)
{
    saved_nodes **link = &saved;

    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

void bs_known_nodes_save(uint64_t key, const bs_redis *redis)
{
    bs_bytes known;
    saved_nodes *copy =
        bs_redis_known_nodes(redis, &known) ? malloc(sizeof *copy + known.size) : NULL;

    if (!copy)
        return;
    pthread_mutex_lock(&lock);
    saved_nodes **link = find(key);
    *copy = (saved_nodes){key, *link ? (*link)->next : NULL, known.size};
    memcpy(copy->data, known.data, known.size);
    free(*link);
    *link = copy;
    pthread_mutex_unlock(&lock);
}

void bs_known_nodes_restore(uint64_t key, bs_redis *redis)
{
    pthread_mutex_lock(&lock);
    const saved_nodes *known = *find(key);
    if (known)
        bs_redis_inherit_nodes(redis, (bs_bytes){known->data, known->size});
    pthread_mutex_unlock(&lock);
}
