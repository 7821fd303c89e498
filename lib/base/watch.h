/* How long-running work stays in touch with whoever started it. A rebuild runs on one thread, so
 * every wait calls the watch, which renews leases and notices deadlines and requests to stop. */
#ifndef BS_BASE_WATCH_H
#define BS_BASE_WATCH_H

#include <stdint.h>

#include "base/error.h"

typedef enum { BS_DEBUG, BS_INFO, BS_WARNING, BS_ERROR } bs_level;

/* The longest that a wait goes without a tick. */
enum { BS_TICK_MS = 50 };

/* Either function may be NULL, and so may a pointer to the whole. */
typedef struct {
    /* Returning false abandons the work, with err as the reason. */
    bool (*tick)(void *context, bs_error *err);
    void (*log)(void *context, bs_level level, const char *message);
    void *context;
} bs_watch;

bool bs_watch_tick(const bs_watch *watch, bs_error *err);
/* Ticks at least once. */
bool bs_watch_sleep(const bs_watch *watch, int64_t ms, bs_error *err);
void bs_watch_log(const bs_watch *watch, bs_level level, const char *format, ...) BS_PRINTF(3, 4);

#endif
