#include "source/explain.h"

#include <jansson.h>

#include "embedded/sql.h"
#include "runtime/utf8.h"

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan, which jansson has bounded
static bool is_row_by_row(const json_t *node)
{
    static const char *const PLAIN[] = {"Seq Scan", "Tid Range Scan", "Append", "Result"};
    const char *type = json_string_value(json_object_get(node, "Node Type"));
    const json_t *children = json_object_get(node, "Plans");
    bool plain = false;

    for (size_t i = 0; type && i < BS_COUNT(PLAIN); i++)
        plain |= strcmp(type, PLAIN[i]) == 0;
    for (size_t i = 0; plain && i < json_array_size(children); i++)
        plain = is_row_by_row(json_array_get(children, i));
    return plain && !json_object_get(node, "Subplan Name");
}

/* In a SQL_ASCII database a name or a constant can hold any byte, and JSON cannot. */
static void escape_stray_bytes(bs_bytes text, bs_buffer *json)
{
    while (text.size > 0) {
        uint32_t point;
        const size_t size = bs_utf8_read(text, &point);

        if (size > 0)
            bs_buffer_append(json, text.data, size);
        else
            bs_buffer_printf(json, "\\u%04x", text.data[0]);
        text.data += size + (size == 0);
        text.size -= size + (size == 0);
    }
}

/* The plan in the last rows, which the caller releases. NULL reads as an empty one. */
static json_t *load_plan(const bs_pg *pg)
{
    BS_SCOPED(bs_buffer) json = {0};

    escape_stray_bytes(bs_pg_bytes(pg, 0, 0), &json);

    json_auto_t *document = json_loads(bs_buffer_text(&json), JSON_DECODE_INT_AS_REAL, NULL);
    return json_incref(json_object_get(json_array_get(document, 0), "Plan"));
}

bool bs_explain_query(bs_pg *pg, bs_values values, bs_query_plan *plan, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_explain, values, err))
        return false;

    json_auto_t *root = load_plan(pg);
    plan->rows = json_number_value(json_object_get(root, "Plan Rows"));
    plan->row_by_row = is_row_by_row(root);
    return true;
}

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan, which jansson has bounded
static bool mentions(const json_t *node, const char *property, const char *part)
{
    const char *text = json_string_value(json_object_get(node, property));
    const json_t *children = json_object_get(node, "Plans");
    bool found = text && strstr(text, part);

    for (size_t i = 0; !found && i < json_array_size(children); i++)
        found = mentions(json_array_get(children, i), property, part);
    return found;
}

bool bs_explain_mentions(const bs_pg *pg, const char *property, const char *part)
{
    json_auto_t *root = load_plan(pg);

    return mentions(root, property, part);
}

bool bs_explain_reads_clock(const bs_pg *pg)
{
    /* As EXPLAIN prints them. */
    static const char *const CLOCKS[] = {"now()", "_timestamp()", "CURRENT_TIME", "CURRENT_DATE",
                                         "LOCALTIME"};

    for (size_t i = 0; i < BS_COUNT(CLOCKS); i++)
        if (strstr(bs_pg_text(pg, 0, 0), CLOCKS[i]))
            return true;
    return false;
}

/* Whether every scan lies under the one-time filter of member_explain.sql. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan, which jansson has bounded
static bool is_gated(const json_t *node)
{
    const char *gate = json_string_value(json_object_get(node, "One-Time Filter"));
    const json_t *children = json_object_get(node, "Plans");
    bool gated = false;

    for (size_t i = 0; i < json_array_size(children); i++) {
        const json_t *child = json_array_get(children, i);

        if (json_object_get(child, "Subplan Name"))
            continue;
        gated = (gate && strstr(gate, "bloomswap_gate") && mentions(child, "Relation Name", ""))
                || is_gated(child);
        if (!gated)
            break;
    }
    return gated;
}

bool bs_explain_check_member(bs_pg *pg, bs_values values, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_member_explain, values, err))
        return false;

    json_auto_t *root = load_plan(pg);
    if (is_gated(root))
        return bs_fail(err, BS_ERR_CONFIG,
                       "put a column's name in double quotes, as in lower(\"user\"): bare, user is "
                       "the role's name, and in single quotes a name is text",
                       "the member reads no column, so every row would give the same one");
    return true;
}

void bs_explain_output(const bs_pg *pg, bs_buffer *expression)
{
    json_auto_t *root = load_plan(pg);
    const char *text = json_string_value(json_array_get(json_object_get(root, "Output"), 0));

    if (text)
        bs_buffer_printf(expression, "%s", text);
    else
        expression->failed = true;
}
