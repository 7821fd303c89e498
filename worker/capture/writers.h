/* Waiting for the write transactions that are open at one moment. */
#ifndef BS_CAPTURE_WRITERS_H
#define BS_CAPTURE_WRITERS_H

#include "source/pg.h"

/* Work to do between two looks. It should take a few milliseconds, if only by sleeping. */
typedef bool bs_meanwhile_fn(void *context, bs_error *err);

/* Returns once the transactions now writing in pg's database have ended, prepared ones too. After
 * `max_wait_ms` it fails, naming one. `meanwhile` may use pg. */
bool bs_writers_await(bs_pg *pg, int64_t max_wait_ms, bs_meanwhile_fn *meanwhile, void *context,
                      bs_error *err);

#endif
