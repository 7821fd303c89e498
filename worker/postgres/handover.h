/* Hands a connection from one filter's work to the next one's. A new backend spends longer on
 * filling its caches than on a small rebuild. Any thread may call these. */
#ifndef BS_POSTGRES_HANDOVER_H
#define BS_POSTGRES_HANDOVER_H

#include "postgres/pg.h"

/* Works as bs_pg_connect, but reuses a connection with the same dsn if one was just handed over. */
bs_pg *bs_pg_take_over(const char *dsn, bs_waiter *waiter, bs_error *err);
/* Call this in place of bs_pg_close, to leave the connection open for a moment. One that is old or
 * in a transaction is closed at once. Accepts NULL. */
void bs_pg_hand_over(bs_pg *pg);

/* Closes the connections that were handed over, and that nobody has taken in time. Returns when to
 * call it again, or INT64_MAX if no connection is waiting. */
int64_t bs_pg_close_left(int64_t now_ms);

#endif
