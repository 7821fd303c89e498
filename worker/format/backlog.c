#include "format/backlog.h"

#include <stdlib.h>

#include "format/pages.h"

enum {
    /* A smaller block stays in the cache. In a larger one, few waiting bits would share a line. */
    LEAST_BYTES = 4 << 20,
    MOST_BYTES = 512 << 20, /* so an offset fits 32 bits */
    MOST_WAITING_BYTES = 32 << 20,
    /* 256 KB: two of them fit a core's own cache. */
    REGION_SHIFT = 21,
    REGION_BYTES = 1 << REGION_SHIFT >> 3,
    LINE_BYTES = 64,
    LINE_OFFSETS = LINE_BYTES / sizeof(uint32_t),
    /* All queues are flushed together, once one has less room than this. They fill alike. */
    LEAST_ROOM = 512,
};

struct bs_backlog {
    uint8_t *memory;
    size_t size;
    size_t regions;
    size_t capacity;  /* of a queue: an odd number of lines, to keep their ends in different sets */
    size_t room;      /* every queue has at least this much */
    uint32_t *queues; /* of bit offsets */
    uint32_t *ends[MOST_BYTES / REGION_BYTES];
};

/* With a line to spare, for prefetching past the last. */
static size_t queue_bytes(const bs_backlog *backlog)
{
    return backlog->regions * backlog->capacity * sizeof *backlog->queues + LINE_BYTES;
}

static uint32_t *queue_of(const bs_backlog *backlog, size_t region)
{
    return backlog->queues + region * backlog->capacity;
}

static void empty_queues(bs_backlog *backlog)
{
    for (size_t region = 0; region < backlog->regions; region++)
        backlog->ends[region] = queue_of(backlog, region);
    backlog->room = backlog->capacity;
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
    backlog->capacity = (lines | 1) * LINE_OFFSETS;
    backlog->queues = bs_pages_new(queue_bytes(backlog), &ignored);
    if (!backlog->queues) {
        free(backlog);
        return NULL;
    }
    empty_queues(backlog);
    return backlog;
}

void bs_backlog_free(bs_backlog *backlog)
{
    if (backlog)
        bs_pages_free(backlog->queues, queue_bytes(backlog));
    free(backlog);
}

static inline void set_bit(uint8_t *memory, uint32_t offset)
{
    static const uint8_t BITS[] = {0x80, 0x40, 0x20, 0x10, 0x08, 0x04, 0x02, 0x01};

    memory[offset / 8] |= BITS[offset % 8];
}

/* Memory is read far faster in order, so the next region is fetched while this one is written. */
static void flush_region(const bs_backlog *backlog, size_t region)
{
    uint8_t *memory = backlog->memory;
    const uint32_t *offset = queue_of(backlog, region);
    const uint32_t *end = backlog->ends[region];
    size_t fetched = (region + 1) * REGION_BYTES;
    const size_t fetch_end = bs_min(fetched + REGION_BYTES, backlog->size);
    /* To fetch for each line of offsets, so that a full queue fetches the whole region. */
    const size_t lines = (size_t)REGION_BYTES / LINE_BYTES * LINE_OFFSETS / backlog->capacity + 1;

    for (; end - offset >= LINE_OFFSETS; offset += LINE_OFFSETS) {
        for (size_t i = 0; i < lines && fetched < fetch_end; i++, fetched += LINE_BYTES)
            __builtin_prefetch(memory + fetched, 0, 2);
#pragma GCC unroll 16
        for (size_t i = 0; i < LINE_OFFSETS; i++)
            set_bit(memory, offset[i]);
    }
    for (; offset < end; offset++)
        set_bit(memory, *offset);
}

/* Measures the fullest queue. */
static void find_room(bs_backlog *backlog)
{
    backlog->room = backlog->capacity;
    for (size_t region = 0; region < backlog->regions; region++)
        backlog->room =
            bs_min(backlog->room, (size_t)(queue_of(backlog, region + 1) - backlog->ends[region]));
    if (backlog->room < LEAST_ROOM)
        bs_backlog_flush(backlog);
}

void bs_backlog_add(bs_backlog *backlog, const uint64_t *offsets, size_t count)
{
    while (count > 0) {
        if (backlog->room == 0)
            find_room(backlog);

        const size_t taken = bs_min(count, backlog->room);
#pragma GCC unroll 4
        for (size_t i = 0; i < taken; i++) {
            const uint64_t offset = offsets[i];
            uint32_t *place = backlog->ends[offset >> REGION_SHIFT]++;

            *place = (uint32_t)offset;
            __builtin_prefetch(place + LINE_OFFSETS, 1);
        }
        backlog->room -= taken;
        offsets += taken;
        count -= taken;
    }
}

void bs_backlog_flush(bs_backlog *backlog)
{
    if (!backlog || backlog->room == backlog->capacity)
        return;
    for (size_t region = 0; region < backlog->regions; region++)
        flush_region(backlog, region);
    empty_queues(backlog);
}
