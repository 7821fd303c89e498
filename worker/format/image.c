#include "format/image.h"

#include <stdlib.h>

#include "format/pages.h"

/* In a large filter nearly every bit is a cache miss, so a batch of them is prefetched before any
 * is touched. */
enum { BATCH_BITS = 256 };

struct bs_image {
    bs_layout layout;
    uint8_t *memory; /* the shards, end to end */
    size_t shard_bytes;
    size_t used_bytes; /* of a shard: less than all only in an exact format */
};

bs_image *bs_image_new(const bs_layout *layout, bs_error *err)
{
    const bs_format *format = layout->format;
    bs_image *image = bs_alloc(1, sizeof *image, err);

    if (!image)
        return NULL;
    image->layout = *layout;
    image->shard_bytes = bs_layout_shard_bytes(layout);
    image->used_bytes = format->exact ? 1 : image->shard_bytes;
    image->memory = bs_pages_new(image->shard_bytes * layout->shape.shards, err);
    if (!image->memory) {
        free(image);
        return NULL;
    }
    for (uint32_t shard = 0; format->frame && shard < layout->shape.shards; shard++)
        format->frame(&layout->shape, shard, image->memory + shard * image->shard_bytes);
    return image;
}

void bs_image_free(bs_image *image)
{
    if (!image)
        return;
    bs_pages_free(image->memory, image->shard_bytes * image->layout.shape.shards);
    free(image);
}

/* Locates as many hashes as fit a batch, as bit offsets into memory, and returns how many. Each
 * member's lines are on their way while the next is located. */
static size_t locate_batch(const bs_image *image, const bs_hash *hashes, size_t count,
                           uint64_t *offsets)
{
    const bs_layout *layout = &image->layout;
    const bs_shape *shape = &layout->shape;
    const size_t taken = bs_min(count, BATCH_BITS / shape->hashes);

    for (size_t i = 0; i < taken; i++, offsets += shape->hashes) {
        const size_t shard_at = bs_shard_of(hashes[i], shape->shards) * image->shard_bytes;
        const uint64_t first_bit = 8 * (shard_at + layout->format->header_bytes);

        layout->format->locate(layout, hashes[i], offsets);
        for (uint32_t j = 0; j < shape->hashes; j++) {
            offsets[j] += first_bit;
            __builtin_prefetch(image->memory + offsets[j] / 8);
        }
    }
    return taken;
}

void bs_image_add(bs_image *image, const bs_hash *hashes, size_t count)
{
    uint8_t *memory = image->memory;
    uint64_t offsets[BATCH_BITS];

    for (size_t done = 0; done < count;) {
        size_t taken = locate_batch(image, hashes + done, count - done, offsets);
        size_t bits = taken * image->layout.shape.hashes;

        for (size_t i = 0; i < bits; i++)
            memory[offsets[i] / 8] |= (uint8_t)(0x80U >> offsets[i] % 8);
        for (size_t i = 0; image->layout.format->exact && i < bits; i++)
            if (offsets[i] / 8 >= image->used_bytes)
                image->used_bytes = offsets[i] / 8 + 1;
        done += taken;
    }
}

void bs_image_test(const bs_image *image, const bs_hash *hashes, size_t count, bool *found)
{
    const uint32_t each = image->layout.shape.hashes;
    uint64_t offsets[BATCH_BITS];

    for (size_t done = 0; done < count;) {
        size_t taken = locate_batch(image, hashes + done, count - done, offsets);

        for (const uint64_t *offset = offsets; taken > 0; taken--) {
            unsigned all = 1;
            for (uint32_t j = 0; j < each; j++, offset++)
                all &= (unsigned)image->memory[*offset / 8] >> (7 - *offset % 8);
            found[done++] = all;
        }
    }
}

bs_bytes bs_image_shard(const bs_image *image, uint32_t shard)
{
    return (bs_bytes){image->memory + shard * image->shard_bytes, image->used_bytes};
}

bs_bytes bs_image_window(const bs_image *image, bs_window window)
{
    const bs_bytes shard = bs_image_shard(image, window.shard);
    const size_t at = bs_min(window.offset, shard.size);

    return (bs_bytes){shard.data + at, bs_min(window.size, shard.size - at)};
}

uint64_t bs_image_count(const bs_image *image, const bs_windows *windows)
{
    uint64_t set = 0;

    for (uint64_t i = 0; i < windows->count; i++) {
        const bs_bytes bytes = bs_image_window(image, bs_windows_at(windows, i));

        set += bs_bits_in_both(bytes, bytes);
    }
    return set;
}

void bs_image_load(bs_image *image, uint32_t shard, size_t offset, bs_bytes bytes)
{
    if (offset >= image->shard_bytes || bytes.size == 0)
        return;

    size_t size = bs_min(bytes.size, image->shard_bytes - offset);
    memcpy(image->memory + shard * image->shard_bytes + offset, bytes.data, size);
    if (offset + size > image->used_bytes)
        image->used_bytes = offset + size;
}
