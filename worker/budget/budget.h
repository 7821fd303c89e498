/* Limits what the rebuilds of one process take together: the process's memory, and each PostgreSQL
 * server's connections and lock table. Nothing here waits or does I/O, and any thread may call it.
 *
 * A claim that does not fit is refused, with three exceptions. A rebuild may always run if it is
 * the only one. One repair, which is work on a filter that may lack members, may exceed the limit
 * as long as the resource itself is not exhausted. And every ten seconds one claim may exceed the
 * limit on connections, because only a rebuild that connects can find out whether more have come
 * free. */
#ifndef BS_BUDGET_BUDGET_H
#define BS_BUDGET_BUDGET_H

#include "source/source.h"

typedef enum { BS_BYTES, BS_CONNECTIONS, BS_LOCKS, BS_RESOURCES } bs_resource;

typedef struct {
    uint64_t of[BS_RESOURCES];
} bs_cost;

/* What a rebuild is assumed to need until it has connected and found out. */
#define BS_FIRST_NEED ((bs_cost){.of[BS_CONNECTIONS] = 1})

typedef struct bs_budget bs_budget;
typedef struct bs_server_budget bs_server_budget;

/* One filter's share of the budget. A claim belongs to one thread at a time. */
typedef struct {
    bs_budget *budget;
    bs_server_budget *server;
    /* The most that the filter's rebuild has asked for since the last one ended. A rebuild that was
     * refused waits until all of this fits. */
    bs_cost need;
    bs_cost follower_need; /* what its follower last asked for */
    bool repairs;          /* the owner sets this if the filter may lack members */
    /* The owner sets this if the only reason to rebuild is to start a follower. */
    bool needs_follower;
    /* `held` is all that the claim holds now. `follower_share` is the part of it that the filter's
     * follower goes on holding after the rebuild has ended. */
    bs_cost held, follower_share;
    /* True if `held` was granted to a repair. */
    bool holds_repair;
    /* True if the last bs_claim_for_follower was refused. */
    bool no_room_to_follow;
} bs_claim;

/* `memory` is all that the process may use, in bytes. `wake` is called when a server's limit on
 * connections rises, so that waiting claims can be tried again. It may be NULL. */
bs_budget *bs_budget_new(uint64_t memory, void (*wake)(void), bs_error *err);
/* Accepts NULL. */
void bs_budget_free(bs_budget *budget);
/* Sets the memory limit, by subtracting what the process needs for this many idle filters. */
void bs_budget_set_filters(bs_budget *budget, size_t filters);

/* Makes a claim that holds nothing. Sources with the same host and port share one server's
 * limits. */
bool bs_claim_init(bs_claim *claim, bs_budget *budget, const bs_source_spec *source, bs_error *err);

/* Takes the claim's `need` from the budget before a rebuild starts. Returns false if it does not
 * fit. */
bool bs_claim_take(bs_claim *claim, int64_t now_ms);
/* Raises `need` to at least this cost, and takes it. Returns false if it does not fit. */
bool bs_claim_raise(bs_claim *claim, bs_cost cost);
/* Reserves this cost for the filter's follower. Returns false, and reserves nothing, if the other
 * followers leave no room for it. */
bool bs_claim_for_follower(bs_claim *claim, bs_cost cost);
/* Gives back everything except the follower's share. */
void bs_claim_end_rebuild(bs_claim *claim);
/* Gives back everything. */
void bs_claim_release(bs_claim *claim);

/* Updates the server's limits from `room`, which the rebuild has read over its first connection.
 * `open` is how many connections this process has to all servers. Afterwards the claim holds only
 * that one connection, and must ask for the others again. */
void bs_claim_measure(bs_claim *claim, bs_server_room room, uint64_t open, int64_t now_ms);
/* What all rebuilds and followers together may take. */
bs_cost bs_claim_limits(const bs_claim *claim);
/* The most memory that the claim could have if no other rebuild ran. */
uint64_t bs_claim_most_bytes(const bs_claim *claim);

#endif
