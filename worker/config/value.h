/* The functions that a row of a settings table can have as its `parse`. Each comment gives the type
 * of the field that the function fills. */
#ifndef BS_CONFIG_VALUE_H
#define BS_CONFIG_VALUE_H

#include "config/table.h"

enum { BS_DAY_MS = 86400000 };

/* const char *: any text but a URL that may hold a password. */
bool bs_parse_text(const bs_value *value, void *field);
/* bool: true, yes or on, and their opposites. */
bool bs_parse_flag(const bs_value *value, void *field);
/* An enum: the index in the row's words, whatever the case. A word of "" cannot be chosen. */
bool bs_parse_choice(const bs_value *value, void *field);

/* The rest refuse a value outside the row's `least` and `most`. */

/* uint32_t or uint64_t: 55_000_000 or 5.5e7. */
bool bs_parse_count(const bs_value *value, void *field);
/* double: 0.03, 3e-2 or 3%. */
bool bs_parse_fraction(const bs_value *value, void *field);
/* int64_t milliseconds: 250ms or 1h30m. */
bool bs_parse_duration(const bs_value *value, void *field);
/* uint64_t bytes a second: 512KB or 50MB/s. */
bool bs_parse_byte_rate(const bs_value *value, void *field);

/* Fails with the cause `"VALUE" is PROBLEM`. */
bool bs_value_reject(const bs_value *value, const char *problem, const char *remedy);

#endif
