/* Reading from a standby, which lags. Private to worker/source. */
#ifndef BS_SOURCE_STANDBY_H
#define BS_SOURCE_STANDBY_H

#include "source/pg.h"

bool bs_standby_ask(bs_pg *pg, bool *is_standby, bs_error *err);

/* For a standby whose primary we cannot ask: fails if it is further behind than `max_lag_ms`. */
bool bs_standby_check_lag(bs_pg *standby, int64_t max_lag_ms, bs_error *err);

/* Fails unless it is a standby of that primary, in the same database. */
bool bs_standby_check_origin(bs_pg *standby, bs_pg *primary, bs_error *err);

/* Returns once the standby shows all that the primary has committed by now. */
bool bs_standby_await(bs_pg *standby, bs_pg *primary, int64_t max_lag_ms, bs_error *err);

#endif
