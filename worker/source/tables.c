/* The source's tables: which there are, and what is known of each. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "source/digest.h"
#include "source/source.h"
#include "source/source_internal.h"

bool bs_source_pass_over(bs_source *source, const bs_buffer *label, bs_error *err)
{
    if (!source->several || err->kind == BS_ERR_CANCELLED)
        return false;
    bs_error_prefix(err, "%s", bs_buffer_text(label));
    if (source->failure.kind == BS_ERR_NONE)
        source->failure = *err;
    return source->options & BS_SOURCE_BEST_EFFORT;
}

bool bs_source_is_whole(const bs_source *source, bs_error *err)
{
    if (source->failure.kind == BS_ERR_NONE || !(source->options & BS_SOURCE_BEST_EFFORT))
        return true;
    *err = source->failure;
    return false;
}

static bool run_step(bs_source_table *table, bs_table_step *step, void *context, bs_error *err)
{
    if (table->failed || table->database->failed || step(table, context, err))
        return true;
    if (!bs_source_pass_over(table->source, &table->label, err))
        return false;
    table->failed = true;
    table->database->failed = err->kind == BS_ERR_CONNECTION;
    return true;
}

bool bs_source_for_each(bs_source *source, bs_table_step *step, void *context, bs_error *err)
{
    for (bs_source_table *table = source->tables; table; table = table->next)
        if (!run_step(table, step, context, err))
            return false;
    return true;
}

static bool resolve(bs_source_table *table, void *name, bs_error *err)
{
    return bs_selection_resolve(&table->selection, table->database->pg, table->spec, name, err);
}

/* `model` has all that is common to the tables of one `spec`. A query has no name. */
static bool add_table(bs_source_table model, char *name, bs_error *err)
{
    bs_source_table **link = &model.source->tables;

    model.id = bs_source_digest(model.spec, name);
    for (; *link; link = &(*link)->next)
        if ((*link)->id == model.id && (*link)->database == model.database)
            return true;
    *link = bs_alloc(1, sizeof model, err);
    if (!*link)
        return false;
    bs_buffer_printf(&model.label, "%s on %s", name ? name : "the query",
                     bs_buffer_text(&model.database->label));
    **link = model;
    return run_step(*link, resolve, name, err);
}

bool bs_source_add_tables(bs_source *source, bs_database *database, const bs_source_spec *spec,
                          bs_error *err)
{
    bs_source_table model = {.source = source, .database = database, .spec = spec};
    BS_SCOPED(bs_buffer) names = {0};
    bool ok = true;

    if (spec->query)
        return add_table(model, NULL, err);

    const bool found =
        bs_selection_list_tables(database->pg, spec->table, &names, &model.of_pattern, err);
    source->several |= model.of_pattern;
    if (!found)
        ok = bs_source_pass_over(source, &database->label, err);
    else if (model.of_pattern && source->spec->one_table)
        ok = bs_fail(err, BS_ERR_CONFIG, BS_SEVERAL_TABLES_REMEDY,
                     "%s is a pattern, and this capture serves only one table", spec->table);
    for (size_t at = 0; ok && at < names.size; at += strlen(names.data + at) + 1)
        ok = add_table(model, names.data + at, err);
    return ok;
}

static bool probe(bs_source_table *table, void *unused, bs_error *err)
{
    const bs_source *source = table->source;
    const bs_selection *first = bs_source_selection(source);
    bs_selection *selection = &table->selection;

    (void)unused;
    /* A table that was probed before is still judged, since a caller may ignore a failure. */
    if (selection->type.oid == 0
        && !bs_selection_probe(selection, table->database->pg, table->spec, err))
        return false;
    if (source->spec->one_type && !source->tables->failed
        && selection->type.java != first->type.java)
        return bs_fail(err, BS_ERR_CONFIG, "set `type` to that of the application's members",
                       "its member has another type than that of %s", source->tables->label.data);
    if (source->spec->captured && selection->materialized_view.size > 0)
        return bs_fail(
            err, BS_ERR_CONFIG,
            "give the view's own query as `query`; or, if the application adds no member "
            "before the view shows it, set `capture: none`",
            "%s is a materialized view, which lacks the members added since its refresh",
            selection->materialized_view.data);
    return true;
}

bool bs_source_probe(bs_source *source, bs_error *err)
{
    return bs_source_for_each(source, probe, NULL, err);
}

bool bs_source_add_new_tables(bs_source *source, bs_error *err)
{
    const bs_source_spec *last = NULL;

    for (const bs_source_table *each = source->tables; each; last = each->spec, each = each->next)
        if (each->of_pattern && each->spec != last && !each->database->failed
            && !bs_source_add_tables(source, each->database, each->spec, err))
            return false;
    return bs_source_probe(source, err);
}

void bs_source_free_tables(bs_source *source)
{
    for (bs_source_table *next, *each = source->tables; each; each = next) {
        next = each->next;
        bs_selection_free(&each->selection);
        bs_buffer_free(&each->label);
        bs_buffer_free(&each->snapshot);
        free(each);
    }
}

const bs_selection *bs_source_selection(const bs_source *source)
{
    return &source->tables->selection;
}

bs_source_summary bs_source_summarize(const bs_source *source)
{
    bs_source_summary summary = {0};

    for (const bs_source_table *each = source->tables; each; each = each->next) {
        if (each->selection.relations > summary.relations)
            summary.relations = each->selection.relations;
        summary.reads_clock |= each->selection.reads_clock;
    }
    return summary;
}

const char *bs_source_snapshot(const bs_source *source)
{
    const bs_source_table *first = source->tables;

    /* A standby's snapshot does not list the transactions that were open. */
    return first->database->replica || first->database->standby ? ""
                                                                : bs_buffer_text(&first->snapshot);
}

/* A line has a table's id, its rows and its label. */
void bs_source_write_counts(const bs_source *source, bs_buffer *counts)
{
    for (const bs_source_table *each = source->tables; each && source->several; each = each->next) {
        const char *label = bs_buffer_text(&each->label);

        bs_buffer_printf(counts, "%" PRIu64 " %" PRIu64 " %.*s\n", each->id, each->rows,
                         (int)strcspn(label, "\n"), label);
    }
}

void bs_source_find_losses(const bs_source *source, const char *counts, uint64_t few,
                           bs_table_loss *emptied, bs_table_loss *shrunk)
{
    *emptied = *shrunk = (bs_table_loss){0};
    for (const char *end; (end = strchr(counts, '\n')); counts = end + 1) {
        char *rest;
        const uint64_t id = strtoull(counts, &rest, 10);
        bs_table_loss loss = {.before = strtoull(rest, &rest, 10)};

        rest += *rest == ' ';
        (void)snprintf(loss.label, sizeof loss.label, "%.*s", (int)(end - rest), rest);
        for (const bs_source_table *each = source->tables; each; each = each->next)
            loss.now += each->id == id ? each->rows : 0;
        if (loss.before <= loss.now + few)
            continue;
        if (loss.now == 0 && loss.before > emptied->before)
            *emptied = loss;
        if (loss.now > 0
            && (double)loss.now * (double)shrunk->before
                   <= (double)shrunk->now * (double)loss.before)
            *shrunk = loss;
    }
}
