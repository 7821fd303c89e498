/* Whether Redis lets us use each command and key that a rebuild uses. Changes no filter. */
#ifndef BS_STORE_ACCESS_H
#define BS_STORE_ACCESS_H

#include "store/store.h"

/* Starts as {0}. Each is a list with commas between. */
typedef struct {
    bs_buffer denied;  /* commands that the ACL forbids */
    bs_buffer unknown; /* commands that the server lacks or has renamed */
    bs_buffer keys;    /* keys that the ACL forbids to read and write */
    bool cannot_wait;  /* WAIT fails, which costs a rebuild only its pacing */
} bs_access_gaps;

/* Tries what any rebuild and the filter's storage need, with the keys of this many shards.
 * `journal` adds that key. Fails if Redis cannot be reached or takes no writes at all. */
bool bs_access_probe(bs_store *store, uint32_t shards, bool journal, bs_access_gaps *gaps,
                     bs_error *err);
/* Tries further commands. Accepts NULL for none. */
bool bs_access_probe_commands(bs_store *store, const bs_command_probe *commands,
                              bs_access_gaps *gaps, bs_error *err);
void bs_access_gaps_free(bs_access_gaps *gaps);

#endif
