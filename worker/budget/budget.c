#include "budget/budget.h"

#include <pthread.h>
#include <stdlib.h>

#include "postgres/dsn.h"

enum { BASE_BYTES = 32 << 20, BYTES_PER_FILTER = 12 << 10, MEASURE_EVERY_MS = 10000 };

/* Followers must leave this much of each limit to rebuilds, or half of the limit if that is
 * less. */
static const bs_cost FOR_REBUILDS = {{64 << 20, 8, 0}};

typedef struct {
    /* `whole` is all that there is of the resource, and `limit` is what rebuilds normally may
     * take. */
    uint64_t limit, whole;
    uint64_t held, follower_share; /* the sums over all claims */
    size_t repairs;                /* how many of those claims are repairs */
} allowance;

struct bs_server_budget {
    uint64_t id;
    allowance connections, locks;
    int64_t next_measure_ms;
    bs_server_budget *next;
};

struct bs_budget {
    pthread_mutex_t lock;
    void (*wake)(void);
    allowance memory;
    bs_server_budget *servers;
};

static uint64_t minus(uint64_t amount, uint64_t taken)
{
    return amount - bs_min(amount, taken);
}

bs_budget *bs_budget_new(uint64_t memory, void (*wake)(void), bs_error *err)
{
    bs_budget *budget = bs_alloc(1, sizeof *budget, err);

    if (budget)
        *budget = (bs_budget){PTHREAD_MUTEX_INITIALIZER, wake, .memory.whole = memory};
    return budget;
}

void bs_budget_free(bs_budget *budget)
{
    if (!budget)
        return;
    for (bs_server_budget *next; budget->servers; budget->servers = next) {
        next = budget->servers->next;
        free(budget->servers);
    }
    pthread_mutex_destroy(&budget->lock);
    free(budget);
}

void bs_budget_set_filters(bs_budget *budget, size_t filters)
{
    pthread_mutex_lock(&budget->lock);
    budget->memory.limit = minus(budget->memory.whole, BASE_BYTES + filters * BYTES_PER_FILTER);
    pthread_mutex_unlock(&budget->lock);
}

bool bs_claim_init(bs_claim *claim, bs_budget *budget, const bs_source_spec *source, bs_error *err)
{
    const uint64_t server = bs_postgres_dsn_digest(source->postgres, false);
    bs_server_budget **link = &budget->servers;

    pthread_mutex_lock(&budget->lock);
    while (*link && (*link)->id != server)
        link = &(*link)->next;
    if (!*link)
        *link = bs_alloc(1, sizeof **link, err);
    if (*link)
        (*link)->id = server;
    *claim = (bs_claim){.budget = budget, .server = *link, .need = BS_FIRST_NEED};
    pthread_mutex_unlock(&budget->lock);
    return claim->server != NULL;
}

static allowance *allowance_of(const bs_claim *claim, bs_resource resource)
{
    allowance *const all[] = {&claim->budget->memory, &claim->server->connections,
                              &claim->server->locks};

    return all[resource];
}

/* The caller of the next three functions must hold the budget's lock. */

static bool fits(const bs_claim *claim, bs_resource resource)
{
    const allowance *all = allowance_of(claim, resource);
    const uint64_t need = claim->need.of[resource];
    const uint64_t others = all->held - claim->held.of[resource];
    const bool is_only_rebuild = others == all->follower_share - claim->follower_share.of[resource];
    const bool only_repair = claim->repairs && all->repairs == claim->holds_repair;

    return need <= claim->held.of[resource] || is_only_rebuild
           || others + need <= (only_repair ? all->whole : all->limit);
}

static bool follower_fits(const bs_claim *claim, bs_resource resource)
{
    const allowance *all = allowance_of(claim, resource);
    const uint64_t need = claim->follower_need.of[resource];
    const uint64_t others = all->follower_share - claim->follower_share.of[resource];
    const uint64_t limit = all->limit - bs_min(FOR_REBUILDS.of[resource], all->limit / 2);

    return need == 0 || others + need <= (others == 0 ? all->whole : limit);
}

static void hold(bs_claim *claim, bs_cost held, bs_cost follower_share, bool repair)
{
    for (bs_resource resource = 0; resource < BS_RESOURCES; resource++) {
        allowance *all = allowance_of(claim, resource);

        all->held += held.of[resource] - claim->held.of[resource];
        all->follower_share += follower_share.of[resource] - claim->follower_share.of[resource];
        all->repairs += (size_t)repair - claim->holds_repair;
    }
    claim->held = held;
    claim->follower_share = follower_share;
    claim->holds_repair = repair;
}

bool bs_claim_take(bs_claim *claim, int64_t now_ms)
{
    bool ok = true;

    pthread_mutex_lock(&claim->budget->lock);
    const bool time_to_measure = now_ms >= claim->server->next_measure_ms;
    for (bs_resource resource = 0; resource < BS_RESOURCES; resource++)
        ok &= (time_to_measure && resource == BS_CONNECTIONS)
              || (fits(claim, resource)
                  && (!claim->needs_follower || follower_fits(claim, resource)));
    if (ok)
        hold(claim, claim->need, claim->follower_share, claim->repairs);
    if (ok && time_to_measure)
        claim->server->next_measure_ms = now_ms + MEASURE_EVERY_MS;
    pthread_mutex_unlock(&claim->budget->lock);
    return ok;
}

bool bs_claim_raise(bs_claim *claim, bs_cost cost)
{
    bool ok = true;

    pthread_mutex_lock(&claim->budget->lock);
    for (bs_resource resource = 0; resource < BS_RESOURCES; resource++) {
        if (cost.of[resource] > claim->need.of[resource])
            claim->need.of[resource] = cost.of[resource];
        ok &= fits(claim, resource);
    }
    if (ok)
        hold(claim, claim->need, claim->follower_share, claim->repairs);
    pthread_mutex_unlock(&claim->budget->lock);
    return ok;
}

bool bs_claim_for_follower(bs_claim *claim, bs_cost cost)
{
    bs_cost held = claim->held;
    bool ok = true;

    pthread_mutex_lock(&claim->budget->lock);
    claim->follower_need = cost;
    for (bs_resource resource = 0; resource < BS_RESOURCES; resource++) {
        ok &= follower_fits(claim, resource);
        held.of[resource] += minus(cost.of[resource], held.of[resource]);
    }
    claim->no_room_to_follow = !ok;
    hold(claim, ok ? held : claim->held, ok ? cost : (bs_cost){0}, claim->holds_repair);
    pthread_mutex_unlock(&claim->budget->lock);
    return ok;
}

static void hold_only(bs_claim *claim, bs_cost follower_share)
{
    pthread_mutex_lock(&claim->budget->lock);
    hold(claim, follower_share, follower_share, false);
    pthread_mutex_unlock(&claim->budget->lock);
}

void bs_claim_end_rebuild(bs_claim *claim)
{
    hold_only(claim, claim->follower_share);
}

void bs_claim_release(bs_claim *claim)
{
    hold_only(claim, (bs_cost){0});
}

void bs_claim_measure(bs_claim *claim, bs_server_room room, uint64_t open, int64_t now_ms)
{
    bs_server_budget *server = claim->server;

    pthread_mutex_lock(&claim->budget->lock);
    /* All bloomswap processes together may take half of the connections that the application leaves
     * free, so those of the other processes are subtracted. PostgreSQL shows a connection as a
     * worker's only during a transaction. Our idle ones were therefore counted as the
     * application's, and are added back. */
    const uint64_t ours = bs_min(open, server->connections.held);
    const uint64_t theirs = minus(room.of_workers, ours);

    room.connections += minus(ours, room.of_workers);

    const uint64_t limit = minus(room.connections / 2, theirs);
    const bool rose = limit > server->connections.limit;
    bs_cost opened = claim->held;

    opened.of[BS_CONNECTIONS] = 1;
    hold(claim, opened, claim->follower_share, claim->holds_repair);
    server->connections.limit = limit;
    server->connections.whole = minus(room.connections, theirs);
    server->locks.limit = room.locks / 2;
    server->locks.whole = room.locks;
    server->next_measure_ms = now_ms + MEASURE_EVERY_MS;
    pthread_mutex_unlock(&claim->budget->lock);
    if (rose && claim->budget->wake)
        claim->budget->wake();
}

bs_cost bs_claim_limits(const bs_claim *claim)
{
    bs_cost limits;

    pthread_mutex_lock(&claim->budget->lock);
    for (bs_resource resource = 0; resource < BS_RESOURCES; resource++)
        limits.of[resource] = allowance_of(claim, resource)->limit;
    pthread_mutex_unlock(&claim->budget->lock);
    return limits;
}

uint64_t bs_claim_most_bytes(const bs_claim *claim)
{
    const allowance *memory = &claim->budget->memory;

    pthread_mutex_lock(&claim->budget->lock);
    const uint64_t most =
        minus(memory->whole, memory->follower_share - claim->follower_share.of[BS_BYTES]);
    pthread_mutex_unlock(&claim->budget->lock);
    return most;
}
