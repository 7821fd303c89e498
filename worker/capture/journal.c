/* Journal capture: while a flag is set in a native shard, our own client notes each add in a list
 * beside it, in the same step as the add. */
#include <stdlib.h>

#include "capture/capture.h"
#include "embedded/lua.h"
#include "store/shadow.h"

/* Entries read in one round: from one shard, and from all together. */
enum { SHARD_ENTRIES = 4096, ROUND_ENTRIES = 65536, CLOSED = -1 };
/* The entries that a first try at the swap may apply; each further try doubles it. */
enum { FIRST_SWAP_ENTRIES = 128 };

typedef struct {
    bs_lease *lease;
    int64_t swap_entries;
    int64_t positions[BS_MAX_SHARDS]; /* entries read; CLOSED once the swap has taken the rest */
    bs_hash hashes[ROUND_ENTRIES];
} journal;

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

    /* An add from before the flag is in no journal, so its row must be in the scan. */
    return bs_lease_run(lease, err) && bs_capture_await_rows(capture, err);
}

static bool decode(const bs_reply *entries, size_t most, bs_hash *hashes, bs_error *err)
{
    for (size_t i = 0; i < bs_reply_count(entries); i++) {
        bs_bytes entry = bs_reply_bytes(bs_reply_at(entries, i));

        if (i >= most || entry.size != BS_NATIVE_HASH_BYTES)
            return bs_fail(err, BS_ERR_FAILED,
                           "see that every client adds as docs/native-format.md says",
                           "the journal holds an entry that is not a 16-byte hash");
        hashes[i] = bs_native_hash_read(entry.data);
    }
    return true;
}

static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    journal *self = capture->adds;
    bs_lease *lease = self->lease;
    bs_redis *redis = lease->store->redis;
    const size_t most = bs_min(SHARD_ENTRIES, ROUND_ENTRIES / lease->shards);
    size_t count = 0;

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
        size_t received = bs_reply_count(entries);
        if (!decode(entries, most, self->hashes + count, err))
            return false;
        self->positions[shard] += (int64_t)received;
        count += received;
        *behind |= received == most;
    }
    return capture->sink.add_hashes(capture->sink.owner, self->hashes, count, err);
}

static void queue_swap(void *owner, bs_shadow *shadow, uint32_t shard)
{
    const journal *self = owner;
    bs_redis *redis =
        bs_shadow_queue_swap(shadow, shard, bs_lua_swap_journal, BS_KEY_JOURNAL, BS_KEY_NONE);

    bs_redis_int(redis, self->positions[shard]);
    bs_redis_int(redis, self->swap_entries);
}

/* A shard with too many entries left stays as it was. */
static bool swap(bs_capture *capture, bs_shadow *shadow, bs_error *err)
{
    journal *self = capture->adds;

    if (!bs_shadow_swap(shadow, queue_swap, self, err))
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

    for (uint32_t shard = 0; shard < self->lease->shards; shard++)
        if (self->positions[shard] != CLOSED)
            bs_lease_script(self->lease, shard, bs_lua_journal_end,
                            BS_KEYS(BS_KEY_LIVE, BS_KEY_JOURNAL));
    (void)bs_lease_run(self->lease, &ignored);
    free(self);
}

static const bs_command_probe COMMANDS[] = {
    {.words = {"LINDEX", "KEY", "0"}},
    {.words = {"LRANGE", "KEY", "0", "0"}},
    {.words = {"LSET", "KEY", "0", "x"}},
    {.words = {"LTRIM", "KEY", "0", "0"}},
    {.words = {"RPUSH", "x"}, .creates_key = true},
    {.words = {NULL}},
};

const bs_add_capture bs_journal_capture = {
    .storage = "native",
    .commands = COMMANDS,
    .begin = begin,
    .drain = drain,
    .swap = swap,
    .end = end,
};
