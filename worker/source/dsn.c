#include "source/spec.h"

#include <libpq-fe.h>
#include <string.h>
#include <xxhash.h>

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

uint64_t bs_postgres_dsn_digest(const char *dsn)
{
    PQconninfoOption *options = PQconninfoParse(dsn, NULL);
    uint64_t digest = 0;

    for (const PQconninfoOption *option = options; option && option->keyword; option++) {
        const char *name = option->keyword;
        if (option->val
            && (strcmp(name, "host") == 0 || strcmp(name, "port") == 0
                || strcmp(name, "dbname") == 0))
            digest = XXH3_64bits_withSeed(option->val, strlen(option->val), digest);
    }
    PQconninfoFree(options);
    return digest;
}
