#include "inspect/status.h"

#include <stdlib.h>

enum { BATCH = 128 };

typedef struct {
    uint64_t server;
    size_t index;
} filter_index;

typedef struct {
    const bs_status_request *request;
    bs_context context;
    bs_batch_reader *reader; /* of the last batch's Redis */
    bs_transcript *transcripts[BATCH];
    bs_status_query queries[BATCH];
    bs_transcript spare[BATCH];
    bs_status statuses[BATCH];
} status_reader;

static void read_one(void *owner, size_t index)
{
    status_reader *self = owner;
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

static bool read_batch(status_reader *self, const filter_index *order, size_t count, bs_error *err)
{
    const bs_status_request *request = self->request;

    for (size_t i = 0; i < count; i++) {
        self->queries[i] = request->query(request->owner, order[i].index);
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
            request->take(request->owner, order[i].index, &self->statuses[i]);
        bs_transcript_free(&self->spare[i]);
    }
    return ok;
}

static int by_server(const void *one, const void *other)
{
    const filter_index *a = one, *b = other;

    if (a->server != b->server)
        return a->server < b->server ? -1 : 1;
    return a->index < b->index ? -1 : 1;
}

static bool read_all(status_reader *self, filter_index *order, size_t count, bs_error *err)
{
    bool ok = true;

    for (size_t i = 0; i < count; i++)
        order[i] =
            (filter_index){self->request->query(self->request->owner, i).spec->redis_settings, i};
    qsort(order, count, sizeof *order, by_server);
    for (size_t first = 0, end = 0; ok && first < count; first = end) {
        while (end < bs_min(count, first + BATCH) && order[end].server == order[first].server)
            end++;
        ok = read_batch(self, order + first, end - first, err);
        if (!ok || end == count || order[end].server != order[first].server) {
            bs_batch_reader_free(self->reader);
            self->reader = NULL;
        }
    }
    return ok;
}

bool bs_status_read(const bs_status_request *request, bs_error *err)
{
    status_reader *self = bs_alloc(1, sizeof *self, err);
    filter_index *order = self ? bs_alloc(request->count, sizeof *order, err) : NULL;

    if (self) {
        self->request = request;
        self->context = (bs_context){.stop = request->stop, .phase.name = "lease"};
    }

    const bool ok = order && read_all(self, order, request->count, err);
    free(order);
    free(self);
    return ok;
}
