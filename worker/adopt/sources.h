/* Writes where a filter's members come from: one table, a pattern, or a list of `sources`. */
#ifndef BS_ADOPT_SOURCES_H
#define BS_ADOPT_SOURCES_H

#include "adopt/match.h"

/* What `member` would say. */
const char *bs_part_member(const bs_part *part);

/* Appends the variable that holds the URL of a database, given that of the first. */
void bs_write_url_variable(bs_buffer *out, const char *first, size_t number);

/* Sets `one_table` to whether that is all that it has written. */
bool bs_write_sources(bs_buffer *out, const bs_match *match, const bs_catalog *catalog,
                      const char *variable, bool *one_table, bs_error *err);

#endif
