/* What the rebuilds of one process may take between them: of its own memory, and of each PostgreSQL
 * server's connections and lock table. Nothing here waits or does I/O, and any thread may call it.
 *
 * A claim that does not fit is turned away, with three exceptions. One rebuild may always run. So
 * may one repair beside the others, if the whole of the resource can hold it. And now and then one
 * claim passes, to measure the server again. */
#ifndef BS_BUDGET_BUDGET_H
#define BS_BUDGET_BUDGET_H

#include "source/source.h"

typedef enum { BS_BYTES, BS_CONNECTIONS, BS_LOCKS, BS_RESOURCES } bs_resource;

typedef struct {
    uint64_t of[BS_RESOURCES];
} bs_cost;

/* Until a rebuild has connected, and found out. */
#define BS_FIRST_NEED ((bs_cost){.of[BS_CONNECTIONS] = 1})

typedef struct bs_budget bs_budget;
typedef struct bs_server_budget bs_server_budget;

/* One filter's share. It belongs to one thread at a time. */
typedef struct {
    bs_budget *budget;
    bs_server_budget *server;
    bs_cost need; /* of its rebuild: the most that has been asked for since the last one ended */
    bs_cost follower_need; /* as last asked for */
    bool repairs;          /* its filter may lack members */
    bool needs_follower;   /* the rebuild is of no use without a follower */
    /* What it has: the first while it rebuilds, and the second, which is a part of that, until it
     * has stopped following. */
    bs_cost held, kept;
    bool holds_repair;
    bool no_room_to_follow; /* as it was last told */
} bs_claim;

/* `memory` is all that the process may use. `wake` is called when a limit rises, and may be NULL.
 */
bs_budget *bs_budget_new(uint64_t memory, void (*wake)(void), bs_error *err);
/* Accepts NULL. */
void bs_budget_free(bs_budget *budget);
/* Sets aside what the process needs for so many filters while they are idle. */
void bs_budget_set_filters(bs_budget *budget, size_t filters);

/* Sources with the same host and port share a server. */
bool bs_claim_init(bs_claim *claim, bs_budget *budget, const bs_source_spec *source, bs_error *err);

/* Takes `need`, if that fits. */
bool bs_claim_take(bs_claim *claim, int64_t now_ms);
/* Raises `need` to at least this cost, and takes that if it fits. */
bool bs_claim_raise(bs_claim *claim, bs_cost cost);
/* Keeps a follower's cost, or else nothing if the other followers leave no room for it. */
bool bs_claim_for_follower(bs_claim *claim, bs_cost cost);
/* Gives back all but what is kept. */
void bs_claim_end_rebuild(bs_claim *claim);
/* Gives back all. */
void bs_claim_release(bs_claim *claim);

/* Tells what its first connection has found, and how many this process has `open` to any server.
 * The claim's other connections must then be asked for again. */
void bs_claim_measure(bs_claim *claim, bs_server_room room, uint64_t open, int64_t now_ms);
/* What all rebuilds and followers together may take. */
bs_cost bs_claim_limits(const bs_claim *claim);
/* The most memory that it could have if no other rebuild ran. */
uint64_t bs_claim_most_bytes(const bs_claim *claim);

#endif
