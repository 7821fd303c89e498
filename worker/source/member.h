/* How a member becomes bytes, or why it cannot. Private to worker/source. */
#ifndef BS_SOURCE_MEMBER_H
#define BS_SOURCE_MEMBER_H

#include "source/selection.h"

/* Fills the selection's `value`, `kind`, `type` and `fixed_width` from its `type_oid`. Refuses a
 * member that an application could not be expected to spell as we do; the remedy calls it `name`.
 * Needs an open transaction. */
bool bs_member_examine(bs_selection *selection, bs_pg *pg, const char *name, bs_error *err);

#endif
