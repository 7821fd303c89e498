#include "store/batch.h"

#include <stdlib.h>

/* One pipeline. It owns the replies, which the transcripts borrow until the batch ends. */
typedef struct round {
    bs_queue commands;
    struct round *earlier;
} round;

struct bs_batch_reader {
    bs_connection connection;
    bs_read_fn *read;
    void *owner;
    bs_buffer silent; /* size_t: a slot of each server that has failed to answer */
    bs_error failure; /* the error of the last server that failed */

    /* Of the batch under way. */
    bs_transcript *const *transcripts;
    size_t count;
    round *last;
    bs_buffer infos;  /* size_t: the index of each INFO in the current round */
    bs_buffer places; /* size_t: the index in that round of each transcript's new commands */
};

static const size_t NOWHERE = SIZE_MAX;

void bs_transcript_free(bs_transcript *transcript)
{
    bs_queue_free(&transcript->commands);
}

static bs_bytes bytes_of(const bs_queue *queue, size_t index)
{
    const bs_queued_command *command = &queue->commands[index];

    return (bs_bytes){(const uint8_t *)queue->wire.data + command->offset, command->size};
}

static bool comes_next(const bs_transcript *transcript, const bs_queue *asked)
{
    const bs_queue *known = &transcript->commands;

    if (asked->count > transcript->sent - transcript->replayed)
        return false;
    for (size_t i = 0, at = transcript->replayed; i < asked->count; i++, at++)
        if (known->commands[at].slot != asked->commands[i].slot
            || !bs_bytes_equal(bytes_of(known, at), bytes_of(asked, i)))
            return false;
    return true;
}

static bool ask_later(bs_transcript *transcript, const bs_queue *asked, bs_error *err)
{
    bs_queue_truncate(&transcript->commands, transcript->replayed);
    transcript->sent = transcript->replayed;
    for (size_t i = 0; i < asked->count; i++)
        bs_queue_copy(&transcript->commands, asked, i);
    transcript->cut_short = bs_buffer_ok(&transcript->commands.wire, err);
    if (transcript->cut_short)
        bs_error_set(err, BS_ERR_BUSY, "report this as a bug", "a read was left unfinished");
    else
        bs_transcript_free(transcript);
    return false;
}

static bool answer(void *owner, bs_queue *asked, bs_error *err)
{
    bs_transcript *transcript = owner;
    bool answered = comes_next(transcript, asked);

    for (size_t i = 0; answered && i < asked->count; i++) {
        asked->commands[i].reply = transcript->commands.commands[transcript->replayed++].reply;
        answered = asked->commands[i].reply != NULL;
    }
    if (answered)
        return true;
    if (!transcript->failure)
        return ask_later(transcript, asked, err);
    *err = *transcript->failure;
    return false;
}

void bs_transcript_attach(bs_transcript *transcript, bs_store *store)
{
    transcript->commands.borrows_replies = store->in_batch = true;
    bs_redis_set_stand_in(store->redis, (bs_redis_stand_in){answer, transcript});
}

bs_batch_reader *bs_batch_reader_new(const bs_redis_config *config, bs_redis_interrupt interrupt,
                                     bs_read_fn *read, void *owner, bs_error *err)
{
    bs_batch_reader *self = bs_alloc(1, sizeof *self, err);

    if (!self || !bs_connection_take(&self->connection, config, err)) {
        free(self);
        return NULL;
    }
    bs_redis_set_interrupt(self->connection.redis, interrupt);
    self->read = read;
    self->owner = owner;
    return self;
}

void bs_batch_reader_free(bs_batch_reader *self)
{
    if (!self)
        return;
    bs_connection_give_back(&self->connection);
    bs_buffer_free(&self->silent);
    bs_buffer_free(&self->infos);
    bs_buffer_free(&self->places);
    free(self);
}

static void append(bs_buffer *list, size_t number)
{
    bs_buffer_append(list, &number, sizeof number);
}

static size_t length_of(const bs_buffer *list)
{
    return list->size / sizeof(size_t);
}

static size_t number_at(const bs_buffer *list, size_t index)
{
    return ((const size_t *)(void *)list->data)[index];
}

static const bs_node *server_of(const bs_batch_reader *self, size_t slot)
{
    return bs_redis_server_of(self->connection.redis, (unsigned)slot);
}

static bool is_silent(const bs_batch_reader *self, size_t slot)
{
    for (size_t i = 0; i < length_of(&self->silent); i++)
        if (server_of(self, number_at(&self->silent, i)) == server_of(self, slot))
            return true;
    return false;
}

/* Returns the place in the round of the command that answers this one. A server's INFO is the same
 * for all of its filters, and costs more than their other commands together. */
static size_t join_round(bs_batch_reader *self, const bs_queue *from, size_t index)
{
    bs_queue *pipeline = &self->last->commands;
    const unsigned slot = from->commands[index].slot;

    if (is_silent(self, slot) || pipeline->wire.failed)
        return NOWHERE;
    if (server_of(self, slot)
        && bs_bytes_equal(bytes_of(from, index), bs_text("*1\r\n$4\r\nINFO\r\n"))) {
        for (size_t i = 0; i < length_of(&self->infos); i++) {
            const size_t place = number_at(&self->infos, i);

            if (server_of(self, pipeline->commands[place].slot) == server_of(self, slot))
                return place;
        }
        append(&self->infos, pipeline->count);
    }
    bs_queue_copy(pipeline, from, index);
    return pipeline->count - 1;
}

/* NULL if the command was not answered. */
static bs_reply *reply_at(bs_batch_reader *self, size_t place, bool delivered)
{
    const bs_queued_command *command =
        place == NOWHERE ? NULL : &self->last->commands.commands[place];

    if (command && (delivered || !command->pending))
        return command->reply;
    if (command && !is_silent(self, command->slot))
        append(&self->silent, command->slot);
    return NULL;
}

static void hand_out(bs_batch_reader *self, bool delivered)
{
    for (size_t i = 0, next = 0; i < self->count; i++) {
        bs_transcript *transcript = self->transcripts[i];

        while (transcript->sent < transcript->commands.count) {
            bs_reply *reply = reply_at(self, number_at(&self->places, next++), delivered);

            transcript->commands.commands[transcript->sent++].reply = reply;
            if (!reply)
                transcript->failure = &self->failure;
        }
    }
}

static bool send_round(bs_batch_reader *self, bs_error *err)
{
    round *next = bs_alloc(1, sizeof *next, err);

    if (!next)
        return false;
    next->earlier = self->last;
    self->last = next;
    bs_buffer_clear(&self->infos);
    bs_buffer_clear(&self->places);
    for (size_t i = 0; i < self->count; i++)
        for (size_t at = self->transcripts[i]->sent; at < self->transcripts[i]->commands.count;
             at++)
            append(&self->places, join_round(self, &self->transcripts[i]->commands, at));
    if (!bs_buffer_ok(&self->places, err) || !bs_queue_seal(&next->commands, err))
        return false;
    hand_out(self, bs_redis_send_queue(self->connection.redis, &next->commands, &self->failure));
    return true;
}

/* Returns whether any has more to ask. */
static bool read_unfinished(bs_batch_reader *self)
{
    bool unfinished = false;

    for (size_t i = 0; i < self->count; i++) {
        bs_transcript *transcript = self->transcripts[i];

        if (!transcript->cut_short)
            continue;
        transcript->cut_short = false;
        transcript->replayed = 0;
        self->read(self->owner, i);
        unfinished |= transcript->cut_short;
    }
    return unfinished;
}

static void end_batch(bs_batch_reader *self)
{
    for (size_t i = 0; i < self->count; i++) {
        bs_queue *commands = &self->transcripts[i]->commands;

        bs_queue_truncate(commands, self->transcripts[i]->replayed);
        bs_queue_drop_replies(commands);
        *self->transcripts[i] = (bs_transcript){.commands = *commands};
    }
    for (round *earlier; self->last; self->last = earlier) {
        earlier = self->last->earlier;
        bs_queue_free(&self->last->commands);
        free(self->last);
    }
}

bool bs_batch_read(bs_batch_reader *self, bs_transcript *const *transcripts, size_t count,
                   bs_error *err)
{
    bool ok;

    self->transcripts = transcripts;
    self->count = count;
    for (size_t i = 0; i < count; i++)
        transcripts[i]->cut_short = true;
    do
        ok = send_round(self, err);
    while (ok && read_unfinished(self));
    end_batch(self);
    return ok;
}
