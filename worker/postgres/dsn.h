/* A PostgreSQL URI or conninfo, read without touching the network. */
#ifndef BS_POSTGRES_DSN_H
#define BS_POSTGRES_DSN_H

#include "base/bytes.h"

/* Checks its syntax. The error never quotes it. */
bool bs_postgres_dsn_check(const char *text, bs_error *err);

/* Appends its host, port and database, for a message. */
void bs_postgres_dsn_describe(const char *text, bs_buffer *out);

/* Returns a digest of the host and the port. With `with_database`, it also covers the database and
 * the search path. It never depends on a secret. */
uint64_t bs_postgres_dsn_digest(const char *text, bool with_database);

#endif
