/* Reads many filters of one Redis in a few shared pipelines, with the code that reads one.
 *
 * That code takes several round trips, and each depends on the last. Here it runs against a
 * transcript of its commands and their replies. When it sends what the transcript lacks, it is made
 * to fail, and the commands go out with those of every other reader. Then it runs again from the
 * start. A transcript that is kept is_estimate the next read, which then takes one round trip. */
#ifndef BS_STORE_BATCH_H
#define BS_STORE_BATCH_H

#include "store/store.h"

/* Starts as {0}. Only batch.c looks inside. */
typedef struct {
    bs_queue commands;
    size_t sent, replayed;   /* how many of them */
    bool cut_short;          /* by the last run */
    const bs_error *failure; /* why a command went unanswered */
} bs_transcript;

void bs_transcript_free(bs_transcript *transcript);

/* Makes a store read from the transcript. */
void bs_transcript_attach(bs_transcript *transcript, bs_store *store);

typedef struct bs_batch_reader bs_batch_reader;

/* Reads through a store with that one of the transcripts attached. It may only read, and must send
 * the same commands whenever it gets the same replies. The last call for each index counts. */
typedef void bs_read_fn(void *owner, size_t index);

/* Copies config. */
bs_batch_reader *bs_batch_reader_new(const bs_redis_config *config, bs_redis_interrupt interrupt,
                                     bs_read_fn *read, void *owner, bs_error *err);
/* Accepts NULL. */
void bs_batch_reader_free(bs_batch_reader *self);

/* A server that has once failed to answer is not waited for again, in this call or a later one.
 * Fails only if memory runs out. */
bool bs_batch_read(bs_batch_reader *self, bs_transcript *const *transcripts, size_t count,
                   bs_error *err);

#endif
