#include "source/digest.h"

#include <xxhash.h>

#include "postgres/dsn.h"

uint64_t bs_digest_texts(uint64_t digest, const char *const *texts, size_t count)
{
    for (size_t i = 0; i < count; i++)
        digest = XXH3_64bits_withSeed(texts[i], texts[i] ? strlen(texts[i]) : 0, digest);
    return digest;
}

uint64_t bs_source_digest(const bs_source_spec *spec, const char *table)
{
    const char *const texts[] = {table, spec->member, spec->where, spec->query};

    return bs_digest_texts(bs_postgres_dsn_digest(spec->postgres, true), texts, BS_COUNT(texts));
}
