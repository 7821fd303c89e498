#include "daemon/sampler.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/clock.h"
#include "output/status/views.h"
#include "runtime/thread.h"

enum { FRESH_MS = 1000, PATIENCE_MS = 1000 };

struct bs_sampler {
    pthread_t thread;
    atomic_bool interrupted; /* no round may start, and one in hand is abandoned */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    const bs_config *config;
    bs_status *statuses; /* one for each filter; NULL if memory ran out */
    int64_t fresh_until_ms;
    bool wanted; /* until the round that a scrape asked for has ended */
    bool reading, closing;
};

/* Called with the lock held, which it gives up while it talks to Redis. */
static void read_all(bs_sampler *sampler)
{
    bs_status status;

    sampler->reading = true;
    for (size_t i = 0; sampler->statuses && i < sampler->config->count && !sampler->interrupted;
         i++) {
        pthread_mutex_unlock(&sampler->lock);
        bs_status_read(&sampler->config->filters[i], &sampler->interrupted, &status);
        pthread_mutex_lock(&sampler->lock);
        sampler->statuses[i] = status;
    }
    sampler->reading = false;
    sampler->wanted = sampler->interrupted;
    sampler->fresh_until_ms = bs_clock_ms() + FRESH_MS;
    pthread_cond_broadcast(&sampler->changed);
}

static void *serve(void *context)
{
    bs_sampler *sampler = context;

    pthread_mutex_lock(&sampler->lock);
    while (!sampler->closing) {
        if (sampler->wanted && !sampler->interrupted)
            read_all(sampler);
        else
            pthread_cond_wait(&sampler->changed, &sampler->lock);
    }
    pthread_mutex_unlock(&sampler->lock);
    return NULL;
}

void bs_sampler_switch(bs_sampler *sampler, const bs_config *config)
{
    pthread_mutex_lock(&sampler->lock);
    sampler->interrupted = true;
    while (sampler->reading)
        pthread_cond_wait(&sampler->changed, &sampler->lock);
    free(sampler->statuses);
    sampler->config = config;
    sampler->statuses = calloc(config->count, sizeof *sampler->statuses);
    for (size_t i = 0; sampler->statuses && i < config->count; i++)
        sampler->statuses[i] =
            (bs_status){.spec = &config->filters[i], .troubles[BS_TROUBLE_UNREADABLE] = true};
    sampler->fresh_until_ms = 0;
    sampler->interrupted = false;
    pthread_cond_broadcast(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
}

static void destroy(bs_sampler *sampler)
{
    pthread_cond_destroy(&sampler->changed);
    pthread_mutex_destroy(&sampler->lock);
    free(sampler->statuses);
    free(sampler);
}

bs_sampler *bs_sampler_new(const bs_config *config, bs_error *err)
{
    bs_sampler *sampler = bs_alloc(1, sizeof *sampler, err);

    if (!sampler)
        return NULL;
    pthread_mutex_init(&sampler->lock, NULL);
    bs_cond_init(&sampler->changed);
    bs_sampler_switch(sampler, config);
    if (bs_thread_start(&sampler->thread, serve, sampler, err))
        return sampler;
    destroy(sampler);
    return NULL;
}

void bs_sampler_free(bs_sampler *sampler)
{
    if (!sampler)
        return;
    pthread_mutex_lock(&sampler->lock);
    sampler->interrupted = sampler->closing = true;
    pthread_cond_broadcast(&sampler->changed);
    pthread_mutex_unlock(&sampler->lock);
    pthread_join(sampler->thread, NULL);
    destroy(sampler);
}

void bs_sampler_metrics(bs_sampler *sampler, bs_buffer *out)
{
    const int64_t now_ms = bs_clock_ms();

    pthread_mutex_lock(&sampler->lock);
    if (now_ms >= sampler->fresh_until_ms) {
        sampler->wanted = true;
        pthread_cond_broadcast(&sampler->changed);
    }
    while (sampler->wanted
           && bs_cond_wait(&sampler->changed, &sampler->lock, 1000 * (now_ms + PATIENCE_MS))) {
    }
    if (sampler->statuses)
        bs_status_metrics(sampler->statuses, sampler->config->count, out);
    else
        out->failed = true;
    pthread_mutex_unlock(&sampler->lock);
}
