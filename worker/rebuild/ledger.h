/* A follower's accounts: the counters, the removals not yet counted, and the bits that are still
 * set in Redis though their counters have reached zero. Nothing here does I/O. */
#ifndef BS_REBUILD_LEDGER_H
#define BS_REBUILD_LEDGER_H

#include "format/format.h"

/* Beyond this many removals or bits in waiting, a rebuild is the cheaper way. */
enum { BS_LEDGER_MOST_REMOVALS = 1 << 20, BS_LEDGER_MOST_BITS = 4 << 20 };

typedef struct bs_ledger bs_ledger;

/* Empty. Copies layout. */
bs_ledger *bs_ledger_new(const bs_layout *layout, bs_error *err);
/* Accepts NULL. */
void bs_ledger_free(bs_ledger *ledger);

/* Unless `fresh` is NULL, sets fresh[i] to whether hashes[i] may have a bit that is not set yet. */
void bs_ledger_add(bs_ledger *ledger, const bs_hash *hashes, size_t count, bool *fresh);
/* The add that a removal undoes may come later in the same drain, so until bs_ledger_balance a
 * counter can be too low, and no bit may be cleared. */
bool bs_ledger_remove(bs_ledger *ledger, const bs_bytes *members, size_t count, bs_error *err);
/* Counts the removals that had to wait. Call it between drains. After a failure, only adding is
 * safe. */
bool bs_ledger_balance(bs_ledger *ledger, bs_error *err);

/* The members added, less those counted out. */
uint64_t bs_ledger_members(const bs_ledger *ledger);

/* Points to at most `most` bits to clear, as counters.h indexes them, and returns how many. One
 * of each removed member comes before a second of any. They are offered again until
 * bs_ledger_cleared, if they are still vacant then. */
size_t bs_ledger_vacant(bs_ledger *ledger, size_t most, const uint64_t **indexes);
/* The bits of the last bs_ledger_vacant are clear in Redis. */
void bs_ledger_cleared(bs_ledger *ledger, size_t count);

/* Keeps BS_WITNESSES bits in use at hand, or as many as it finds. Once half of them have fallen
 * vacant it chooses anew, and only then returns true. */
bool bs_ledger_renew_witnesses(bs_ledger *ledger, const uint64_t **indexes, size_t *count);

#endif
