/* Translates the URLs of other PostgreSQL clients, such as JDBC and Prisma, into what libpq
 * accepts. */
#ifndef BS_POSTGRES_DIALECT_H
#define BS_POSTGRES_DIALECT_H

#include "base/bytes.h"

typedef struct {
    bs_buffer conninfo;    /* for libpq; what libpq could read already keeps its meaning */
    bs_buffer search_path; /* as set_config takes it; empty unless the URL has one */
} bs_dsn;

/* Returns what follows the scheme of any client's PostgreSQL URL, or NULL if the text is no such
 * URL. */
const char *bs_dsn_after_scheme(const char *text);

/* Fills a zeroed struct, which must be freed even if this fails. */
bool bs_dsn_translate(const char *text, bs_dsn *dsn, bs_error *err);
void bs_dsn_free(bs_dsn *dsn);

#endif
