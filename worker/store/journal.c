#include "store/journal.h"

#include <stdlib.h>

#include "embedded/lua.h"

/* Entries read in one round: from one shard, and from all together. */
enum { SHARD_ENTRIES = 4096, ROUND_ENTRIES = 65536, CLOSED = -1 };
/* The entries that a first try at the swap may apply; each further try doubles it. */
enum { FIRST_SWAP_ENTRIES = 128 };

struct bs_journal {
    bs_lease *lease;
    uint32_t shards;
    int64_t swap_entries;
    int64_t positions[BS_MAX_SHARDS]; /* or CLOSED */
    bs_hash hashes[ROUND_ENTRIES];
};

bs_journal *bs_journal_begin(bs_lease *lease, bool overwrite, bs_error *err)
{
    bs_redis *redis = lease->store->redis;
    bs_journal *journal = bs_alloc(1, sizeof *journal, err);
    uint8_t placeholder[BS_NATIVE_HEADER_BYTES];

    if (!journal)
        return NULL;
    journal->lease = lease;
    journal->shards = lease->shards;
    journal->swap_entries = FIRST_SWAP_ENTRIES;
    for (uint32_t shard = 0; shard < journal->shards; shard++) {
        bs_native_header_write(&(bs_native_header){.shard = shard, .shards = journal->shards},
                               placeholder);
        bs_lease_step(lease, shard, bs_lua_journal_begin, BS_KEYS(BS_KEY_LIVE, BS_KEY_JOURNAL));
        bs_redis_int(redis, lease->ttl_ms);
        bs_redis_bytes(redis, (bs_bytes){placeholder, sizeof placeholder});
        bs_redis_int(redis, overwrite);
    }
    if (bs_lease_run(lease, err))
        return journal;
    bs_journal_end(journal);
    return NULL;
}

void bs_journal_end(bs_journal *journal)
{
    bs_error ignored;

    if (!journal)
        return;

    bs_lease *lease = journal->lease;
    for (uint32_t shard = 0; shard < journal->shards; shard++)
        if (journal->positions[shard] != CLOSED)
            bs_lease_script(lease, shard, bs_lua_journal_end, BS_KEYS(BS_KEY_LIVE, BS_KEY_JOURNAL));
    (void)bs_lease_run(lease, &ignored);
    free(journal);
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

bool bs_journal_read(bs_journal *journal, const bs_hash **hashes, size_t *count, bool *more,
                     bs_error *err)
{
    bs_lease *lease = journal->lease;
    bs_redis *redis = lease->store->redis;
    const size_t most = bs_min(SHARD_ENTRIES, ROUND_ENTRIES / journal->shards);

    for (uint32_t shard = 0; shard < journal->shards; shard++) {
        if (journal->positions[shard] == CLOSED)
            continue;
        bs_lease_step(lease, shard, bs_lua_journal_read, BS_KEYS(BS_KEY_JOURNAL));
        bs_redis_int(redis, journal->positions[shard]);
        bs_redis_int(redis, (int64_t)most);
    }
    if (!bs_lease_run(lease, err))
        return false;

    *hashes = journal->hashes;
    *count = 0;
    *more = false;
    for (uint32_t shard = 0, reply = 0; shard < journal->shards; shard++) {
        if (journal->positions[shard] == CLOSED)
            continue;

        const bs_reply *entries = bs_redis_reply(redis, reply++);
        size_t received = bs_reply_count(entries);
        if (!decode(entries, most, journal->hashes + *count, err))
            return false;
        journal->positions[shard] += (int64_t)received;
        *count += received;
        *more |= received == most;
    }
    return true;
}

static void queue_swap(void *owner, bs_shadow *shadow, uint32_t shard)
{
    const bs_journal *journal = owner;
    bs_redis *redis =
        bs_shadow_queue_swap(shadow, shard, bs_lua_swap_journal, BS_KEY_JOURNAL, BS_KEY_NONE);

    bs_redis_int(redis, journal->positions[shard]);
    bs_redis_int(redis, journal->swap_entries);
}

bool bs_journal_swap(bs_journal *journal, bs_shadow *shadow, bs_error *err)
{
    if (!bs_shadow_swap(shadow, queue_swap, journal, err))
        return false;
    for (uint32_t shard = 0; shard < journal->shards; shard++)
        if (shadow->shards[shard].swapped)
            journal->positions[shard] = CLOSED;
    if (journal->swap_entries < INT32_MAX)
        journal->swap_entries *= 2;
    return true;
}
