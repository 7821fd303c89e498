#include "source/plan.h"

#include <jansson.h>

#include "embedded/sql.h"

// NOLINTNEXTLINE(misc-no-recursion): as deep as the plan, which jansson has bounded
static bool is_row_by_row(const json_t *node)
{
    static const char *const PLAIN[] = {"Seq Scan", "Tid Range Scan", "Append", "Result",
                                        "ProjectSet"};
    const char *type = json_string_value(json_object_get(node, "Node Type"));
    const json_t *children = json_object_get(node, "Plans");
    bool plain = false;

    for (size_t i = 0; type && i < BS_COUNT(PLAIN); i++)
        plain |= strcmp(type, PLAIN[i]) == 0;
    for (size_t i = 0; plain && i < json_array_size(children); i++)
        plain = is_row_by_row(json_array_get(children, i));
    return plain && !json_object_get(node, "Subplan Name");
}

bool bs_plan_explain(bs_pg *pg, bs_values values, bs_plan *plan, bs_error *err)
{
    if (!bs_pg_run(pg, bs_sql_explain, values, err))
        return false;

    json_t *document = json_loads(bs_pg_text(pg, 0, 0), JSON_DECODE_INT_AS_REAL, NULL);
    const json_t *root = json_object_get(json_array_get(document, 0), "Plan");
    plan->rows = json_number_value(json_object_get(root, "Plan Rows"));
    plan->row_by_row = is_row_by_row(root);
    json_decref(document);
    return true;
}
