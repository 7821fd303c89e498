#include "source/spec.h"

#include <libpq-fe.h>

bool bs_postgres_dsn_check(const char *dsn, bs_error *err)
{
    /* libpq's own message quotes the text, and with it the password. */
    PQconninfoOption *options = PQconninfoParse(dsn, NULL);

    if (!options)
        return bs_fail(err, BS_ERR_CONFIG,
                       "write postgresql://user:password@host:5432/database, with special "
                       "characters percent-encoded, or \"host=... dbname=...\"",
                       "not a PostgreSQL URI or connection string");
    PQconninfoFree(options);
    return true;
}
