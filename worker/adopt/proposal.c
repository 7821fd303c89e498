#include "adopt/proposal.h"

#include <math.h>

#include "adopt/sources.h"
#include "adopt/yaml_writer.h"
#include "capture/trigger/install.h"
#include "filter/guard.h"
#include "output/output.h"
#include "rebuild/plan.h"
#include "runtime/label.h"
#include "store/monitor.h"

/* A second read of more rows would keep the monitor open for over a second more. */
enum { MOST_REREAD_ROWS = 5000000 };

static void describe(const bs_match *match, bs_buffer *out)
{
    const bs_evidence *evidence = &match->evidence;

    bs_buffer_printf(out, "the filter holds %s of %s sampled values of %s in %s",
                     bs_label_count(evidence->found).text, bs_label_count(evidence->sampled).text,
                     bs_part_member(match->parts), match->parts->column->table);
    if (match->count > 1)
        bs_buffer_printf(out, " and %zu more", match->count - 1);
    if (evidence->odd_rows_absent > 0)
        bs_buffer_printf(out, ", but lacks %s with capitals, accents or white space at an end",
                         bs_label_count(evidence->odd_rows_absent).text);
    if (evidence->end_is_unknown)
        bs_buffer_printf(out, ", although its largest ids could not be read");
    if (evidence->ids_end_elsewhere)
        bs_buffer_printf(out, ", but its ids end elsewhere");
    else
        bs_buffer_printf(
            out, ", and %s for about %s of its %s members",
            match->count > 1 ? "those columns account" : "that column accounts",
            bs_label_estimate(fmin(bs_evidence_held(evidence), evidence->members)).text,
            bs_label_estimate(evidence->members).text);
}

static void write_evidence(bs_buffer *out, const bs_unknown_filter *filter, const bs_match *match)
{
    const bool sure = bs_evidence_confidence(&match->evidence) == BS_SURE;
    const double rest = match->evidence.members - bs_evidence_held(&match->evidence);
    BS_SCOPED(bs_buffer) text = {0};

    bs_buffer_printf(&text, "a %s match: ", sure ? "sure" : "likely");
    describe(match, &text);
    if (!sure)
        bs_buffer_printf(&text,
                         "; a rebuild drops the other %s, so make sure that they are deleted rows",
                         bs_label_estimate(fmax(0, rest)).text);
    if (bs_evidence_has_absent_rows(&match->evidence))
        bs_buffer_printf(&text, ", and not the absent values in another spelling");
    bs_log(sure ? BS_INFO : BS_WARNING, bs_key_label_of(filter->spec.key).text, "%s",
           bs_buffer_text(&text));
    bs_yaml_write_comment(out, "This is %s.", bs_buffer_text(&text));
}

static void write_encoding(bs_buffer *out, const bs_match *match)
{
    const bs_layout *layout = &match->guess.finding.layout;
    const bs_encoding *encoding = &layout->encoding;

    bs_yaml_write_text(out, "format", layout->format->name);
    if (encoding->codec)
        bs_yaml_write_text(out, "codec", bs_codec_names[encoding->codec]);
    if (encoding->strategy)
        bs_yaml_write_text(out, "strategy", bs_strategy_names[encoding->strategy]);
    if (encoding->funnel)
        bs_yaml_write_text(out, "funnel", bs_funnel_names[encoding->funnel]);
    /* If the type decides which bytes are hashed, it is written down, so that a migration of the
     * column cannot change them. */
    bool is_needed = encoding->codec > BS_CODEC_STRING;
    for (size_t i = 0; i < match->count; i++)
        is_needed |= layout->format->typed && encoding->type != match->parts[i].column->type.java;
    if (is_needed)
        bs_yaml_write_text(out, "type", bs_type_names[encoding->type]);
}

static bool gives_its_size(const bs_layout *live)
{
    bs_layout planned = *live;
    bs_error unfit;

    return live->format->plan(&planned, &unfit) && planned.shape.bits == live->shape.bits
           && planned.shape.hashes == live->shape.hashes;
}

static void write_size(bs_buffer *out, const bs_unknown_filter *filter, const bs_match *match)
{
    const bs_layout *layout = &match->guess.finding.layout;
    const bs_shape *live = &filter->stats.live.shape;
    bs_size size = match->guess.size;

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
static bool suits_a_trigger(const bs_unknown_filter *filter, const bs_part *part, bs_error *why)
{
    const bs_source_spec source = {.postgres = part->column->database->spec.postgres,
                                   .table = part->column->table,
                                   .member = bs_part_member(part),
                                   .captured = true};
    BS_SCOPED(bs_buffer) sql = {0};

    return bs_trigger_install(&(bs_installation){&source, &filter->spec.capture, false}, &sql, why);
}

/* Tries whether MONITOR can be used. Sets `bytes` to the memory that its output buffer can take in
 * Redis. */
static bool can_monitor(const bs_unknown_filter *filter, uint64_t *bytes, bs_error *why)
{
    bs_store *store = filter->session->store;
    bs_watch watch = {0};
    bs_nodes nodes;

    if (!bs_nodes_read(store, 1, &nodes, why))
        return false;
    if (nodes.of_shard[0].lacks_monitor)
        return bs_fail(why, BS_ERR_FAILED, "", "Kvrocks cannot be monitored");

    bs_monitor *monitor = bs_monitor_open(store, &watch, why);
    const bool can = monitor && bs_monitor_read_limit(store, bytes, why);
    bs_monitor_close(monitor);
    bs_member_list_free(&watch.adds);
    return can;
}

/* Writes a trigger or a column capture, for a single table where `reread` would be too slow or
 * would leave a gap. Sets `written` to false if the table allows neither. */
static bool write_quicker_capture(bs_proposal *proposal, const bs_unknown_filter *filter,
                                  const bs_part *part, bool *written, bs_error *err)
{
    bs_buffer *out = &proposal->filters;
    bs_error no_trigger = {.cause = "only a table's owner may install one"};
    BS_SCOPED(bs_buffer) growing = {0};
    bool may_install = false;
    const bool ok = bs_column_find_captures(part->column, &may_install, &growing, err);

    *written = true;
    if (may_install && suits_a_trigger(filter, part, &no_trigger)) {
        bs_yaml_write_comment(out,
                              "The role owns the table, so a trigger can carry over the members "
                              "that are added during a rebuild. It needs `bloomswap install`.");
        bs_yaml_write_text(out, "capture", "trigger");
        proposal->needs_install = true;
    } else if (growing.size > 0) {
        bs_yaml_write_comment(out,
                              "This indexed column shows the rows that come during a rebuild. A "
                              "trigger would do better, but %s.",
                              no_trigger.cause);
        bs_buffer_printf(out, "    capture:\n  ");
        bs_yaml_write_text(out, "column", growing.data);
    } else {
        *written = false;
    }
    return ok;
}

/* Chooses the capture. It prefers one under which no member is ever absent, and among those the one
 * that installs the least. */
static bool write_capture(bs_proposal *proposal, const bs_unknown_filter *filter,
                          const bs_match *match, bool one_table, uint64_t *monitor_bytes,
                          bs_error *err)
{
    bs_buffer *out = &proposal->filters;
    bs_error no_monitor;
    const bool monitors = can_monitor(filter, monitor_bytes, &no_monitor);
    bool written = false;

    if (one_table && (!monitors || match->evidence.values > MOST_REREAD_ROWS)
        && !write_quicker_capture(proposal, filter, match->parts, &written, err))
        return false;
    if (!written) {
        bs_yaml_write_comment(out, "A second read finds the rows that come during a rebuild.");
        bs_yaml_write_text(out, "capture", "reread");
    }
    if (!monitors) {
        bs_yaml_write_comment(out,
                              "A member that is added just before the swap, and before its row, is "
                              "absent for %s. `monitor: true` would close that gap, but %s.",
                              written ? "some milliseconds" : "that read", no_monitor.cause);
        return true;
    }
    bs_yaml_write_comment(out,
                          "With this, no member is absent even for a moment. MONITOR slows Redis "
                          "for a second or two in each rebuild, and most if clients write values "
                          "of megabytes.");
    bs_yaml_write_text(out, "monitor", "true");
    return true;
}

/* Writes `allow: memory` if it is needed. A managed service may hide its maxmemory, and the guard
 * then refuses all but a small filter. */
static bool write_allow_memory(bs_buffer *out, const bs_unknown_filter *filter,
                               uint64_t monitor_bytes, bs_error *err)
{
    bs_nodes nodes;
    bs_error why;

    if (!bs_nodes_read(filter->session->store, 1, &nodes, err))
        return false;

    const bs_room room = bs_nodes_room(&nodes, filter->stats.live.bytes);
    if (room.unknown && !bs_guard_memory(&filter->spec, room, monitor_bytes, false, &why)) {
        bs_yaml_write_comment(out,
                              "This Redis does not show its maxmemory. Make sure that it has %s "
                              "to spare, for the new filter beside the live one.",
                              bs_label_bytes(room.needed + monitor_bytes).text);
        bs_yaml_write_text(out, "allow", "memory");
    }
    return true;
}

static void end_filter(bs_proposal *proposal)
{
    bs_buffer_printf(&proposal->filters, "    schedule: \"0 3 * * *\"\n");
}

bool bs_propose_adoption(bs_proposal *proposal, const bs_unknown_filter *filter,
                         const bs_match *match, const bs_catalog *catalog, bs_error *err)
{
    bs_buffer *out = &proposal->filters;
    uint64_t monitor_bytes = 0;
    bool one_table;

    bs_yaml_write_name(out, filter->spec.key);
    write_evidence(out, filter, match);
    bs_warn_if_overfull(&filter->session->context, &match->guess.finding.layout,
                        match->evidence.members);
    if (!bs_write_sources(out, match, catalog, proposal->variable, &one_table, err))
        return false;
    bs_yaml_write_key(out, filter->spec.key);
    write_encoding(out, match);
    write_size(out, filter, match);
    /* The clients of a native filter keep a journal, which is the default. */
    if (filter->spec.format != &bs_format_native
        && !write_capture(proposal, filter, match, one_table, &monitor_bytes, err))
        return false;
    end_filter(proposal);
    return write_allow_memory(out, filter, monitor_bytes, err);
}

void bs_propose_native(bs_proposal *proposal, const bs_catalog *catalog, bs_bytes key)
{
    bs_buffer *out = &proposal->filters;

    bs_yaml_write_name(out, key);
    bs_yaml_write_comment(out,
                          "A new filter in the native format, for bloomswap's own "
                          "clients. Their journal carries over what is added during a rebuild.");
    bs_yaml_write_text(out, "table",
                       catalog->tables > 1 ? catalog->spec->table : catalog->columns->table);
    bs_yaml_write_text(out, "member", catalog->spec->member);
    for (size_t i = 0; i < catalog->database_count && catalog->database_count > 1; i++) {
        bs_buffer_printf(out, "%s      - postgres: ${", i == 0 ? "    sources:\n" : "");
        bs_write_url_variable(out, proposal->variable, i);
        bs_buffer_printf(out, "}\n");
    }
    bs_yaml_write_key(out, key);
    end_filter(proposal);
}

static void describe_search(const bs_unknown_filter *filter, const bs_catalog *catalog,
                            bs_buffer *out)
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
    if (catalog->unread_tables > 0)
        bs_buffer_printf(out, "; could not read all of %s more",
                         bs_label_count(catalog->unread_tables).text);
}

void bs_explain_no_match(const bs_unknown_filter *filter, const bs_matches *matches,
                         const bs_catalog *catalog)
{
    const bs_key_label key = bs_key_label_of(filter->spec.key);
    BS_SCOPED(bs_buffer) text = {0};

    if (filter->stats.members == 0)
        bs_buffer_printf(&text, "the filter is empty, so it cannot show what it is made of");
    else if (filter->stats.live.resembles_text)
        bs_buffer_printf(&text, "%s holds a string of text, or a bitmap of other ids", key.text);
    else
        describe_search(filter, catalog, &text);
    bs_log(BS_WARNING, key.text, "no clear match: %s", bs_buffer_text(&text));
    for (size_t i = 0; i < matches->count; i++) {
        bs_buffer_clear(&text);
        describe(&matches->items[i], &text);
        bs_log(BS_WARNING, key.text, "not clear: %s", bs_buffer_text(&text));
    }
}
