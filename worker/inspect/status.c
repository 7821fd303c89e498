#include "inspect/status.h"

#include <stdlib.h>

enum { BATCH = 128 };

typedef struct {
    uint64_t server;
    size_t index;
} place;

typedef struct {
    const bs_status_survey *survey;
    bs_context context;
    bs_batch_reader *reader; /* of the last batch's Redis */
    bs_transcript *transcripts[BATCH];
    bs_status_query queries[BATCH];
    bs_transcript spare[BATCH];
    bs_status statuses[BATCH];
} reading;

static void read_one(void *owner, size_t index)
{
    reading *self = owner;
    const bs_status_query *query = &self->queries[index];
    bs_status *status = &self->statuses[index];
    bs_error err;
    bs_session *session = bs_session_new(query->spec, (bs_observer){0}, NULL, &err);

    *status = (bs_status){.spec = query->spec, .read_ms = bs_clock_wall_ms()};
    if (session) {
        session->store->last_shape = query->last_shape;
        bs_transcript_attach(self->transcripts[index], session->store);
    }
    if (session && bs_assess(session, query->to_follow, &status->found, &err)) {
        status->state = session->view.state;
        status->bytes = session->view.live.bytes;
    } else {
        status->found.condition =
            (bs_condition){.troubles[BS_TROUBLE_UNREADABLE] = true, .error = err};
    }
    bs_session_free(session);
}

static bool may_go_on(void *context, bs_error *err)
{
    return bs_context_check(context, err);
}

static bool read_batch(reading *self, const place *places, size_t count, bs_error *err)
{
    const bs_status_survey *survey = self->survey;

    for (size_t i = 0; i < count; i++) {
        self->queries[i] = survey->query(survey->owner, places[i].index);
        self->transcripts[i] =
            self->queries[i].transcript ? self->queries[i].transcript : &self->spare[i];
    }
    if (!self->reader)
        self->reader = bs_batch_reader_new(&self->queries[0].spec->redis,
                                           (bs_redis_interrupt){may_go_on, &self->context},
                                           read_one, self, err);

    const bool ok = self->reader && bs_batch_read(self->reader, self->transcripts, count, err);
    for (size_t i = 0; i < count; i++) {
        if (ok)
            survey->take(survey->owner, places[i].index, &self->statuses[i]);
        bs_transcript_free(&self->spare[i]);
    }
    return ok;
}

static int by_server(const void *one, const void *other)
{
    const place *a = one, *b = other;

    if (a->server != b->server)
        return a->server < b->server ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static bool read_all(reading *self, place *places, size_t count, bs_error *err)
{
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        places[i] = (place){self->survey->query(self->survey->owner, i).spec->redis_settings, i};
    qsort(places, count, sizeof *places, by_server);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < bs_min(count, first + BATCH) && places[end].server == places[first].server)
            end++;
        ok = read_batch(self, places + first, end - first, err);
        if (!ok || end == count || places[end].server != places[first].server) {
            bs_batch_reader_free(self->reader);
            self->reader = NULL;
        }
    }
    return ok;
}

bool bs_status_read(const bs_status_survey *survey, bs_error *err)
{
    reading *self = bs_alloc(1, sizeof *self, err);
    place *places = self ? bs_alloc(survey->count, sizeof *places, err) : NULL;

    if (self) {
        self->survey = survey;
        self->context = (bs_context){.stop = survey->stop, .phase.name = "lease"};
    }

    const bool ok = places && read_all(self, places, survey->count, err);
    free(places);
    free(self);
    return ok;
}
