/* The worker's side of the native format's journals, where clients note their adds while a
 * rebuild runs. */
#ifndef BS_STORE_JOURNAL_H
#define BS_STORE_JOURNAL_H

#include "store/shadow.h"

typedef struct bs_journal bs_journal;

/* Flags every shard of the lease, which it borrows. A missing shard gets a placeholder, and so
 * does a foreign value if `overwrite` is set. */
bs_journal *bs_journal_begin(bs_lease *lease, bool overwrite, bs_error *err);
/* Clears the flags and removes the placeholders that no swap replaced. Accepts NULL. */
void bs_journal_end(bs_journal *journal);

/* Reads some of the new entries; `hashes` lasts until the next call. `more` tells whether any
 * shard had more than could be read at once. */
bool bs_journal_read(bs_journal *journal, const bs_hash **hashes, size_t *count, bool *more,
                     bs_error *err);

/* bs_shadow_swap that applies each shard's last entries in the same step. A shard stays as it was
 * if it has too many. */
bool bs_journal_swap(bs_journal *journal, bs_shadow *shadow, bs_error *err);

#endif
