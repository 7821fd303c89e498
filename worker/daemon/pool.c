#include "daemon/pool.h"

#include <stdlib.h>

#include "base/clock.h"
#include "daemon/signals.h"
#include "runtime/thread.h"

typedef struct pool_thread {
    bs_job job; /* first, so that a job leads back to its thread */
    bs_pool *pool;
    struct pool_thread *next;
    pthread_t id;
    bs_config *reloaded; /* holds the job's spec, unless that is in the borrowed config */

    /* The rest is under the pool's lock. */
    uint64_t ticket; /* its place in the queue for a slot, or 0 */
    bool has_slot;
    bool replaced; /* stops as soon as it gives up its slot */
    bool ended;
    bs_exit status;
} pool_thread;

struct bs_pool {
    const bs_job_options *options;
    bs_job_function *work;
    bs_exit status; /* the worst of the threads reaped so far */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    pool_thread *threads; /* newest first */
    uint32_t slots, slots_taken;
    uint64_t last_ticket;
};

bs_pool *bs_pool_new(const bs_job_options *options, bs_job_function *work, bs_error *err)
{
    bs_pool *pool = bs_alloc(1, sizeof *pool, err);

    if (!pool)
        return NULL;
    *pool = (bs_pool){.options = options, .work = work};
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->changed, NULL);
    return pool;
}

static void broadcast_and_unlock(bs_pool *pool)
{
    pthread_cond_broadcast(&pool->changed);
    pthread_mutex_unlock(&pool->lock);
}

static void *run_thread(void *context)
{
    pool_thread *self = context;
    bs_pool *pool = self->pool;

    /* Whoever starts threads holds the lock until it knows that all of them could start. */
    pthread_mutex_lock(&pool->lock);
    bool cancelled = self->job.stop;
    pthread_mutex_unlock(&pool->lock);

    bs_exit status = cancelled ? BS_EXIT_OK : pool->work(&self->job);

    pthread_mutex_lock(&pool->lock);
    self->status = status;
    self->ticket = 0;
    self->ended = true;
    broadcast_and_unlock(pool);
    bs_signals_wake();
    return NULL;
}

static bool spawn(bs_pool *pool, const bs_spec *spec, bool forced, bs_config *reloaded,
                  bs_error *err)
{
    pool_thread *self = bs_alloc(1, sizeof *self, err);

    if (!self)
        return false;
    *self = (pool_thread){
        .job = {.options = pool->options, .spec = spec, .forced = forced},
        .pool = pool,
        .next = pool->threads,
        .reloaded = reloaded,
        .ticket = forced ? ++pool->last_ticket : 0,
    };
    if (!bs_thread_start(&self->id, run_thread, self, err)) {
        free(self);
        return false;
    }
    pool->threads = self;
    return true;
}

static void stop_newer_than(bs_pool *pool, const pool_thread *first_kept)
{
    for (pool_thread *each = pool->threads; each != first_kept; each = each->next)
        each->job.stop = true;
}

bool bs_pool_start(bs_pool *pool, const bs_config *config, bs_error *err)
{
    const bs_job_options *options = pool->options;
    bool every_filter = options->rebuild.count == 0 || options->daemon;
    bool ok = true;

    pthread_mutex_lock(&pool->lock);
    pool->slots = config->concurrency;
    for (size_t i = 0; ok && i < config->count; i++) {
        bool forced =
            options->rebuild_all || bs_words_have(&options->rebuild, config->filters[i].name);

        if (forced || every_filter)
            ok = spawn(pool, &config->filters[i], forced, NULL, err);
    }
    if (!ok)
        stop_newer_than(pool, NULL);
    broadcast_and_unlock(pool);
    return ok;
}

/* Whether a forced rebuild of this filter has yet to begin, and so falls to the next thread. */
static bool is_owed(const pool_thread *old, const char *name)
{
    for (; old; old = old->next) {
        if (!old->replaced && !old->job.stop && strcmp(old->job.spec->name, name) == 0)
            return old->job.forced && !old->has_slot;
    }
    return false;
}

static void replace(pool_thread *old, const bs_config *config)
{
    bs_error unknown;

    for (; old; old = old->next) {
        old->replaced = true;
        if (!old->has_slot || !bs_config_find(config, old->job.spec->name, &unknown))
            old->job.stop = true;
    }
}

static void free_if_unused(const bs_pool *pool, bs_config *reloaded)
{
    for (const pool_thread *each = pool->threads; each; each = each->next) {
        if (each->reloaded == reloaded)
            return;
    }
    bs_config_free(reloaded);
}

bool bs_pool_switch(bs_pool *pool, bs_config *config, bs_error *err)
{
    bool ok = true;

    pthread_mutex_lock(&pool->lock);
    pool_thread *old = pool->threads;
    for (size_t i = 0; ok && i < config->count; i++)
        ok = spawn(pool, &config->filters[i], is_owed(old, config->filters[i].name), config, err);
    if (ok) {
        pool->slots = config->concurrency;
        replace(old, config);
    } else {
        stop_newer_than(pool, old);
    }
    free_if_unused(pool, config);
    broadcast_and_unlock(pool);
    return ok;
}

void bs_pool_stop(bs_pool *pool)
{
    pthread_mutex_lock(&pool->lock);
    stop_newer_than(pool, NULL);
    broadcast_and_unlock(pool);
}

size_t bs_pool_reap(bs_pool *pool)
{
    size_t remaining = 0;

    pthread_mutex_lock(&pool->lock);
    for (pool_thread **link = &pool->threads; *link;) {
        pool_thread *each = *link;

        if (!each->ended) {
            remaining++;
            link = &each->next;
            continue;
        }
        *link = each->next;
        pthread_join(each->id, NULL);
        pool->status = bs_exit_worst(pool->status, each->status);
        free_if_unused(pool, each->reloaded);
        free(each);
    }
    pthread_mutex_unlock(&pool->lock);
    return remaining;
}

bs_exit bs_pool_close(bs_pool *pool)
{
    if (!pool)
        return BS_EXIT_OK;
    bs_pool_stop(pool);
    while (bs_pool_reap(pool) > 0)
        bs_sleep_ms(1);

    const bs_exit status = pool->status;
    pthread_cond_destroy(&pool->changed);
    pthread_mutex_destroy(&pool->lock);
    free(pool);
    return status;
}

static bool is_next_for_a_slot(const pool_thread *self)
{
    if (self->pool->slots_taken >= self->pool->slots)
        return false;
    for (const pool_thread *each = self->pool->threads; each; each = each->next) {
        if (each->ticket != 0 && each->ticket < self->ticket)
            return false;
    }
    return true;
}

bool bs_job_take_slot(bs_job *job)
{
    pool_thread *self = (pool_thread *)job;
    bs_pool *pool = self->pool;

    pthread_mutex_lock(&pool->lock);
    if (self->ticket == 0)
        self->ticket = ++pool->last_ticket;
    while (!job->stop && !is_next_for_a_slot(self))
        pthread_cond_wait(&pool->changed, &pool->lock);

    bool taken = !job->stop;
    self->ticket = 0;
    self->has_slot = taken;
    pool->slots_taken += taken;
    broadcast_and_unlock(pool);
    return taken;
}

void bs_job_release_slot(bs_job *job)
{
    pool_thread *self = (pool_thread *)job;
    bs_pool *pool = self->pool;

    pthread_mutex_lock(&pool->lock);
    pool->slots_taken -= self->has_slot;
    self->has_slot = false;
    if (self->replaced)
        job->stop = true;
    broadcast_and_unlock(pool);
}

bool bs_job_sleep(bs_job *job, int64_t ms)
{
    bs_pool *pool = ((pool_thread *)job)->pool;
    int64_t end_us = bs_clock_us() + ms * 1000;

    pthread_mutex_lock(&pool->lock);
    while (!job->stop && bs_cond_wait(&pool->changed, &pool->lock, end_us)) {
    }
    pthread_mutex_unlock(&pool->lock);
    return !job->stop;
}
