#include "store/live_bits.h"

#include "runtime/label.h"

enum { ROUND_BYTES = 1 << 20, COPY_BYTES = 512 << 10, LEAST_LIMIT_BYTES = 1 << 20 };

typedef void window_reader(void *context, bs_window window, const bs_reply *reply);

/* `command` takes a key and a range of bytes. */
static bool read_windows(bs_store *store, const bs_windows *windows, const char *command,
                         window_reader *read, void *context, bs_error *err)
{
    for (uint64_t first = 0, end = 0; first < windows->count; first = end) {
        for (size_t queued = 0; end < windows->count && queued < ROUND_BYTES; end++) {
            const bs_window window = bs_windows_at(windows, end);

            bs_store_command(store, window.shard, BS_KEY_LIVE, command);
            bs_redis_int(store->redis, (int64_t)window.offset);
            bs_redis_int(store->redis, (int64_t)(window.offset + window.size - 1));
            queued += window.size;
        }
        if (!bs_store_run(store, err))
            return false;
        for (uint64_t i = first; i < end; i++)
            read(context, bs_windows_at(windows, i), bs_redis_reply(store->redis, i - first));
        if (!bs_wait_tick(store->waiter, NULL, err))
            return false;
    }
    return true;
}

static void add_count(void *context, bs_window window, const bs_reply *reply)
{
    (void)window;
    *(uint64_t *)context += (uint64_t)bs_reply_int(reply);
}

bool bs_live_bits_count(bs_store *store, const bs_windows *windows, uint64_t *set, bs_error *err)
{
    *set = 0;
    return read_windows(store, windows, "BITCOUNT", add_count, set, err);
}

/* The last byte has a bit of one value or the other. */
bool bs_live_bits_length(bs_store *store, uint64_t *bytes, bs_error *err)
{
    for (int bit = 0; bit <= 1; bit++) {
        bs_redis_int(bs_store_command(store, 0, BS_KEY_LIVE, "BITPOS"), bit);
        bs_redis_int(store->redis, -1);
        bs_redis_int(store->redis, -1);
    }
    if (!bs_store_run(store, err))
        return false;

    const int64_t set = bs_reply_int(bs_redis_reply(store->redis, 1));
    *bytes = (uint64_t)((set >= 0 ? set : bs_reply_int(bs_redis_reply(store->redis, 0))) + 8) / 8;
    return true;
}

/* As the format's own clients read: a native one by BITFIELD_RO, and any other by GETBIT. A bare
 * string can be shorter than its filter, and Kvrocks lets BITFIELD_RO read past the end. */
static void request_bit(bs_store *store, uint32_t shard, bs_key_role key, uint64_t offset)
{
    const bool native = store->storage->has_header;
    bs_redis *redis = bs_store_command(store, shard, key, native ? "BITFIELD_RO" : "GETBIT");

    if (native) {
        bs_redis_text(redis, "GET");
        bs_redis_text(redis, "u1");
    }
    bs_redis_int(redis, (int64_t)offset);
}

/* The limit holds for the offset of a read too, which needs no CONFIG and allocates nothing. */
bool bs_live_bits_check_size(bs_store *store, uint64_t bytes, bs_error *err)
{
    if (bytes <= LEAST_LIMIT_BYTES)
        return true;
    request_bit(store, 0, BS_KEY_STAGED, 8 * (bytes - 1));
    if (!bs_store_send(store, err))
        return false;
    return !strstr(bs_reply_text(bs_redis_reply(store->redis, 0)), "out of range")
           || bs_fail(err, BS_ERR_FAILED,
                      "raise that limit, or make the filter smaller; a new native filter can "
                      "have more `shards`",
                      "the filter needs a string of %s, which is over Redis's proto-max-bulk-len",
                      bs_label_bytes(bytes).text);
}

static void add_overlap(void *context, bs_window window, const bs_reply *reply)
{
    bs_overlap *overlap = context;
    const bs_bytes live = bs_reply_bytes(reply);

    overlap->live += bs_bits_in_both(live, live);
    overlap->both += bs_bits_in_both(live, bs_image_window(overlap->image, window));
}

bool bs_live_bits_overlap(bs_store *store, const bs_windows *windows, bs_overlap *overlap,
                          bs_error *err)
{
    return read_windows(store, windows, "GETRANGE", add_overlap, overlap, err);
}

static bool copy_shard(bs_store *store, uint32_t shard, size_t most, bs_image *image, bs_error *err)
{
    for (size_t at = 0; at < most; at += COPY_BYTES) {
        bs_redis *redis =
            bs_store_command(store, shard, BS_KEY_LIVE, store->segmented ? "GET" : "GETRANGE");

        if (!store->segmented) {
            bs_redis_int(redis, (int64_t)at);
            bs_redis_int(redis, (int64_t)at + COPY_BYTES - 1);
        }
        if (!bs_store_run(store, err))
            return false;

        const bs_bytes chunk = bs_reply_bytes(bs_redis_reply(redis, 0));
        bs_image_load(image, shard, at, chunk);
        /* A string that SETBIT grew ends with its last set bit. */
        if (chunk.size < COPY_BYTES || store->segmented)
            break;
        if (!bs_wait_tick(store->waiter, NULL, err))
            return false;
    }
    return true;
}

bs_image *bs_live_bits_copy(bs_store *store, const bs_layout *layout, bs_error *err)
{
    bs_image *image = bs_image_new(layout, err);

    for (uint32_t shard = 0; image && shard < layout->shape.shards; shard++) {
        if (!copy_shard(store, shard, bs_layout_shard_bytes(layout), image, err)) {
            bs_image_free(image);
            return NULL;
        }
    }
    return image;
}

void bs_live_bits_request(bs_store *store, const bs_layout *layout, bs_hash hash, uint64_t *offsets)
{
    layout->format->locate(layout, hash, offsets);
    for (uint32_t i = 0; i < layout->shape.hashes; i++) {
        offsets[i] += 8 * layout->format->header_bytes;
        request_bit(store, bs_shard_of(hash, layout->shape.shards), BS_KEY_LIVE, offsets[i]);
    }
}

bool bs_live_bit_is_set(const bs_store *store, size_t index)
{
    const bs_reply *reply = bs_redis_reply(store->redis, index);

    return bs_reply_int(store->storage->has_header ? bs_reply_at(reply, 0) : reply) != 0;
}
