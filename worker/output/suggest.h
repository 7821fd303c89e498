/* What to tell someone who typed an unknown word. */
#ifndef BS_OUTPUT_SUGGEST_H
#define BS_OUTPUT_SUGGEST_H

#include "base/bytes.h"

/* Room for the names in any of the program's own tables: commands, settings or formats. */
enum { BS_MAX_KNOWN_WORDS = 128 };

/* The nearest of `known`, which ends with NULL; or NULL if none is near enough to be what was
 * meant. Case, and "-" for "_", make no difference. */
const char *bs_suggest(const char *word, const char *const *known);

/* Sets the remedy to `did you mean "X"?`, or else to a list of the known words. */
void bs_suggest_remedy(bs_error *err, const char *word, const char *const *known);

#endif
