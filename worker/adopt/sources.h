/* Writes where a filter's members come from: one table, a pattern, or a list of `sources`. */
#ifndef BS_ADOPT_SOURCES_H
#define BS_ADOPT_SOURCES_H

#include "adopt/match.h"

/* Returns the value of the `member` setting for this part. */
const char *bs_part_member(const bs_part *part);

/* Appends the name of the environment variable for the URL of database `number`, from 0. `first` is
 * the name for database 0. */
void bs_write_url_variable(bs_buffer *out, const char *first, size_t number);

/* Writes the source settings of a match. Sets `one_table` if they name a single table, and not a
 * pattern or a list. */
bool bs_write_sources(bs_buffer *out, const bs_match *match, const bs_catalog *catalog,
                      const char *variable, bool *one_table, bs_error *err);

#endif
