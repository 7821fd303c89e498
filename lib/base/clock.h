/* Time, sleep and the randomness that spreads retries. */
#ifndef BS_BASE_CLOCK_H
#define BS_BASE_CLOCK_H

#include <stdint.h>

/* The longest that a wait goes without asking whether it should go on. */
enum { BS_TICK_MS = 50 };

/* Monotonic: for deadlines and durations. */
int64_t bs_clock_us(void);
int64_t bs_clock_ms(void);
/* Milliseconds since the Unix epoch: for schedules and stored times. */
int64_t bs_clock_wall_ms(void);

void bs_sleep_ms(int64_t ms);

uint64_t bs_random(void);

/* Returns min(first_ms * 2^times, most_ms). It has no random part, so all workers agree on it. */
int64_t bs_doubled_ms(uint64_t times, int64_t first_ms, int64_t most_ms);
/* The wait before retry number `attempt` (from 0): between half and all of bs_doubled_ms. */
int64_t bs_backoff_ms(unsigned attempt, int64_t first_ms, int64_t most_ms);

/* These return the lesser and the greater of two times, or of two lengths of time. */
static inline int64_t bs_sooner(int64_t one, int64_t other)
{
    return one < other ? one : other;
}

static inline int64_t bs_later(int64_t one, int64_t other)
{
    return one > other ? one : other;
}

#endif
