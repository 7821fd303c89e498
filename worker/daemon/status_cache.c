#include "daemon/status_cache.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "output/status/views.h"
#include "runtime/thread.h"

enum { FRESH_MS = 1000, SCRAPE_TIMEOUT_MS = 1000 };

struct bs_status_cache {
    pthread_t thread;
    atomic_bool interrupted; /* no read may start, and one in progress is abandoned */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    bs_status *statuses;        /* one for each filter */
    bs_transcript *transcripts; /* likewise */
    size_t count;               /* of both; 0 if memory ran out */
    int64_t fresh_until_ms;
    bool wanted; /* a scrape has asked for a read, which has not ended yet */
    bool reading, closing;
};

static bs_status_query query(void *owner, size_t index)
{
    const bs_status_cache *cache = owner;

    return (bs_status_query){cache->statuses[index].spec, .transcript = &cache->transcripts[index]};
}

static void store_status(void *owner, size_t index, const bs_status *status)
{
    bs_status_cache *cache = owner;

    pthread_mutex_lock(&cache->lock);
    cache->statuses[index] = *status;
    pthread_mutex_unlock(&cache->lock);
}

/* Called with the lock held, which it gives up while it talks to Redis. */
static void read_all(bs_status_cache *cache)
{
    const bs_status_request request = {cache->count, query, store_status, cache,
                                       &cache->interrupted};
    bs_error ignored;

    cache->reading = true;
    pthread_mutex_unlock(&cache->lock);
    (void)bs_status_read(&request, &ignored);
    pthread_mutex_lock(&cache->lock);
    cache->reading = false;
    cache->wanted = cache->interrupted;
    cache->fresh_until_ms = bs_clock_ms() + FRESH_MS;
    pthread_cond_broadcast(&cache->changed);
}

static void *serve(void *context)
{
    bs_status_cache *cache = context;

    pthread_mutex_lock(&cache->lock);
    while (!cache->closing) {
        if (cache->wanted && !cache->interrupted)
            read_all(cache);
        else
            pthread_cond_wait(&cache->changed, &cache->lock);
    }
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static void free_statuses(bs_status_cache *cache)
{
    while (cache->count > 0)
        bs_transcript_free(&cache->transcripts[--cache->count]);
    free(cache->transcripts);
    free(cache->statuses);
}

void bs_status_cache_switch(bs_status_cache *cache, const bs_config *config)
{
    pthread_mutex_lock(&cache->lock);
    cache->interrupted = true;
    while (cache->reading)
        pthread_cond_wait(&cache->changed, &cache->lock);
    free_statuses(cache);
    cache->transcripts = calloc(config->count, sizeof *cache->transcripts);
    cache->statuses = calloc(config->count, sizeof *cache->statuses);
    cache->count = cache->transcripts && cache->statuses ? config->count : 0;
    for (size_t i = 0; i < cache->count; i++)
        cache->statuses[i] = (bs_status){.spec = &config->filters[i],
                                         .found.condition.troubles[BS_TROUBLE_UNREADABLE] = true};
    cache->fresh_until_ms = 0;
    cache->interrupted = false;
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
}

static void destroy(bs_status_cache *cache)
{
    pthread_cond_destroy(&cache->changed);
    pthread_mutex_destroy(&cache->lock);
    free_statuses(cache);
    free(cache);
}

bs_status_cache *bs_status_cache_new(const bs_config *config, bs_error *err)
{
    bs_status_cache *cache = bs_alloc(1, sizeof *cache, err);

    if (!cache)
        return NULL;
    pthread_mutex_init(&cache->lock, NULL);
    pthread_cond_init(&cache->changed, NULL);
    bs_status_cache_switch(cache, config);
    if (bs_thread_start(&cache->thread, serve, cache, err))
        return cache;
    destroy(cache);
    return NULL;
}

void bs_status_cache_free(bs_status_cache *cache)
{
    if (!cache)
        return;
    pthread_mutex_lock(&cache->lock);
    cache->interrupted = cache->closing = true;
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
    pthread_join(cache->thread, NULL);
    destroy(cache);
}

void bs_status_cache_metrics(bs_status_cache *cache, bs_buffer *out)
{
    const int64_t now_ms = bs_clock_ms();
    const struct timespec end = bs_timespec_of_ms(now_ms + SCRAPE_TIMEOUT_MS);

    pthread_mutex_lock(&cache->lock);
    if (now_ms >= cache->fresh_until_ms) {
        cache->wanted = true;
        pthread_cond_broadcast(&cache->changed);
    }
    while (cache->wanted
           && pthread_cond_clockwait(&cache->changed, &cache->lock, CLOCK_MONOTONIC, &end) == 0) {
    }
    if (cache->count > 0)
        bs_status_metrics(cache->statuses, cache->count, out);
    else
        out->failed = true;
    pthread_mutex_unlock(&cache->lock);
}
