#include "postgres/handover.h"

#include <poll.h>
#include <pthread.h>

#include <xxhash.h>

#include "postgres/pg_internal.h"

/* A session has the role's settings as they were when it began, so an old one is not handed on. */
enum { LEFT_FOR_MS = 200, LONGEST_LIFE_MS = 10000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bs_pg *left;

static uint64_t digest(const char *dsn)
{
    return XXH3_64bits(dsn, strlen(dsn));
}

/* Takes a connection with this dsn off the list. If there is none, it takes the oldest other one,
 * for the caller to close, so that unused connections never pile up. */
static bs_pg *remove_left(uint64_t dsn_digest)
{
    pthread_mutex_lock(&lock);
    bs_pg **link = &left;
    while (*link && (*link)->dsn_digest != dsn_digest && (*link)->next_left)
        link = &(*link)->next_left;

    bs_pg *pg = *link;
    if (pg)
        *link = pg->next_left;
    pthread_mutex_unlock(&lock);
    return pg;
}

bs_pg *bs_pg_take_over(const char *dsn, bs_waiter *waiter, bs_error *err)
{
    const uint64_t dsn_digest = digest(dsn);
    bs_pg *pg = remove_left(dsn_digest);

    /* A server that has something to say to an idle session has ended it. */
    if (pg && pg->dsn_digest == dsn_digest
        && poll(&(struct pollfd){PQsocket(pg->connection), POLLIN, 0}, 1, 0) == 0) {
        pg->dsn = dsn;
        pg->waiter = waiter;
        return pg;
    }
    bs_pg_close(pg);
    return bs_pg_connect(dsn, waiter, err);
}

void bs_pg_hand_over(bs_pg *pg)
{
    if (!pg || !bs_pg_is_idle(pg) || bs_clock_ms() - pg->opened_ms > LONGEST_LIFE_MS) {
        bs_pg_close(pg);
        return;
    }
    pg->dsn_digest = digest(pg->dsn);
    pg->idle_since_ms = bs_clock_ms();
    pthread_mutex_lock(&lock);
    pg->next_left = left;
    left = pg;
    pthread_mutex_unlock(&lock);
}

int64_t bs_pg_close_left(int64_t now_ms)
{
    int64_t again_ms = INT64_MAX;

    pthread_mutex_lock(&lock);
    for (bs_pg **link = &left; *link;) {
        bs_pg *pg = *link;

        if (pg->idle_since_ms + LEFT_FOR_MS > now_ms) {
            again_ms = pg->idle_since_ms + LEFT_FOR_MS;
            link = &pg->next_left;
            continue;
        }
        *link = pg->next_left;
        bs_pg_close(pg);
    }
    pthread_mutex_unlock(&lock);
    return again_ms;
}
