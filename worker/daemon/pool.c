#include "daemon/pool.h"

#include <stdlib.h>

#include "base/clock.h"
#include "runtime/thread.h"

typedef struct hand {
    bs_job job; /* first, so that a job leads back to its hand */
    bs_crew *crew;
    struct hand *next;
    pthread_t thread;
    bs_config *reloaded; /* holds the job's spec, unless that is in the borrowed config */

    /* The rest is under the crew's lock. */
    uint64_t ticket; /* its place in the queue for a slot, or 0 */
    bool has_slot;
    bool replaced; /* stops as soon as it gives up its slot */
    bool ended;
    bs_exit status;
} hand;

struct bs_crew {
    const bs_args *args;
    bs_work *work;
    void (*ended)(void);
    bs_exit status;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    hand *hands; /* newest first */
    uint32_t slots, slots_taken;
    uint64_t last_ticket;
};

bs_crew *bs_crew_new(const bs_args *args, bs_work *work, void (*ended)(void), bs_error *err)
{
    bs_crew *crew = bs_alloc(1, sizeof *crew, err);

    if (!crew)
        return NULL;
    *crew = (bs_crew){.args = args, .work = work, .ended = ended};
    pthread_mutex_init(&crew->lock, NULL);
    bs_cond_init(&crew->changed);
    return crew;
}

static void announce_and_unlock(bs_crew *crew)
{
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static void *run_hand(void *context)
{
    hand *self = context;
    bs_crew *crew = self->crew;

    /* Whoever starts threads holds the lock until it knows that all of them could start. */
    pthread_mutex_lock(&crew->lock);
    bool called_off = self->job.stop;
    pthread_mutex_unlock(&crew->lock);

    bs_exit status = called_off ? BS_EXIT_OK : crew->work(&self->job);

    pthread_mutex_lock(&crew->lock);
    self->status = status;
    self->ticket = 0;
    self->ended = true;
    announce_and_unlock(crew);
    crew->ended();
    return NULL;
}

static bool hire(bs_crew *crew, const bs_spec *spec, bool forced, bs_config *reloaded,
                 bs_error *err)
{
    hand *self = bs_alloc(1, sizeof *self, err);

    if (!self)
        return false;
    *self = (hand){
        .job = {.args = crew->args, .spec = spec, .forced = forced},
        .crew = crew,
        .next = crew->hands,
        .reloaded = reloaded,
        .ticket = forced ? ++crew->last_ticket : 0,
    };
    if (!bs_thread_start(&self->thread, run_hand, self, err)) {
        free(self);
        return false;
    }
    crew->hands = self;
    return true;
}

static void stop_newer_than(bs_crew *crew, const hand *first_kept)
{
    for (hand *each = crew->hands; each != first_kept; each = each->next)
        each->job.stop = true;
}

bool bs_crew_start(bs_crew *crew, const bs_config *config, bs_error *err)
{
    const bs_args *args = crew->args;
    bool every_filter = args->rebuild.count == 0 || bs_args_has(args, BS_FLAG_DAEMON);
    bool ok = true;

    pthread_mutex_lock(&crew->lock);
    crew->slots = config->concurrency;
    for (size_t i = 0; ok && i < config->count; i++) {
        bool forced = bs_args_has(args, BS_FLAG_REBUILD_ALL)
                      || bs_words_have(&args->rebuild, config->filters[i].name);

        if (forced || every_filter)
            ok = hire(crew, &config->filters[i], forced, NULL, err);
    }
    if (!ok)
        stop_newer_than(crew, NULL);
    announce_and_unlock(crew);
    return ok;
}

/* Whether a forced rebuild of this filter has yet to begin, and so falls to the next thread. */
static bool is_owed(const hand *old, const char *name)
{
    for (; old; old = old->next) {
        if (!old->replaced && !old->job.stop && strcmp(old->job.spec->name, name) == 0)
            return old->job.forced && !old->has_slot;
    }
    return false;
}

static void replace(hand *old, const bs_config *config)
{
    bs_error unknown;

    for (; old; old = old->next) {
        old->replaced = true;
        if (!old->has_slot || !bs_config_find(config, old->job.spec->name, &unknown))
            old->job.stop = true;
    }
}

static void free_if_unused(const bs_crew *crew, bs_config *reloaded)
{
    for (const hand *each = crew->hands; each; each = each->next) {
        if (each->reloaded == reloaded)
            return;
    }
    bs_config_free(reloaded);
}

bool bs_crew_switch(bs_crew *crew, bs_config *config, bs_error *err)
{
    bool ok = true;

    pthread_mutex_lock(&crew->lock);
    hand *old = crew->hands;
    for (size_t i = 0; ok && i < config->count; i++)
        ok = hire(crew, &config->filters[i], is_owed(old, config->filters[i].name), config, err);
    if (ok) {
        crew->slots = config->concurrency;
        replace(old, config);
    } else {
        stop_newer_than(crew, old);
    }
    free_if_unused(crew, config);
    announce_and_unlock(crew);
    return ok;
}

void bs_crew_stop(bs_crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    stop_newer_than(crew, NULL);
    announce_and_unlock(crew);
}

size_t bs_crew_reap(bs_crew *crew)
{
    size_t remaining = 0;

    pthread_mutex_lock(&crew->lock);
    for (hand **link = &crew->hands; *link;) {
        hand *each = *link;

        if (!each->ended) {
            remaining++;
            link = &each->next;
            continue;
        }
        *link = each->next;
        pthread_join(each->thread, NULL);
        crew->status = bs_exit_worst(crew->status, each->status);
        free_if_unused(crew, each->reloaded);
        free(each);
    }
    pthread_mutex_unlock(&crew->lock);
    return remaining;
}

bs_exit bs_crew_status(const bs_crew *crew)
{
    return crew->status;
}

void bs_crew_free(bs_crew *crew)
{
    if (!crew)
        return;
    bs_crew_stop(crew);
    while (bs_crew_reap(crew) > 0)
        bs_sleep_ms(1);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew);
}

static bool is_next_for_a_slot(const hand *self)
{
    if (self->crew->slots_taken >= self->crew->slots)
        return false;
    for (const hand *each = self->crew->hands; each; each = each->next) {
        if (each->ticket != 0 && each->ticket < self->ticket)
            return false;
    }
    return true;
}

bool bs_job_take_slot(bs_job *job)
{
    hand *self = (hand *)job;
    bs_crew *crew = self->crew;

    pthread_mutex_lock(&crew->lock);
    if (self->ticket == 0)
        self->ticket = ++crew->last_ticket;
    while (!job->stop && !is_next_for_a_slot(self))
        pthread_cond_wait(&crew->changed, &crew->lock);

    bool taken = !job->stop;
    self->ticket = 0;
    self->has_slot = taken;
    crew->slots_taken += taken;
    announce_and_unlock(crew);
    return taken;
}

void bs_job_release_slot(bs_job *job)
{
    hand *self = (hand *)job;
    bs_crew *crew = self->crew;

    pthread_mutex_lock(&crew->lock);
    crew->slots_taken -= self->has_slot;
    self->has_slot = false;
    if (self->replaced)
        job->stop = true;
    announce_and_unlock(crew);
}

bool bs_job_sleep(bs_job *job, int64_t ms)
{
    bs_crew *crew = ((hand *)job)->crew;
    int64_t end_us = bs_clock_us() + ms * 1000;

    pthread_mutex_lock(&crew->lock);
    while (!job->stop && bs_cond_wait(&crew->changed, &crew->lock, end_us)) {
    }
    pthread_mutex_unlock(&crew->lock);
    return !job->stop;
}
