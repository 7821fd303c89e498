/* What the URLs of PostgreSQL and Redis share: a scheme, percent-encoding and options.
 *
 * A list of patterns is shell patterns with a space between them, which match in any case. */
#ifndef BS_BASE_URI_H
#define BS_BASE_URI_H

#include "base/bytes.h"

/* What follows "SCHEME://", or NULL if the scheme matches none of the patterns. */
const char *bs_uri_after_scheme(const char *text, const char *patterns);

/* Appends the text, decoded. False at a % without two hex digits after it. */
bool bs_uri_decode(bs_bytes text, bool plus_is_space, bs_buffer *out);
void bs_uri_encode(const char *text, bs_buffer *out);

typedef struct {
    const char *name, *value; /* decoded */
    size_t number;            /* from 1 */
    bool may_be_secret;       /* its name could be part of a password that was not encoded */
} bs_uri_option;

/* Passes on each option of a query, which is the text after the "?". */
typedef bool bs_uri_option_sink(void *context, const bs_uri_option *option, bs_error *err);
bool bs_uri_read_options(const char *query, bool plus_is_space, bs_uri_option_sink *take,
                         void *context, bs_error *err);

/* Whether the option's name and its value each match a list of patterns. Any _ or - in the name is
 * ignored, so "poolsize" matches both pool_size and poolSize. */
bool bs_uri_option_is(const bs_uri_option *option, const char *names, const char *values);
/* Whether it only tunes another client's pool, timeouts, retries or caches. */
bool bs_uri_option_is_tuning(const bs_uri_option *option);

/* These fill `err` and return false. The error names the option, but never its value. */
bool bs_uri_refuse_unknown(const bs_uri_option *option, bs_error *err);
bool bs_uri_refuse_conflict(const bs_uri_option *option, bs_error *err);

#endif
