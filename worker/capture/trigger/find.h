/* Finds the trigger of a filter that is known only by its name. */
#ifndef BS_CAPTURE_TRIGGER_FIND_H
#define BS_CAPTURE_TRIGGER_FIND_H

#include "base/bytes.h"

/* Appends the name of the table to give to bs_trigger_uninstall, or nothing if this database has
 * none of the filter's objects. Fails if several schemas have them. */
bool bs_trigger_find(const char *postgres, const char *filter, bs_buffer *table, bs_error *err);

#endif
