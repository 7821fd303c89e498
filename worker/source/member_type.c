#include "source/member_type.h"

#include "embedded/sql.h"

/* OIDs, from pg_type. */
enum {
    BYTEA = 17,
    INT8 = 20,
    INT2 = 21,
    INT4 = 23,
    TEXT = 25,
    JSON = 114,
    FLOAT4 = 700,
    FLOAT8 = 701,
    MONEY = 790,
    BPCHAR = 1042,
    VARCHAR = 1043,
    DATE = 1082,
    TIMESTAMP = 1114,
    TIMESTAMPTZ = 1184,
    RECORD = 2249,
    UUID = 2950,
    JSONB = 3802,
};

/* The first row with the member's type applies, else the last. */
static const bs_member_type TYPES[] = {
    {BYTEA, BS_VALUE_BYTES, BS_TYPE_STRING, .value = "bloomswap_member::pg_catalog.bytea",
     .sent_as_is = true},
    {INT8, BS_VALUE_INTEGER, BS_TYPE_LONG, .value = "bloomswap_member::bigint", .sent_as_is = true},
    {INT2, BS_VALUE_INTEGER, BS_TYPE_STRING, .value = "bloomswap_member::bigint",
     .sent_as_is = true},
    {INT4, BS_VALUE_INTEGER, BS_TYPE_INTEGER, .value = "bloomswap_member::bigint",
     .sent_as_is = true},
    {TEXT, BS_VALUE_TEXT, BS_TYPE_STRING, .value = "bloomswap_member::pg_catalog.text",
     .sent_as_is = true},
    {VARCHAR, BS_VALUE_TEXT, BS_TYPE_STRING, .value = "bloomswap_member::pg_catalog.text",
     .sent_as_is = true},
    {UUID, BS_VALUE_TEXT, BS_TYPE_UUID, .value = "bloomswap_member::pg_catalog.text"},
    /* A cast is not always what applications read: it gives an inet a "/32". concat() is. */
    {0, BS_VALUE_TEXT, BS_TYPE_STRING,
     .value = "CASE WHEN bloomswap_member IS DISTINCT FROM NULL THEN "
              "pg_catalog.concat(bloomswap_member) "
              "END"},
};

/* The types that psql, JDBC and psycopg each print in their own way, by OID or else by typcategory.
 * Each has an expression to suggest, whose text is the same for every client. */
static const struct {
    unsigned oid;
    const char *categories;
    const char *cast;
} AMBIGUOUS[] = {
    {TIMESTAMPTZ, "", "to_char({name} AT TIME ZONE 'UTC', 'YYYY-MM-DD HH24:MI:SS')"},
    {TIMESTAMP, "", "to_char({name}, 'YYYY-MM-DD HH24:MI:SS')"},
    {DATE, "", "to_char({name}, 'YYYY-MM-DD')"},
    {FLOAT4, "", "{name}::text"},
    {FLOAT8, "", "{name}::text"},
    {MONEY, "", "{name}::numeric"},
    {JSON, "", "{name}::text, or with ->> in place of ->"},
    {JSONB, "", "{name}::text, or with ->> in place of ->"},
    {0, "A", "{name}::text, or unnest({name}) for each element"},
    /* Booleans, rows, times, shapes, ranges and intervals. */
    {0, "BCDGRT", "{name}::text"},
};

static bool refuse_type(bs_pg *pg, const char *type, const char *cast, const char *name,
                        bs_error *err)
{
    BS_SCOPED(bs_buffer) example = {0};

    bs_pg_fill(pg, cast, BS_VALUES("name", name), &example);
    bs_error_set(err, BS_ERR_CONFIG, "",
                 "the member has type %s, whose text depends on who prints it", type);
    bs_error_remedy(err, "cast it to the text that the application adds, as in %s",
                    bs_buffer_text(&example));
    return false;
}

static bool check_type(unsigned oid, bs_pg *pg, const char *name, bs_error *err)
{
    enum { TYPE, CATEGORY, DATES_ARE_ISO };

    if (oid == RECORD)
        return bs_fail(err, BS_ERR_CONFIG,
                       "join them as the application does, as in a || ':' || b; or, to make each a "
                       "member, write unnest(ARRAY[a, b])",
                       "the member is not one value, but a row of them");
    if (!bs_pg_run(pg, bs_sql_member_type, BS_VALUES("oid", bs_number(oid).text), err))
        return false;
    /* Drivers print a date in the ISO style, so all agree if psql does too. */
    if (oid == DATE && bs_pg_bool(pg, 0, DATES_ARE_ISO))
        return true;
    for (size_t i = 0; i < BS_COUNT(AMBIGUOUS); i++)
        if (AMBIGUOUS[i].oid == oid
            || strpbrk(AMBIGUOUS[i].categories, bs_pg_text(pg, 0, CATEGORY)))
            return refuse_type(pg, bs_pg_text(pg, 0, TYPE), AMBIGUOUS[i].cast, name, err);
    return true;
}

bs_member_type bs_member_type_of(unsigned oid)
{
    const bs_member_type *row = TYPES;

    while (row->oid != 0 && row->oid != oid)
        row++;
    return (bs_member_type){oid, row->kind, row->java, row->value, row->sent_as_is, oid == BPCHAR};
}

bool bs_member_type_resolve(bs_member_type *type, bs_pg *pg, const char *name, bs_error *err)
{
    *type = bs_member_type_of(type->oid);
    return check_type(type->oid, pg, name, err);
}
