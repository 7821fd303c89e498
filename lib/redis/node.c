#include "redis/node.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

/* The tokens that cloud providers use as passwords run to a few kilobytes. */
enum { MAX_PASSWORD_BYTES = 16384 };
enum { READ_BYTES = 16384 };

static const char ASKING[] = "*1\r\n$6\r\nASKING\r\n";

bs_node *bs_node_new(const bs_address *address, const bs_settings *settings, const bs_url *url,
                     bs_error *err)
{
    bs_node *node = bs_alloc(1, sizeof *node, err);

    if (node)
        *node = (bs_node){.address = *address, .settings = settings, .url = url};
    return node;
}

void bs_node_free(bs_node *node)
{
    if (node)
        bs_node_disconnect(node);
    free(node);
}

void bs_node_disconnect(bs_node *node)
{
    bs_stream_close(node->stream);
    bs_parser_free(node->parser);
    node->stream = NULL;
    node->parser = NULL;
}

static bool drop_connection(bs_node *node, const char *doing, bs_error *err)
{
    bs_node_disconnect(node);
    bs_tls_context_drop(node->settings->tls.context);
    if (err->kind != BS_ERR_CANCELLED)
        bs_error_prefix(err, "%s Redis at %s", doing, bs_address_print(&node->address).text);
    return false;
}

/* A place in the queue. Writing and reading each have one. */
typedef struct {
    size_t index;
    bool asked; /* past the ASKING that this command needs */
} cursor;

/* One pass of a pipeline over the connection. */
typedef struct {
    const bs_node *node;
    bs_queue *queue;
    cursor writing, reading;
    bs_bytes unwritten;
    bs_bytes tail;  /* of the last command written, if that is still to come */
    bool tail_open; /* it lacks its line end */
} exchange;

/* Moves the cursor to the next command of this exchange, if it is not on one. NULL at the end. */
static bs_queued_command *seek(const exchange *ex, cursor *at)
{
    for (; at->index < ex->queue->count; at->index++) {
        bs_queued_command *command = &ex->queue->commands[at->index];
        if (command->pending && command->node == ex->node)
            return command;
    }
    return NULL;
}

/* The longest run of commands that can be written straight from the queue. Empty at the end. */
static bs_bytes next_run(exchange *ex)
{
    const uint8_t *wire = bs_buffer_bytes(&ex->queue->wire).data;
    const bs_queued_command *command = seek(ex, &ex->writing);

    if (ex->tail_open) {
        const bs_bytes part = ex->tail.size > 0 ? ex->tail : bs_text("\r\n");

        ex->tail_open = ex->tail.size > 0;
        ex->tail.size = 0;
        return part;
    }
    if (!command)
        return (bs_bytes){0};
    if (command->asking && !ex->writing.asked) {
        ex->writing.asked = true;
        return bs_text(ASKING);
    }

    bs_bytes run = {wire + command->offset, 0};
    do {
        run.size += command->size;
        ex->tail = command->tail;
        ex->tail_open = ex->tail.size > 0;
        ex->writing = (cursor){.index = ex->writing.index + 1};
        command = seek(ex, &ex->writing);
    } while (command && !ex->tail_open && !command->asking
             && wire + command->offset == run.data + run.size);
    return run;
}

/* Returns whether anything moved. A failure is left for the next read to report, because a server
 * that hangs up often says why first. */
static bool write_some(exchange *ex)
{
    bs_error ignored;

    if (ex->unwritten.size == 0)
        ex->unwritten = next_run(ex);
    if (ex->unwritten.size == 0)
        return false;

    ssize_t done = bs_stream_write(ex->node->stream, ex->unwritten, &ignored);
    if (done <= 0)
        return false;
    ex->unwritten.data += done;
    ex->unwritten.size -= (size_t)done;
    return true;
}

static bool parse_replies(exchange *ex, const char *input, size_t size, bs_error *err)
{
    if (!bs_parser_feed(ex->node->parser, input, size, err))
        return false;
    for (bs_queued_command *command; (command = seek(ex, &ex->reading)) != NULL;) {
        bs_reply *reply;

        if (!bs_parser_next(ex->node->parser, &reply, err))
            return false;
        if (!reply)
            break;
        if (command->asking && !ex->reading.asked) {
            ex->reading.asked = true;
            bs_reply_free(reply);
        } else {
            ex->reading.asked = false;
            command->reply = reply;
            command->pending = false;
        }
    }
    return true;
}

/* Reads while it writes: a server or proxy that stops reading until its replies are taken would
 * otherwise deadlock with a long pipeline. A failure leaves the stream out of step. */
static bool run_pipeline(const bs_node *node, bs_queue *queue, bs_error *err)
{
    exchange ex = {.node = node, .queue = queue};
    char input[READ_BYTES];

    while (seek(&ex, &ex.reading)) {
        bool wrote = write_some(&ex);
        ssize_t got = bs_stream_read(node->stream, input, sizeof input, err);

        if (got < 0)
            return false;
        if (got > 0 && !parse_replies(&ex, input, (size_t)got, err))
            return false;
        if (got == 0 && !wrote && !bs_stream_wait(node->stream, err))
            return false;
    }
    /* A reply given to the wrong command could call a present member absent. */
    if (ex.unwritten.size > 0 || ex.tail_open || ex.writing.index < ex.reading.index
        || !bs_parser_is_empty(node->parser))
        return bs_fail(err, BS_ERR_FAILED, "check any proxy in front of Redis",
                       "the server sent a reply that was not asked for");
    return true;
}

static bool unusable_password_file(const char *path, const char *why, bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "`password_file` must hold just the password, on one line",
                   "cannot use the password file %s: %s", path, why);
}

/* Appends the file's contents, less the line ending that editors add, as an argument. */
static bool queue_password_file(bs_queue *queue, const char *path, bs_error *err)
{
    uint8_t password[MAX_PASSWORD_BYTES];
    FILE *file = fopen(path, "re");

    if (!file)
        return unusable_password_file(path, strerror(errno), err);

    size_t size = fread(password, 1, sizeof password, file);
    int code = ferror(file) ? errno : 0;
    (void)fclose(file);
    if (code != 0 || size == sizeof password)
        return unusable_password_file(path, code ? strerror(code) : "it is too long", err);
    while (size > 0 && (password[size - 1] == '\n' || password[size - 1] == '\r'))
        size--;
    if (size == 0)
        return unusable_password_file(path, "it is empty", err);
    bs_queue_bytes(queue, (bs_bytes){password, size});
    return true;
}

static const bs_buffer *password_file(const bs_node *node)
{
    const bs_settings *settings = node->settings;

    return node->url == &settings->server ? &settings->password_file
                                          : &settings->sentinel.password_file;
}

static bool queue_auth(bs_queue *queue, const bs_node *node, bs_error *err)
{
    const bs_url *url = node->url;
    const bs_buffer *file = password_file(node);

    if (url->username.size == 0 && url->password.size == 0 && file->size == 0)
        return true;
    bs_queue_command(queue, 0, "AUTH");
    if (url->username.size > 0)
        bs_queue_bytes(queue, bs_buffer_bytes(&url->username));
    if (file->size > 0)
        return queue_password_file(queue, file->data, err);
    bs_queue_bytes(queue, bs_buffer_bytes(&url->password));
    return true;
}

static bool send_all(bs_node *node, bs_queue *queue, bs_error *err)
{
    for (size_t i = 0; i < queue->count; i++)
        queue->commands[i].node = node;
    return bs_queue_seal(queue, err) && run_pipeline(node, queue, err);
}

static bool says(const bs_reply *hello, const char *field, const char *value)
{
    return strcmp(bs_reply_text(bs_reply_field(hello, field)), value) == 0;
}

static bool is_replica(const bs_reply *hello)
{
    return says(hello, "role", "replica") || says(hello, "role", "slave");
}

/* A proxy may not know HELLO. It then passes for a plain primary, which is what it imitates. */
static bool is_unknown_command(const bs_reply *reply)
{
    return bs_reply_advice(reply) == BS_ADVICE_ACCEPT
           && strncmp(bs_reply_text(reply), "ERR ", 4) == 0;
}

/* Something listens there, so the usual advice to start Redis would mislead. Under TLS, the stream
 * has better advice of its own. */
static void explain_hang_up(const bs_node *node, bs_error *err)
{
    if (err->kind != BS_ERR_CONNECTION || node->url->tls || bs_stream_is_usable(node->stream))
        return;
    bs_error_set(
        err, BS_ERR_CONNECTION,
        "connect past twemproxy, which lacks commands that bloomswap needs; behind another "
        "proxy, check that Redis is up; if the port wants TLS, use rediss://",
        "it took the connection, then hung up on HELLO");
}

/* HELLO tells a server's mode and role, and unlike INFO or ROLE needs no permission. No command
 * may follow until these are answered: after a failed SELECT it would run in database 0. */
static bool log_in(bs_node *node, bs_queue *queue, bs_error *err)
{
    if (!queue_auth(queue, node, err))
        return false;
    if (node->url->database != 0) {
        bs_queue_command(queue, 0, "SELECT");
        bs_queue_int(queue, node->url->database);
    }
    bs_queue_command(queue, 0, "HELLO");

    bool answered = send_all(node, queue, err);
    const bs_reply *hello = bs_queue_reply(queue, queue->count - 1);
    if (!hello)
        explain_hang_up(node, err);
    /* A server that refuses and then hangs up is better explained by its refusal. */
    for (size_t i = 0; i < queue->count; i++) {
        const bs_reply *reply = bs_queue_reply(queue, i);
        if (reply == hello && is_unknown_command(hello))
            continue;
        if (bs_reply_ok(reply, err))
            continue;
        if (strstr(err->cause, "WRONGPASS") && password_file(node)->size == 0)
            bs_error_blame_line_end(err, bs_buffer_text(&node->url->password));
        return false;
    }
    node->cluster = says(hello, "mode", "cluster");
    node->sentinel = says(hello, "mode", "sentinel");
    node->replica = is_replica(hello);
    return answered;
}

bool bs_node_is_connected(const bs_node *node)
{
    return node->stream && bs_stream_is_usable(node->stream);
}

bool bs_node_connect(bs_node *node, bs_error *err)
{
    BS_SCOPED(bs_queue) queue = {0};

    if (bs_node_is_connected(node))
        return true;
    bs_node_disconnect(node);
    node->stream = bs_stream_open(&node->address, node->url->tls, node->settings, err);
    if (node->stream)
        node->parser = bs_parser_new(err);
    return (node->parser && log_in(node, &queue, err))
           || drop_connection(node, "cannot connect to", err);
}

bool bs_node_send(bs_node *node, bs_queue *queue, bs_error *err)
{
    return run_pipeline(node, queue, err) || drop_connection(node, "lost", err);
}

static bool refuse_replica(bs_node *node, bs_error *err)
{
    bs_error_set(err, BS_ERR_CONNECTION, "point the URL at the primary, not at a replica",
                 "it is a replica");
    return drop_connection(node, "cannot use", err);
}

/* HELLO goes last, in the same pipeline, so that it vouches for every reply before it. */
bool bs_node_send_to_primary(bs_node *node, bs_queue *queue, bs_error *err)
{
    const size_t count = queue->count;

    if (node->cluster)
        return bs_node_send(node, queue, err); /* there, a replica redirects by itself */
    if (node->replica)
        return refuse_replica(node, err);
    bs_queue_command(queue, 0, "HELLO");
    if (!bs_queue_seal(queue, err))
        return false;
    queue->commands[count].node = node;

    bool ok = bs_node_send(node, queue, err);
    if (ok && is_replica(bs_queue_reply(queue, count)))
        ok = refuse_replica(node, err);
    bs_queue_truncate(queue, count);
    if (!ok)
        bs_queue_drop_replies(queue);
    return ok;
}

bool bs_node_ask(bs_node *node, bs_queue *queue, bs_error *err)
{
    if (!bs_node_connect(node, err))
        return false;
    return send_all(node, queue, err) || drop_connection(node, "lost", err);
}
