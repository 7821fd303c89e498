#include "config/yaml_tree.h"

#include <yaml.h>

#include "config/comment.h"
#include "config/syntax.h"

/* libyaml's own document loader has no limits and keeps duplicate keys, so this builds the tree
 * from its events. */
typedef struct {
    bs_loader *loader;
    bs_bytes text;
    bs_bytes view;     /* see bs_comment_view */
    size_t sql_cut_at; /* of the current event, as in bs_yaml_node */
    yaml_parser_t parser;
    yaml_event_t event; /* the current one */
    bs_index anchors;
    size_t nodes;
    unsigned depth;
} builder;

/* A list or a mapping that is being filled. */
typedef struct {
    bs_yaml_node *node;
    bs_yaml_entry **end;
    bs_index keys;
    bool flow; /* written in { } */
} collection;

static const char merge_key[] = "<<";

static const bs_yaml_node *read_node(builder *b);

static size_t event_line(const builder *b)
{
    return b->event.start_mark.line + 1;
}

static bool advance(builder *b)
{
    const size_t sql_cut_at = b->sql_cut_at;

    b->sql_cut_at = 0;
    yaml_event_delete(&b->event);
    if (yaml_parser_parse(&b->parser, &b->event))
        return true;
    /* The syntax error came from SQL that YAML took for a comment: that hid a closing bracket, or
     * cut off the value's next line. */
    if (sql_cut_at && b->parser.error == YAML_PARSER_ERROR)
        return bs_comment_reject_sql(b->loader, sql_cut_at);
    bs_syntax_explain(b->loader, &b->parser, b->text);
    return false;
}

static bool count_size(builder *b, size_t nodes, size_t bytes)
{
    static const char remedy[] = "use fewer aliases of aliases, or split the file";

    b->nodes += nodes;
    b->loader->text_bytes += bytes;
    if (b->nodes > BS_CONFIG_MAX_NODES)
        return bs_reject(b->loader, event_line(b), remedy,
                         "with its aliases written out, the file has more than %d keys and values",
                         BS_CONFIG_MAX_NODES);
    if (b->loader->text_bytes > (size_t)BS_CONFIG_MAX_TEXT_MIB << 20)
        return bs_reject(b->loader, event_line(b), remedy,
                         "with its aliases written out, the file is larger than %d MiB",
                         BS_CONFIG_MAX_TEXT_MIB);
    return true;
}

static bool spells_null(const char *text)
{
    return !*text || !strcmp(text, "~") || !strcmp(text, "null") || !strcmp(text, "Null")
           || !strcmp(text, "NULL");
}

static bool is_folded(const yaml_event_t *event)
{
    size_t breaks = event->end_mark.line - event->start_mark.line;

    switch (event->data.scalar.style) {
    case YAML_LITERAL_SCALAR_STYLE:
        return false;
    case YAML_FOLDED_SCALAR_STYLE: /* starts on the line of its ">", and ends on a fresh one */
        return breaks > (event->end_mark.column == 0 ? 2U : 1U);
    default:
        return breaks > 0;
    }
}

static bool read_scalar(builder *b, bs_yaml_node *node)
{
    const char *text = (const char *)b->event.data.scalar.value;
    size_t size = b->event.data.scalar.length;
    bool plain = b->event.data.scalar.plain_implicit;
    const bool unquoted = b->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    const yaml_mark_t end = b->event.end_mark;
    const char *after = (const char *)b->view.data + bs_min(end.index, b->view.size);

    if (strlen(text) != size)
        return bs_reject(b->loader, node->line,
                         "remove the \\0, or write a binary key as !!binary BASE64",
                         "a value holds a NUL character");
    if (plain && !bs_syntax_check_lookalikes(b->loader, node->line, bs_text(text)))
        return false;
    if (unquoted && bs_comment_cuts_url(text, after))
        return bs_reject(b->loader, end.line + 1,
                         "percent-encode the password: a space is %20, and a # is %23",
                         "YAML takes this # for the start of a comment, which cuts the URL short");
    node->sql_cut_at = b->sql_cut_at = bs_comment_cuts_sql(after, end.line + 1);
    node->kind = plain && spells_null(text) ? BS_YAML_NULL : BS_YAML_SCALAR;
    node->folded = is_folded(&b->event);
    node->text = bs_loader_copy(b->loader, text, size);
    return node->text && count_size(b, 0, size);
}

static bool append(builder *b, collection *c, bs_yaml_entry content)
{
    bs_yaml_entry *entry = bs_loader_alloc(b->loader, 1, sizeof *entry);

    if (!entry)
        return false;
    *entry = content;
    entry->next = NULL;
    *c->end = entry;
    c->end = &entry->next;
    c->node->count++;
    return !entry->key || bs_index_put(&c->keys, bs_text(entry->key), entry, b->loader->err);
}

static bool read_item(builder *b, collection *c)
{
    size_t line = event_line(b);
    const bs_yaml_node *item = read_node(b);

    return item && append(b, c, (bs_yaml_entry){.line = line, .value = item});
}

static bool read_pair(builder *b, collection *c)
{
    size_t line = event_line(b);
    const bool after_comma = c->flow && c->node->count > 0 && b->event.type == YAML_SCALAR_EVENT
                             && b->event.data.scalar.plain_implicit;
    const bs_yaml_node *key = read_node(b);

    if (!key)
        return false;
    if (key->binary)
        return bs_reject(b->loader, line, "give the filter a name, and its bytes as key:",
                         "a name cannot be !!binary");
    if (!key->text)
        return bs_reject(b->loader, line,
                         "fill in any {{ template }}, and quote a value that starts with { or [",
                         "a key is a list or a mapping");

    const bs_yaml_entry *earlier = bs_index_get(&c->keys, bs_text(key->text));
    if (earlier)
        return bs_reject(b->loader, line,
                         strcmp(key->text, merge_key) ? "remove or rename one of the two"
                                                      : "merge several with <<: [*first, *second]",
                         "duplicate key \"%s\", first given on line %zu",
                         after_comma ? "..." : bs_excerpt_of(key->text).text, earlier->line);

    const bs_yaml_node *value = advance(b) ? read_node(b) : NULL;
    return value && append(b, c, (bs_yaml_entry){key->text, line, after_comma, value, NULL});
}

static bool merge_mapping(builder *b, collection *c, const bs_yaml_node *from, size_t line)
{
    if (from->kind != BS_YAML_MAPPING)
        return bs_reject(b->loader, line, "write <<: *anchor, or <<: [*first, *second]",
                         "only mappings can be merged");
    for (const bs_yaml_entry *entry = from->entries; entry; entry = entry->next)
        if (!bs_index_get(&c->keys, bs_text(entry->key)) && !append(b, c, *entry))
            return false;
    return true;
}

/* Replaces the "<<" entry with the keys that the mapping lacks. This comes last, since a mapping's
 * own keys win wherever the "<<" stands. */
static bool resolve_merge(builder *b, collection *c)
{
    const bs_yaml_entry *merge = bs_index_get(&c->keys, bs_text(merge_key));

    if (!merge)
        return true;
    if (merge->value->kind == BS_YAML_LIST) {
        for (const bs_yaml_entry *item = merge->value->entries; item; item = item->next)
            if (!merge_mapping(b, c, item->value, item->line))
                return false;
    } else if (!merge_mapping(b, c, merge->value, merge->line)) {
        return false;
    }

    for (bs_yaml_entry **link = &c->node->entries; *link; link = &(*link)->next) {
        if (*link == merge) {
            *link = merge->next;
            c->node->count--;
            break;
        }
    }
    return true;
}

static bool read_collection(builder *b, bs_yaml_node *node)
{
    bool mapping = b->event.type == YAML_MAPPING_START_EVENT;
    yaml_event_type_t end = mapping ? YAML_MAPPING_END_EVENT : YAML_SEQUENCE_END_EVENT;
    collection c = {.node = node, .end = &node->entries};

    if (b->depth == BS_CONFIG_MAX_DEPTH)
        return bs_reject(b->loader, node->line, "look for brackets that are never closed",
                         "nested more than %d levels deep", BS_CONFIG_MAX_DEPTH);
    node->kind = mapping ? BS_YAML_MAPPING : BS_YAML_LIST;
    c.flow = mapping && b->event.data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;

    b->depth++;
    bool ok = advance(b);
    while (ok && b->event.type != end)
        ok = (mapping ? read_pair(b, &c) : read_item(b, &c)) && advance(b);
    b->depth--;

    ok = ok && resolve_merge(b, &c);
    bs_index_free(&c.keys);
    return ok;
}

/* Neither an alias nor a tag is quoted in an error: it may be a password that starts with * or !.
 */
static const bs_yaml_node *read_alias(builder *b)
{
    const bs_yaml_node *node =
        bs_index_get(&b->anchors, bs_text((const char *)b->event.data.alias.anchor));

    if (!node) {
        (void)bs_reject(b->loader, event_line(b),
                        "define the &anchor above its use, or quote a value that starts with *",
                        "an alias names no earlier anchor");
        return NULL;
    }
    return count_size(b, node->total_nodes, node->total_bytes) ? node : NULL;
}

/* Checks the current node's tag, and copies its anchor, which would not outlive the event. */
static bool read_properties(builder *b, bs_yaml_node *node, const char **anchor)
{
    static const char standard[] = "tag:yaml.org,2002:";
    const yaml_char_t *name = b->event.data.mapping_start.anchor;
    const yaml_char_t *tag = b->event.data.mapping_start.tag;

    /* Scalars, lists and mappings all start with these two fields, so any of them will do. */
    if (tag && strncmp((const char *)tag, standard, strlen(standard)) != 0)
        return bs_reject(b->loader, event_line(b), "quote a value that starts with !",
                         "YAML reads this as a tag, and the tag means nothing here");
    node->binary = tag && strcmp((const char *)tag + strlen(standard), "binary") == 0;
    if (name)
        *anchor = bs_loader_copy(b->loader, (const char *)name, strlen((const char *)name));
    return !name || *anchor;
}

/* Reads the node that starts at the current event, and stops at its last event. */
static const bs_yaml_node *read_node(builder *b)
{
    if (b->event.type == YAML_ALIAS_EVENT)
        return read_alias(b);

    size_t nodes_before = b->nodes;
    size_t bytes_before = b->loader->text_bytes;
    const char *anchor = NULL;
    bs_yaml_node *node = bs_loader_alloc(b->loader, 1, sizeof *node);

    if (!node || !count_size(b, 1, 0) || !read_properties(b, node, &anchor))
        return NULL;
    node->line = event_line(b);
    if (!(b->event.type == YAML_SCALAR_EVENT ? read_scalar(b, node) : read_collection(b, node)))
        return NULL;
    node->total_nodes = b->nodes - nodes_before;
    node->total_bytes = b->loader->text_bytes - bytes_before;

    /* An anchor is known only once its node is whole, so there can be no cycle. */
    if (anchor && !bs_index_put(&b->anchors, bs_text(anchor), node, b->loader->err))
        return NULL;
    return node;
}

/* Empty documents are passed over: templates leave a stray "---" at either end. */
static bool read_stream(builder *b, const bs_yaml_node **root)
{
    while (advance(b)) {
        if (b->event.type == YAML_STREAM_END_EVENT)
            return true;
        if (b->event.type != YAML_DOCUMENT_START_EVENT)
            continue;

        size_t line = event_line(b);
        const bs_yaml_node *document = advance(b) ? read_node(b) : NULL;
        if (!document)
            return false;
        if (document->kind == BS_YAML_NULL)
            continue;
        if ((*root)->kind != BS_YAML_NULL)
            return bs_reject(b->loader, line, "remove the \"---\" and keep one list of filters",
                             "a second YAML document starts here");
        *root = document;
    }
    return false;
}

const bs_yaml_node *bs_yaml_parse(bs_loader *loader, bs_bytes text)
{
    static const bs_yaml_node empty = {.kind = BS_YAML_NULL, .line = 1, .text = ""};
    const bs_yaml_node *root = &empty;
    builder b = {.loader = loader, .text = text};

    if (text.size == 0)
        return root;
    if (!bs_comment_view(loader, text, &b.view) || !bs_syntax_check_directives(loader, b.view))
        return NULL;
    if (!yaml_parser_initialize(&b.parser)) {
        bs_error_no_memory(loader->err);
        return NULL;
    }
    yaml_parser_set_input_string(&b.parser, text.data, text.size);
    bool ok = read_stream(&b, &root);

    yaml_event_delete(&b.event);
    yaml_parser_delete(&b.parser);
    bs_index_free(&b.anchors);
    return ok ? root : NULL;
}

const bs_yaml_entry *bs_yaml_find(const bs_yaml_node *mapping, const char *key)
{
    const bs_yaml_entry *entry =
        mapping && mapping->kind == BS_YAML_MAPPING ? mapping->entries : NULL;

    while (entry && strcmp(entry->key, key) != 0)
        entry = entry->next;
    return entry;
}
