#include "capture/trigger/sql.h"

#include <stdio.h>

#include <xxhash.h>

#include "embedded/sql.h"

enum { LONGEST_PLAIN_NAME = 40, KEPT_OF_OTHER_NAMES = 30 };

static const char PLAIN[] = "abcdefghijklmnopqrstuvwxyz0123456789_";

bs_trigger_name bs_trigger_name_of(const char *filter)
{
    const size_t size = strlen(filter);
    bs_trigger_name name;

    if (size <= LONGEST_PLAIN_NAME && strspn(filter, PLAIN) == size)
        (void)snprintf(name.text, sizeof name.text, "bloomswap_%s", filter);
    else
        (void)snprintf(name.text, sizeof name.text, "bloomswap_%.*s_%08x", KEPT_OF_OTHER_NAMES,
                       filter, (unsigned)XXH3_64bits(filter, size));
    for (char *at = name.text; *at; at++)
        if (!strchr(PLAIN, *at))
            *at = '_';
    return name;
}

bs_trigger_name bs_trigger_home_of(const char *filter, const char *table_schema)
{
    bs_trigger_name name = bs_trigger_name_of(filter);
    const size_t used = strlen(name.text);

    if (strcmp(table_schema, "public") != 0)
        (void)snprintf(name.text + used, sizeof name.text - used, "_%08x",
                       (unsigned)XXH3_64bits(table_schema, strlen(table_schema)));
    return name;
}

static uint64_t hash_after(uint64_t seed, bs_bytes text)
{
    return XXH3_64bits_withSeed(text.data, text.size, seed);
}

/* Tells an edit of `member` or `where` from the text that was bound. */
static bs_number_text config_digest(const bs_selection *selection)
{
    const uint64_t of_member = hash_after(0, bs_buffer_bytes(&selection->member));

    return bs_number((int64_t)(hash_after(of_member, bs_buffer_bytes(&selection->where)) >> 1));
}

static void fill_body(bs_trigger_sql *sql, const bs_pg *pg)
{
    static const char *const TO_BYTES[] = {
        [BS_VALUE_TEXT] = "pg_catalog.convert_to({value}, {'encoding'})",
        [BS_VALUE_INTEGER] = "pg_catalog.convert_to({value}::text, 'UTF8')",
        [BS_VALUE_BYTES] = "{value}",
    };
    BS_SCOPED(bs_buffer) bytes = {0};
    struct {
        const char *template, *row;
        bs_buffer text;
    } queries[] = {
        {bs_sql_trigger_members, "NEW", {0}},
        {bs_sql_trigger_members, "OLD", {0}},
        {bs_sql_trigger_inputs, "NEW", {0}},
        {bs_sql_trigger_inputs, "OLD", {0}},
    };

    bs_pg_fill(
        pg, TO_BYTES[sql->selection->type.kind],
        BS_VALUES("value", sql->selection->type.value, "encoding", sql->selection->encoding.data),
        &bytes);
    for (size_t i = 0; i < BS_COUNT(queries); i++)
        bs_pg_fill(pg, queries[i].template,
                   BS_VALUES(BS_TRIGGER_VALUES(sql), "bytes", bs_buffer_text(&bytes), "row",
                             queries[i].row),
                   &queries[i].text);
    bs_pg_fill(pg, bs_sql_trigger_body,
               BS_VALUES(BS_TRIGGER_VALUES(sql), "digest", config_digest(sql->selection).text,
                         "new_members", bs_buffer_text(&queries[0].text), "old_members",
                         bs_buffer_text(&queries[1].text), "new_inputs",
                         bs_buffer_text(&queries[2].text), "old_inputs",
                         bs_buffer_text(&queries[3].text)),
               &sql->body);
    for (size_t i = 0; i < BS_COUNT(queries); i++) {
        sql->body.failed |= bytes.failed || queries[i].text.failed;
        bs_buffer_free(&queries[i].text);
    }
}

bool bs_trigger_sql_make(bs_trigger_sql *sql, const bs_pg *pg, const bs_selection *selection,
                         const char *filter, bool removals, bs_error *err)
{
    const uint64_t of_schema = hash_after(0, bs_buffer_bytes(&selection->schema));
    /* Each may use those before it. */
    const struct {
        bs_buffer *text;
        const char *template;
    } texts[] = {
        {&sql->earlier, "{\"schema\"}.{prefix}"},
        {&sql->function, "{home}.{prefix}"},
        {&sql->log, "{function}_log"},
        {&sql->gaps, "{function}_gaps"},
        {&sql->switch_, "{function}_switch"},
        {&sql->tree, bs_sql_tree},
        {&sql->parts, bs_sql_trigger_parts},
        {&sql->identity, bs_sql_trigger_identity},
    };

    sql->selection = selection;
    sql->filter = filter;
    sql->removals = removals;
    sql->prefix = bs_trigger_name_of(filter);
    sql->home = bs_trigger_home_of(filter, bs_buffer_text(&selection->schema));

    /* Positive, and far from the small numbers that applications choose for their own locks. */
    const uint64_t hash = hash_after(of_schema, bs_text(sql->prefix.text));
    const int64_t key = (int64_t)(hash >> 3 << 1 | UINT64_C(1) << 62);
    sql->capture_key = bs_number(key);
    sql->fence_key = bs_number(key + 1);

    for (size_t i = 0; i < BS_COUNT(texts); i++) {
        bs_pg_fill(pg, texts[i].template, BS_VALUES(BS_TRIGGER_VALUES(sql)), texts[i].text);
        if (!bs_buffer_ok(texts[i].text, err))
            return false;
    }
    fill_body(sql, pg);
    return bs_buffer_ok(&sql->body, err);
}

void bs_trigger_sql_free(bs_trigger_sql *sql)
{
    bs_buffer *const texts[] = {&sql->earlier, &sql->function, &sql->log,
                                &sql->gaps,    &sql->switch_,  &sql->tree,
                                &sql->parts,   &sql->identity, &sql->body};

    for (size_t i = 0; i < BS_COUNT(texts); i++)
        bs_buffer_free(texts[i]);
}
