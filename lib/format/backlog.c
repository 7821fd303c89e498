#include "format/backlog.h"

#include <stdlib.h>

#include "base/pages.h"

enum {
    /* A smaller block stays in the cache. In a larger one, few waiting bits would share a line. */
    LEAST_BYTES = 4 << 20,
    MOST_BYTES = 512 << 20, /* so an offset fits 32 bits */
    MOST_WAITING_BYTES = 32 << 20,
    /* 256 KB, which fits a core's own cache. */
    REGION_SHIFT = 21,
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
    uint32_t *queues; /* bit offsets */
    bool waiting;
    struct {
        uint32_t *next, *end;
    } places[MOST_BYTES / REGION_BYTES];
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
    if (!backlog->queues) {
        free(backlog);
        return NULL;
    }
    for (size_t region = 0; region < backlog->regions; region++) {
        backlog->places[region].next = backlog->queues + region * backlog->stride;
        backlog->places[region].end = backlog->places[region].next + backlog->stride - AHEAD;
    }
    return backlog;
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
    uint8_t *memory = backlog->memory;
    const size_t start = region * REGION_BYTES;
    const size_t size = bs_min(backlog->size - start, REGION_BYTES);
    uint32_t *queue = backlog->queues + region * backlog->stride;
    const size_t length = (size_t)(backlog->places[region].next - queue);

    /* Memory is read far faster in order. */
    if (length > size / LINE_BYTES)
        for (size_t at = 0; at < size; at += LINE_BYTES)
            __builtin_prefetch(memory + start + at, 0, 2);
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i++) {
        const uint32_t offset = queue[i];

        __builtin_prefetch(memory + queue[i + AHEAD] / 8, 1);
        memory[offset / 8] |= BITS[offset % 8];
    }
    backlog->places[region].next = queue;
}

void bs_backlog_add(bs_backlog *backlog, const uint64_t *offsets, size_t count)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        const uint64_t offset = offsets[i];
        const size_t region = offset >> REGION_SHIFT;
        uint32_t *place = backlog->places[region].next++;

        *place = (uint32_t)offset;
        __builtin_prefetch(place + AHEAD, 1);
        if (place + 1 == backlog->places[region].end)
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
