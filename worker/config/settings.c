#include "config/settings.h"

#include <ctype.h>
#include <float.h>

#include "config/comment.h"
#include "config/servers.h"
#include "config/value.h"
#include "output/suggest.h"
#include "runtime/base64.h"
#include "schedule/quantity.h"
#include "schedule/zone.h"

_Static_assert(sizeof(bs_codec) == sizeof(unsigned), "bs_parse_choice writes an unsigned");

/* Large enough for any use, and exact in a double. */
#define MAX_COUNT 1e15
#define MAX_MS (30.0 * BS_DAY_MS)

static const char *const SCAN_METHODS[] = {
    [BS_SCAN_AUTO] = "auto", [BS_SCAN_PAGES] = "pages", [BS_SCAN_SEQUENTIAL] = "sequential", NULL};

/* Whether the SQL may have a -- comment. A -- inside single quotes is not one. But after a
 * backslash, a slash, a dollar or a double quote this function cannot follow the quoting, and then
 * any -- counts. */
static bool may_have_line_comment(const char *sql)
{
    bool quoted = false;

    for (; *sql && !strchr(quoted ? "\\" : "/$\"", *sql); sql++) {
        quoted ^= *sql == '\'';
        if (!quoted && strncmp(sql, "--", 2) == 0)
            return true;
    }
    return strstr(sql, "--") != NULL;
}

/* SQL is often pasted with its semicolon, but here it becomes part of a larger statement. */
static bool parse_sql(const bs_value *value, void *field)
{
    const char *sql = value->text;
    size_t size = strlen(sql);

    if (!bs_loader_check_public(value->loader, 0, sql))
        return false;
    /* If YAML took part of the SQL for a comment, the rest could still be valid, and select the
     * wrong members. */
    if (value->node->sql_cut_at)
        return bs_comment_reject_sql(value->loader, value->node->sql_cut_at);
    if (value->node->folded && may_have_line_comment(value->written))
        return bs_reject(value->loader, 0, "start the value with |, which keeps line breaks",
                         "YAML joins these lines, so the -- comment would hide the SQL after it");
    while (size > 0 && (sql[size - 1] == ';' || isspace((unsigned char)sql[size - 1])))
        size--;
    if (size == 0)
        return bs_value_reject(value, "not SQL", "give it a value, or remove the line");
    if (sql[size])
        sql = bs_loader_copy(value->loader, sql, size);
    *(const char **)field = sql;
    return sql != NULL;
}

static bool parse_table(const bs_value *value, void *field)
{
    if (value->text[strlen(value->text) - 1] == '.')
        return bs_value_reject(value, "not a table's name, since it ends in a dot",
                               "write it as in users or app.users");
    return parse_sql(value, field);
}

static bool decode_key(const bs_value *value, bs_bytes *key)
{
    uint8_t *bytes = bs_loader_alloc(value->loader, strlen(value->text), 1);

    if (!bytes)
        return false;
    *key = (bs_bytes){bytes, bs_base64_read(value->text, bytes)};
    return key->size > 0
           || bs_reject(value->loader, 0, "encode the key's bytes with the command base64",
                        "what follows !!binary is not base64");
}

static bool parse_key(const bs_value *value, void *field)
{
    bs_bytes *key = field;

    if (value->node->binary)
        return decode_key(value, key);
    if (strpbrk(value->text, "\r\n"))
        return bs_reject(value->loader, 0, "write it on one line, and check any variable in it",
                         "the key holds a line break");
    *key = bs_text(value->text);
    return bs_loader_check_public(value->loader, 0, value->text);
}

static bool choose(const bs_value *value, const char *const *names, unsigned *chosen)
{
    bs_value choice = *value;

    choice.setting = &(bs_setting){.words = names};
    return bs_parse_choice(&choice, chosen);
}

static bool parse_format(const bs_value *value, void *field)
{
    const char *names[BS_MAX_KNOWN_WORDS + 1] = {0};
    unsigned chosen = 0;

    for (size_t i = 0; i < BS_MAX_KNOWN_WORDS && bs_formats[i]; i++)
        names[i] = bs_formats[i]->name;
    if (!choose(value, names, &chosen))
        return false;
    *(const bs_format **)field = bs_formats[chosen];
    return true;
}

/* The schedule is parsed here once in UTC, so that a mistake is reported on its own line even if
 * every filter overrides it. */
static bool parse_schedule(const bs_value *value, void *field)
{
    bs_schedule trial;

    return bs_schedule_parse(value->text, NULL, &trial, value->loader->err)
           && bs_parse_text(value, field);
}

static bool parse_timezone(const bs_value *value, void *field)
{
    return bs_zone_check(value->text, value->loader->err) && bs_parse_text(value, field);
}

/* A bare number counts ids, and one with a unit is a time. */
static bool parse_overlap(const bs_value *value, void *field)
{
    static const bs_setting ids = {.size = sizeof(int64_t), .least = 1, .most = MAX_COUNT};
    bs_capture_spec *capture = field;
    bs_value count = *value;

    if (!isdigit((unsigned char)value->text[strlen(value->text) - 1]))
        return bs_parse_duration(value, &capture->overlap_ms);
    count.setting = &ids;
    return bs_parse_count(&count, &capture->overlap_ids);
}

static bool parse_capture_kind(const bs_value *value, void *field)
{
    const char *names[BS_MAX_KNOWN_WORDS + 1] = {0};
    unsigned chosen = 0;

    for (size_t i = 0; i < BS_MAX_KNOWN_WORDS && bs_capture_kinds[i].name; i++)
        names[i] = bs_capture_kinds[i].name;
    if (!choose(value, names, &chosen))
        return false;
    *(const bs_capture_kind **)field = &bs_capture_kinds[chosen];
    return true;
}

static bool read_capture(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    static const bs_setting kind = {"capture", .parse = parse_capture_kind};
    static const bs_setting settings[] = {
        {"column", BS_FIELD(bs_capture_spec, column), .parse = bs_parse_text},
        {"overlap", .parse = parse_overlap, .least = 1, .most = MAX_MS},
        {0},
    };
    bs_capture_spec *capture = field;

    capture->kind = bs_capture_kind_find("column");
    capture->column = NULL;
    capture->overlap_ms = capture->overlap_ids = 0;
    if (!(node->kind == BS_YAML_SCALAR ? bs_setting_read(loader, &kind, node, &capture->kind)
                                       : bs_table_read(loader, settings, node, capture)))
        return false;
    if (capture->kind->rows && capture->kind->rows->needs_column && !capture->column)
        return bs_reject(loader, 0, "write {column: updated_at} or {column: id}",
                         "column is missing");
    return true;
}

/* Accepts 0, which turns the fence off, or a duration in the row's range. A fence takes several
 * round trips, so a very short pause would only make every swap fail. */
static bool parse_pause(const bs_value *value, void *field)
{
    int64_t *ms = field;

    return (bs_duration_parse(value->text, ms) && *ms == 0) || bs_parse_duration(value, field);
}

static bool allow_guard(bs_loader *loader, const bs_yaml_node *node, bs_guard_set *set)
{
    static const bs_setting name = {"allow", .parse = bs_parse_choice, .words = bs_guard_names};
    unsigned guard = 0;

    if (!bs_setting_read(loader, &name, node, &guard))
        return false;
    *set |= 1U << guard;
    return true;
}

static bool read_allow(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    bs_guard_set *set = field;

    *set = 0;
    if (node->kind == BS_YAML_SCALAR && strchr(node->text, ','))
        return bs_reject(loader, 0, "write it as in [empty, shrink]", "a list needs brackets");
    if (node->kind != BS_YAML_LIST)
        return allow_guard(loader, node, set);
    for (const bs_yaml_entry *item = node->entries; item; item = item->next) {
        if (!allow_guard(loader, item->value, set)) {
            bs_loader_error_at(loader, item->line);
            return false;
        }
    }
    return true;
}

static bool defer_list(bs_loader *loader, const bs_yaml_node *node, void *field)
{
    *(const bs_yaml_node **)field = node;
    return (node->kind == BS_YAML_LIST && node->count > 0)
           || bs_reject(loader, 0, "start each source's first line with a dash, as in `- table: a`",
                        "expected a list of one source or more");
}

#define SPEC(member) BS_FIELD(bs_draft, spec.member)
#define CHOICE(names) .parse = bs_parse_choice, .words = (names)
#define COUNT(from, to) .parse = bs_parse_count, .least = (from), .most = (to)
#define FRACTION(from, to) .parse = bs_parse_fraction, .least = (from), .most = (to)
#define SQL(more) .parse = parse_sql, .flags = BS_SETTING_SOURCE | (more)
#define DURATION(from_ms) .parse = bs_parse_duration, .least = (from_ms), .most = MAX_MS

const bs_setting bs_filter_settings[] = {
    {"postgres", SPEC(source.postgres), BS_POSTGRES_SETTING(BS_SETTING_EMPTY)},
    {"replica", SPEC(source.replica), BS_POSTGRES_SETTING(BS_SETTING_OFF)},
    {"redis", SPEC(redis), .read = bs_read_redis},

    {"table", SPEC(source.table), .parse = parse_table, .flags = BS_SETTING_SOURCE},
    {"member", SPEC(source.member), SQL(BS_SETTING_LONG)},
    {"where", SPEC(source.where), SQL(BS_SETTING_LONG | BS_SETTING_NULL)},
    {"query", SPEC(source.query), SQL(BS_SETTING_LONG)},
    {"sources", BS_FIELD(bs_draft, sources), .read = defer_list, .flags = BS_SETTING_NULL},

    {"key", SPEC(key), .parse = parse_key, .flags = BS_SETTING_VERBATIM | BS_SETTING_BINARY},
    {"format", SPEC(format), .parse = parse_format},
    {"codec", SPEC(encoding.codec), CHOICE(bs_codec_names)},
    {"type", SPEC(encoding.type), CHOICE(bs_type_names), .flags = BS_SETTING_AUTO},
    {"strategy", SPEC(encoding.strategy), CHOICE(bs_strategy_names)},
    {"funnel", SPEC(encoding.funnel), CHOICE(bs_funnel_names), .flags = BS_SETTING_AUTO},
    {"capacity", SPEC(capacity), COUNT(1, MAX_COUNT), .flags = BS_SETTING_AUTO},
    {"error_rate", SPEC(error_rate), FRACTION(1e-15, 1 - DBL_EPSILON), .flags = BS_SETTING_AUTO},
    {"headroom", SPEC(headroom), FRACTION(0, 100)},
    {"bits", SPEC(bits), COUNT(1, BS_MAX_STRING_BITS)},
    {"shards", SPEC(shards), COUNT(1, BS_MAX_SHARDS), .flags = BS_SETTING_AUTO},

    {"schedule", BS_FIELD(bs_draft, schedule), .parse = parse_schedule, .flags = BS_SETTING_OFF},
    {"timezone", BS_FIELD(bs_draft, timezone), .parse = parse_timezone},
    {"timeout", SPEC(timeout_ms), DURATION(1)},
    {"lease", SPEC(lease_ms), DURATION(500)},

    {"capture", SPEC(capture), .read = read_capture},
    {"monitor", SPEC(capture.monitor), .parse = bs_parse_flag},
    {"grace", SPEC(capture.grace_ms), DURATION(0)},
    {"max_pause", SPEC(capture.max_pause_ms), .parse = parse_pause, .least = 10, .most = BS_DAY_MS},
    {"max_wait", SPEC(capture.max_wait_ms), DURATION(1)},
    {"recheck", SPEC(recheck_ms), DURATION(1), .flags = BS_SETTING_OFF},
    {"follow", SPEC(follow_ms), DURATION(1), .flags = BS_SETTING_OFF},

    {"max_shrink", SPEC(max_shrink), FRACTION(0, 1)},
    {"allow", SPEC(allow), .read = read_allow, .flags = BS_SETTING_NULL},

    {"scan", SPEC(source.scan), CHOICE(SCAN_METHODS)},
    {"jobs", SPEC(source.jobs), COUNT(1, 16)},
    {"scan_rate", SPEC(source.scan_rate), COUNT(0, MAX_COUNT), .flags = BS_SETTING_OFF},
    {"upload_rate", SPEC(upload_rate), .parse = bs_parse_byte_rate, .least = 0x1p10, .most = 0x1p40,
     .flags = BS_SETTING_OFF},
    {"max_lag", SPEC(source.max_lag_ms), DURATION(1)},
    {0},
};

bs_draft bs_draft_defaults(void)
{
    enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE };
    bs_spec spec = {
        .source = {.jobs = 2, .max_lag_ms = MINUTE},
        .capture.kind = bs_capture_kind_find("journal"),
        .capture.grace_ms = SECOND,
        .capture.max_pause_ms = BS_USUAL_PAUSE_MS,
        .capture.max_wait_ms = INT64_C(5) * MINUTE,
        .format = bs_formats[0],
        .headroom = 0.2,
        .recheck_ms = MINUTE,
        .timeout_ms = HOUR,
        .lease_ms = INT64_C(15) * SECOND,
        .max_shrink = 0.5,
    };

    return (bs_draft){.spec = spec};
}
