/* Reads many filters of one Redis in a few shared pipelines, with the code that reads one.
 *
 * That code takes several round trips, and each depends on the last. Here it runs against a
 * transcript of its commands and their replies. When it sends a command that the transcript lacks,
 * it is made to fail, and the command goes out together with those of the other filters. Then the
 * code runs again from the start.
 *
 * The caller may save a transcript for the next read. Its commands are then all sent in advance, so
 * a filter that has not changed takes only one round trip. */
#ifndef BS_STORE_BATCH_H
#define BS_STORE_BATCH_H

#include "store/store.h"

/* Starts as {0}. Only batch.c looks inside. */
typedef struct {
    bs_queue commands;
    /* How many commands have gone to Redis, and how many have been replayed. */
    size_t sent, replayed;
    bool cut_short;          /* the last run needed a reply that the transcript lacks */
    const bs_error *failure; /* why a command went unanswered */
} bs_transcript;

void bs_transcript_free(bs_transcript *transcript);

/* Makes a store read from the transcript. */
void bs_transcript_attach(bs_transcript *transcript, bs_store *store);

typedef struct bs_batch_reader bs_batch_reader;

/* Reads filter number `index`, through a store that has that filter's transcript attached. It may
 * only read, and must send the same commands whenever it gets the same replies. It is called
 * several times for each index, and only the result of the last call is valid. */
typedef void bs_read_fn(void *owner, size_t index);

/* Copies config. */
bs_batch_reader *bs_batch_reader_new(const bs_redis_config *config, bs_redis_interrupt interrupt,
                                     bs_read_fn *read, void *owner, bs_error *err);
/* Accepts NULL. */
void bs_batch_reader_free(bs_batch_reader *self);

/* Calls the reader's function for each transcript until all have finished. A server that has once
 * failed to answer is not waited for again, in this call or a later one, and its filters' reads get
 * that error. This function itself fails only if memory runs out. */
bool bs_batch_read(bs_batch_reader *self, bs_transcript *const *transcripts, size_t count,
                   bs_error *err);

#endif
