#include "format/backlog.h"

#include <stdlib.h>

#include "base/pages.h"

enum {
    /* A smaller block stays in the cache. In a larger one, few waiting bits would share a line. */
    LEAST_BYTES = 4 << 20,
    MOST_BYTES = 512 << 20,
    MOST_WAITING_BYTES = 32 << 20,
    /* 512 KB, which fits a core's own cache. */
    REGION_SHIFT = 22,
    REGION_BYTES = 1 << REGION_SHIFT >> 3,
    LINE_BYTES = 64,
    /* A cache line of offsets. As a gap, it also keeps the queues' ends in different cache sets. */
    AHEAD = LINE_BYTES / sizeof(uint32_t),
};

struct bs_backlog {
    uint8_t *memory;
    size_t size;
    size_t regions;
    size_t stride;    /* from one queue to the next: its capacity, and AHEAD */
    uint32_t *queues; /* bit offsets within their region */
    bool waiting;
    uint32_t lengths[MOST_BYTES / REGION_BYTES];
};

static size_t queue_bytes(const bs_backlog *backlog)
{
    return backlog->regions * backlog->stride * sizeof *backlog->queues;
}

bs_backlog *bs_backlog_new(uint8_t *memory, size_t size)
{
    bs_error ignored;
    bs_backlog *backlog =
        size >= LEAST_BYTES && size <= MOST_BYTES ? bs_alloc(1, sizeof *backlog, &ignored) : NULL;

    if (!backlog)
        return NULL;
    backlog->memory = memory;
    backlog->size = size;
    backlog->regions = (size + REGION_BYTES - 1) / REGION_BYTES;

    const size_t lines = bs_min(size, MOST_WAITING_BYTES) / backlog->regions / LINE_BYTES;
    backlog->stride = (lines | 1) * AHEAD;
    backlog->queues = bs_pages_new(queue_bytes(backlog), &ignored);
    if (backlog->queues)
        return backlog;
    free(backlog);
    return NULL;
}

void bs_backlog_free(bs_backlog *backlog)
{
    if (backlog)
        bs_pages_free(backlog->queues, queue_bytes(backlog));
    free(backlog);
}

static void flush_region(bs_backlog *backlog, size_t region)
{
    static const uint8_t BITS[] = {0x80, 0x40, 0x20, 0x10, 0x08, 0x04, 0x02, 0x01};
    uint8_t *bytes = backlog->memory + region * REGION_BYTES;
    const size_t size = bs_min(backlog->size - region * REGION_BYTES, REGION_BYTES);
    const uint32_t *queue = backlog->queues + region * backlog->stride;
    const size_t length = backlog->lengths[region];

    /* Memory is read far faster in order. */
    if (length > size / LINE_BYTES)
        for (size_t at = 0; at < size; at += LINE_BYTES)
            __builtin_prefetch(bytes + at, 0, 2);
    for (size_t i = 0; i < length; i++) {
        const uint32_t offset = queue[i];

        __builtin_prefetch(bytes + queue[i + AHEAD] / 8, 1);
        bytes[offset / 8] |= BITS[offset % 8];
    }
    backlog->lengths[region] = 0;
}

void bs_backlog_add(bs_backlog *backlog, const uint64_t *offsets, size_t count)
{
    uint32_t *queues = backlog->queues;
    const size_t stride = backlog->stride;

    for (size_t i = 0; i < count; i++) {
        const size_t region = offsets[i] >> REGION_SHIFT;
        const uint32_t length = backlog->lengths[region]++;
        uint32_t *end = queues + region * stride + length;

        *end = offsets[i] & ((1U << REGION_SHIFT) - 1);
        __builtin_prefetch(end + AHEAD, 1);
        if (length + 1 == stride - AHEAD)
            flush_region(backlog, region);
    }
    backlog->waiting = true;
}

void bs_backlog_flush(bs_backlog *backlog)
{
    if (!backlog || !backlog->waiting)
        return;
    for (size_t region = 0; region < backlog->regions; region++)
        flush_region(backlog, region);
    backlog->waiting = false;
}
