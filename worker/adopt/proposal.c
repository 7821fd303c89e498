#include "adopt/proposal.h"

#include <math.h>

#include "adopt/yaml_writer.h"
#include "capture/trigger/install.h"
#include "filter/guard.h"
#include "output/output.h"
#include "runtime/label.h"

static const char *member_of(const bs_match *match)
{
    static const char WORD[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";
    const bs_column *column = match->column;
    /* A name that needs quotes for more than its case could be read as SQL without them. */
    const bool is_plain =
        column->sql[BS_AS_IT_IS][0] != '"' || !column->name[strspn(column->name, WORD)];

    return match->spelling == BS_AS_IT_IS && is_plain ? column->name : column->sql[match->spelling];
}

static void describe(const bs_match *match, bs_buffer *out)
{
    const bs_evidence *evidence = &match->evidence;

    bs_buffer_printf(out, "the filter holds %s of %s sampled values of %s in %s",
                     bs_label_count(evidence->found).text, bs_label_count(evidence->sampled).text,
                     member_of(match), match->column->table);
    if (evidence->other_range)
        bs_buffer_printf(out, ", but its ids end elsewhere");
    else
        bs_buffer_printf(
            out, ", and that column accounts for about %s of its %s members",
            bs_label_estimate(fmin(bs_evidence_held(evidence), evidence->members)).text,
            bs_label_estimate(evidence->members).text);
}

static void write_evidence(bs_buffer *out, const bs_stranger *filter, const bs_match *match)
{
    const bool sure = bs_evidence_confidence(&match->evidence) == BS_SURE;
    bs_buffer text = {0};

    bs_buffer_printf(&text, "a %s match: ", sure ? "sure" : "likely");
    describe(match, &text);
    if (!sure)
        bs_buffer_printf(&text,
                         "; a rebuild drops the rest, so make sure that they are deleted rows");
    if (bs_evidence_has_strays(&match->evidence))
        bs_buffer_printf(&text, ", and not the absent values in another spelling");
    bs_log(sure ? BS_INFO : BS_WARNING, bs_key_label_of(filter->spec.key).text, "%s",
           bs_buffer_text(&text));
    bs_yaml_write_comment(out, "This is %s.", bs_buffer_text(&text));
    bs_buffer_free(&text);
}

static void write_source(bs_buffer *out, const bs_match *match)
{
    const bs_column *column = match->column;

    bs_yaml_write_text(out, "table", column->table);
    if (match->case_is_unknown && match->spelling == BS_AS_IT_IS)
        bs_yaml_write_comment(out,
                              "No row shows whether the application lower-cases it. If it "
                              "does, write %s.",
                              column->sql[BS_LOWER_CASE]);
    bs_yaml_write_text(out, "member", member_of(match));
}

static void write_encoding(bs_buffer *out, const bs_match *match)
{
    const bs_layout *layout = &match->reading.finding.layout;
    const bs_encoding *encoding = &layout->encoding;

    bs_yaml_write_text(out, "format", layout->format->name);
    if (encoding->codec)
        bs_yaml_write_text(out, "codec", bs_codec_names[encoding->codec]);
    if (encoding->strategy)
        bs_yaml_write_text(out, "strategy", bs_strategy_names[encoding->strategy]);
    if (encoding->funnel)
        bs_yaml_write_text(out, "funnel", bs_funnel_names[encoding->funnel]);
    /* Where it decides the bytes, it is pinned against a migration of the column. */
    if (encoding->codec > BS_CODEC_STRING || encoding->type != match->column->type.java)
        bs_yaml_write_text(out, "type", bs_type_names[encoding->type]);
}

static bool gives_its_size(const bs_layout *live)
{
    bs_layout planned = *live;
    bs_error unfit;

    return live->format->plan(&planned, &unfit) && planned.shape.bits == live->shape.bits
           && planned.shape.hashes == live->shape.hashes;
}

static void write_size(bs_buffer *out, const bs_stranger *filter, const bs_match *match)
{
    const bs_layout *layout = &match->reading.finding.layout;
    const bs_shape *live = &filter->census.live.shape;
    bs_size size = match->reading.size;

    if (layout->format->fixed_shape && !filter->is_bare && gives_its_size(layout))
        size = (bs_size){.capacity = live->capacity, .error_rate = live->error_rate};
    else if (!layout->format->fixed_shape)
        size.error_rate = live->error_rate;
    if (size.bits == 0 && size.error_rate == 0)
        return;
    bs_yaml_write_comment(out, "%s",
                          filter->is_bare
                              ? "Redis does not record the size. This one gives the same bits."
                              : "As Redis has it now, so that a flush can be repaired.");
    if (size.bits > 0)
        bs_yaml_write_number(out, "bits", (double)size.bits);
    if (size.capacity > 0)
        bs_yaml_write_number(out, "capacity", (double)size.capacity);
    if (size.error_rate > 0)
        bs_yaml_write_number(out, "error_rate", size.error_rate);
}

/* Asks for the SQL that `install` would run, which is refused for some tables and members. */
static bool suits_a_trigger(const bs_stranger *filter, const bs_match *match, bs_error *why)
{
    bs_spec spec = filter->spec;
    bs_buffer sql = {0};

    spec.source.table = match->column->table;
    spec.source.member = member_of(match);

    const bool ok =
        bs_trigger_install(&(bs_installation){&spec.source, &spec.capture, false}, &sql, why);
    bs_buffer_free(&sql);
    return ok;
}

static bool write_capture(bs_proposal *proposal, const bs_stranger *filter, const bs_match *match,
                          const bs_catalog *catalog, bs_error *err)
{
    bs_buffer *out = &proposal->filters;
    bs_error no_trigger = {.cause = "only a table's owner may install one"};
    bs_buffer growing = {0};
    bool may_install = false;
    const bool ok =
        bs_column_find_captures(&catalog->reader, match->column, &may_install, &growing, err);

    if (may_install && suits_a_trigger(filter, match, &no_trigger)) {
        bs_yaml_write_comment(out,
                              "The role owns the table, so a trigger can carry over the members "
                              "that are added during a rebuild. It needs `bloomswap install`.");
        bs_yaml_write_text(out, "capture", "trigger");
        proposal->needs_install = true;
    } else if (growing.size > 0) {
        bs_yaml_write_comment(out,
                              "A member that is added during a rebuild is back milliseconds "
                              "after the swap, by this indexed column. A trigger would close that "
                              "gap, but %s.",
                              no_trigger.cause);
        bs_buffer_printf(out, "    capture:\n  ");
        bs_yaml_write_text(out, "column", growing.data);
    } else {
        bs_yaml_write_comment(out,
                              "A member that is added during a rebuild is back one read of the "
                              "table after the swap, as no indexed column grows. A trigger would "
                              "close that gap, but %s.",
                              no_trigger.cause);
        bs_yaml_write_text(out, "capture", "reread");
    }
    bs_buffer_free(&growing);
    return ok;
}

/* A managed service may hide its maxmemory, and the guard then refuses all but a small filter. */
static bool write_allowance(bs_buffer *out, const bs_stranger *filter, bs_error *err)
{
    bs_nodes nodes;
    bs_error why;

    if (!bs_nodes_read(filter->session->store, 1, &nodes, err))
        return false;

    const bs_room room = bs_nodes_room(&nodes, filter->census.live.bytes);
    if (room.unknown && !bs_guard_memory(&filter->spec, room, 0, false, &why)) {
        bs_yaml_write_comment(out,
                              "This Redis does not show its maxmemory. Make sure that it has %s "
                              "to spare, for the new filter beside the live one.",
                              bs_label_bytes(room.needed).text);
        bs_yaml_write_text(out, "allow", "memory");
    }
    return true;
}

static void end_filter(bs_proposal *proposal)
{
    bs_buffer_printf(&proposal->filters, "    schedule: \"0 3 * * *\"\n");
}

bool bs_propose_adoption(bs_proposal *proposal, const bs_stranger *filter, const bs_match *match,
                         const bs_catalog *catalog, bs_error *err)
{
    bs_buffer *out = &proposal->filters;

    bs_yaml_write_name(out, filter->spec.key);
    write_evidence(out, filter, match);
    write_source(out, match);
    bs_yaml_write_key(out, filter->spec.key);
    write_encoding(out, match);
    write_size(out, filter, match);
    /* The clients of a native filter keep a journal, which is the default. */
    if (filter->spec.format != &bs_format_native
        && !write_capture(proposal, filter, match, catalog, err))
        return false;
    end_filter(proposal);
    return write_allowance(out, filter, err);
}

void bs_propose_native(bs_proposal *proposal, const bs_catalog *catalog, bs_bytes key)
{
    bs_buffer *out = &proposal->filters;

    bs_yaml_write_name(out, key);
    bs_yaml_write_comment(out,
                          "A new filter in the native format, for bloomswap's C and Python "
                          "clients. Their journal carries over what is added during a rebuild.");
    bs_yaml_write_text(out, "table", catalog->columns->table);
    bs_yaml_write_text(out, "member", catalog->spec->member);
    bs_yaml_write_key(out, key);
    end_filter(proposal);
}

static void describe_search(const bs_stranger *filter, const bs_catalog *catalog, bs_buffer *out)
{
    bs_buffer_printf(out, "tried %s column%s of %s table%s", bs_label_count(catalog->count).text,
                     catalog->count == 1 ? "" : "s", bs_label_count(catalog->tables).text,
                     catalog->tables == 1 ? "" : "s");
    if (filter->is_bare)
        bs_buffer_printf(out, " as bitmap, and as guava and gozero in %zu round sizes",
                         filter->size_count - 1);
    else
        bs_buffer_printf(out, " as %s%s", filter->spec.format->name,
                         filter->spec.format->has_codec ? " with each codec and type" : "");
    if (catalog->unread > 0)
        bs_buffer_printf(out, "; could not read all of %s more",
                         bs_label_count(catalog->unread).text);
}

void bs_explain_no_match(const bs_stranger *filter, const bs_matches *matches,
                         const bs_catalog *catalog)
{
    const bs_key_label key = bs_key_label_of(filter->spec.key);
    bs_buffer text = {0};

    if (filter->census.members == 0)
        bs_buffer_printf(&text, "the filter is empty, so it cannot show what it is made of");
    else if (filter->census.live.resembles_text)
        bs_buffer_printf(&text, "%s holds a string of text, or a bitmap of other ids", key.text);
    else
        describe_search(filter, catalog, &text);
    bs_log(BS_WARNING, key.text, "no clear match: %s", bs_buffer_text(&text));
    for (size_t i = 0; i < matches->count; i++) {
        bs_buffer_clear(&text);
        describe(&matches->items[i], &text);
        bs_log(BS_WARNING, key.text, "not clear: %s", bs_buffer_text(&text));
    }
    bs_buffer_free(&text);
}
