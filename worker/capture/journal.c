/* Journal capture: while a flag is set in a native shard, our own client notes each add in a list
 * beside it, in the same step as the add. */
#include <stdlib.h>

#include "capture/capture.h"
#include "embedded/lua.h"
#include "store/shadow.h"

/* The most entries that one round reads from one shard, and from all shards together. */
enum { SHARD_ENTRIES = 4096, ROUND_ENTRIES = 65536, CLOSED = -1 };
/* The entries that a first try at the swap may apply; each further try doubles it. */
enum { FIRST_SWAP_ENTRIES = 128 };
/* Entries are taken out of Redis this often, and past so many bytes go into the new filter. */
enum { COLLECT_EVERY_MS = 50, MOST_HELD_BYTES = 16 << 20 };

typedef struct {
    bs_lease *lease;
    int64_t swap_entries;
    int64_t positions[BS_MAX_SHARDS]; /* entries read; CLOSED once the swap has taken the rest */
    bs_buffer held;                   /* entries that have been read, and not yet emitted */
    bs_keepalive collector;
    int64_t next_collection_ms;
} journal;

static bool hold(journal *self, const bs_reply *entries, bs_error *err)
{
    for (size_t i = 0; i < bs_reply_count(entries); i++) {
        const bs_bytes entry = bs_reply_bytes(bs_reply_at(entries, i));

        if (entry.size != BS_NATIVE_HASH_BYTES)
            return bs_fail(err, BS_ERR_FAILED,
                           "see that every client adds as docs/native-format.md says",
                           "the journal holds an entry that is not a 16-byte hash");
        bs_buffer_append(&self->held, entry.data, entry.size);
    }
    return bs_buffer_ok(&self->held, err);
}

static bool read_round(journal *self, bool *behind, bs_error *err)
{
    bs_lease *lease = self->lease;
    bs_redis *redis = lease->store->redis;
    const size_t most = bs_min(SHARD_ENTRIES, ROUND_ENTRIES / lease->shards);

    for (uint32_t shard = 0; shard < lease->shards; shard++) {
        if (self->positions[shard] == CLOSED)
            continue;
        bs_lease_step(lease, shard, bs_lua_journal_read, BS_KEYS(BS_KEY_JOURNAL));
        bs_redis_int(redis, self->positions[shard]);
        bs_redis_int(redis, (int64_t)most);
    }
    if (!bs_lease_run(lease, err))
        return false;

    *behind = false;
    for (uint32_t shard = 0, reply = 0; shard < lease->shards; shard++) {
        if (self->positions[shard] == CLOSED)
            continue;

        const bs_reply *entries = bs_redis_reply(redis, reply++);
        if (!hold(self, entries, err))
            return false;
        self->positions[shard] += (int64_t)bs_reply_count(entries);
        *behind |= bs_reply_count(entries) == most;
    }
    return true;
}

static bool pass_on(journal *self, const bs_capture_sink *sink, bs_error *err)
{
    const bs_bytes held = bs_buffer_bytes(&self->held);
    bs_hash hashes[BS_HASH_BATCH];
    bool ok = true;

    for (size_t at = 0; ok && at < held.size;) {
        size_t count = 0;

        for (; count < BS_HASH_BATCH && at < held.size; at += BS_NATIVE_HASH_BYTES)
            hashes[count++] = bs_native_hash_read(held.data + at);
        ok = sink->add_hashes(sink->owner, hashes, count, err);
    }
    bs_buffer_clear(&self->held);
    return ok;
}

/* Moves the journal's entries into our own memory. Left in Redis for a whole scan, the journal
 * could evict the application's keys. */
static bool collect(void *owner, bs_error *err)
{
    bs_capture *capture = owner;
    journal *self = capture->adds;
    const int64_t started_ms = bs_clock_ms();
    bool behind = true;

    if (started_ms < self->next_collection_ms)
        return true;
    while (behind && bs_clock_ms() - started_ms < BS_TICK_MS)
        if (!read_round(self, &behind, err))
            return false;
    self->next_collection_ms =
        bs_clock_ms() + (behind ? 1 : COLLECT_EVERY_MS + self->lease->shards);
    if (self->held.size < MOST_HELD_BYTES || !capture->overflow.owner)
        return true;
    /* The filter of this scan may yet be thrown away for one of another size, and these adds with
     * it. */
    bs_capture_leave_to_scan(capture);
    return pass_on(self, &capture->overflow, err);
}

/* A missing shard gets a placeholder, which only a swap or `end` takes away. */
static bool begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err)
{
    journal *self = capture->adds = bs_alloc(1, sizeof *self, err);
    uint8_t placeholder[BS_NATIVE_HEADER_BYTES];

    if (!self)
        return false;
    self->lease = lease;
    self->swap_entries = FIRST_SWAP_ENTRIES;
    for (uint32_t shard = 0; shard < lease->shards; shard++) {
        bs_redis *redis =
            bs_lease_step(lease, shard, bs_lua_journal_begin, BS_KEYS(BS_KEY_LIVE, BS_KEY_JOURNAL));

        bs_native_header_write(&(bs_native_header){.shard = shard, .shards = lease->shards},
                               placeholder);
        bs_redis_int(redis, lease->ttl_ms);
        bs_redis_bytes(redis, (bs_bytes){placeholder, sizeof placeholder});
        bs_redis_int(redis, overwrite);
    }

    if (!bs_lease_run(lease, err))
        return false;
    self->collector = (bs_keepalive){.run = collect, .owner = capture};
    bs_keepalive_add(capture->waiter, &self->collector);
    /* An add from before the flag is in no journal. */
    bs_capture_leave_to_scan(capture);
    return true;
}

static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    return read_round(capture->adds, behind, err) && pass_on(capture->adds, &capture->sink, err);
}

static void queue_swap(void *owner, bs_shadow *shadow, uint32_t shard)
{
    const journal *self = owner;
    bs_redis *redis =
        bs_shadow_queue_swap(shadow, shard, bs_lua_swap_journal, BS_KEY_JOURNAL, BS_KEY_NONE);

    bs_redis_int(redis, self->positions[shard]);
    bs_redis_int(redis, self->swap_entries);
}

/* A shard whose journal has too many entries left is not swapped in this try. */
static bool swap(bs_capture *capture, bs_error *err)
{
    journal *self = capture->adds;
    bs_shadow *shadow = capture->shadow;

    if (!pass_on(self, &capture->sink, err) || !bs_shadow_swap(shadow, queue_swap, self, err))
        return false;
    for (uint32_t shard = 0; shard < self->lease->shards; shard++)
        if (shadow->shards[shard].swapped)
            self->positions[shard] = CLOSED;
    if (self->swap_entries < INT32_MAX)
        self->swap_entries *= 2;
    return true;
}

static void end(bs_capture *capture)
{
    journal *self = capture->adds;
    bs_error ignored;

    bs_keepalive_remove(capture->waiter, &self->collector);
    for (uint32_t shard = 0; shard < self->lease->shards; shard++)
        if (self->positions[shard] != CLOSED)
            bs_lease_script(self->lease, shard, bs_lua_journal_end,
                            BS_KEYS(BS_KEY_LIVE, BS_KEY_JOURNAL));
    (void)bs_lease_run(self->lease, &ignored);
    bs_buffer_free(&self->held);
    free(self);
}

const bs_add_capture bs_journal_capture = {
    .storage = "native",
    .begin = begin,
    .drain = drain,
    .swap = swap,
    .end = end,
};
