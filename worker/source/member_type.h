/* How the values of a PostgreSQL type become members, and which types are refused. */
#ifndef BS_SOURCE_MEMBER_TYPE_H
#define BS_SOURCE_MEMBER_TYPE_H

#include "format/encoding.h"
#include "postgres/pg.h"

typedef struct {
    unsigned oid;
    enum { BS_VALUE_TEXT, BS_VALUE_INTEGER, BS_VALUE_BYTES } kind;
    bs_type java;      /* the Java type that an application would hold the member in */
    const char *value; /* SQL that turns the column bloomswap_member into text, bigint or bytea */
    bool sent_as_is;   /* the decoder can read the type's binary form without that SQL */
    bool fixed_width;  /* a char(n) */
} bs_member_type;

bs_member_type bs_member_type_of(unsigned oid);

/* Fills in the other fields from `type->oid`. Fails for a type that different clients print
 * differently, such as a timestamp. The remedy then shows a cast of the column `name`. */
bool bs_member_type_resolve(bs_member_type *type, bs_pg *pg, const char *name, bs_error *err);

#endif
