/* Hands a connection from one filter's work to the next one's. A new backend spends longer on
 * filling its caches than on a small rebuild. Any thread may call these. */
#ifndef BS_POSTGRES_HANDOVER_H
#define BS_POSTGRES_HANDOVER_H

#include "postgres/pg.h"

/* As bs_pg_connect, but takes a connection that was just left with the same dsn, if there is one.
 */
bs_pg *bs_pg_take_over(const char *dsn, bs_waiter *waiter, bs_error *err);
/* In place of bs_pg_close. Accepts NULL. */
void bs_pg_hand_over(bs_pg *pg);

/* Closes those that have been left for a moment at `now_ms`. Returns when to call it again, or
 * INT64_MAX if none is left. */
int64_t bs_pg_close_left(int64_t now_ms);

#endif
