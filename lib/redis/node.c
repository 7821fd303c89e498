#include "redis/node.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "redis/exchange.h"

/* The tokens that cloud providers use as passwords run to a few kilobytes. */
enum { MAX_PASSWORD_BYTES = 16384 };

struct bs_node {
    bs_address address;
    bs_login login;
    bs_stream *stream; /* NULL while closed, like the parser */
    bs_parser *parser;
    bs_greeting greeting;
};

bs_node *bs_node_new(const bs_address *address, const bs_login *login, bs_error *err)
{
    bs_node *node = bs_alloc(1, sizeof *node, err);

    if (node)
        *node = (bs_node){.address = *address, .login = *login};
    return node;
}

void bs_node_free(bs_node *node)
{
    if (node)
        bs_node_disconnect(node);
    free(node);
}

const bs_address *bs_node_address(const bs_node *node)
{
    return &node->address;
}

bs_greeting bs_node_greeting(const bs_node *node)
{
    return node->greeting;
}

void bs_node_disconnect(bs_node *node)
{
    bs_stream_close(node->stream);
    bs_parser_free(node->parser);
    node->stream = NULL;
    node->parser = NULL;
}

static bool give_up(bs_node *node, const char *doing, bs_error *err)
{
    bs_node_disconnect(node);
    if (err->kind != BS_ERR_CANCELLED)
        bs_error_prefix(err, "%s Redis at %s", doing, bs_address_print(&node->address).text);
    return false;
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

static bool queue_auth(bs_queue *queue, const bs_login *login, bs_error *err)
{
    const bs_url *url = login->url;

    if (url->username.size == 0 && url->password.size == 0 && login->password_file->size == 0)
        return true;
    bs_queue_command(queue, 0, "AUTH");
    if (url->username.size > 0)
        bs_queue_bytes(queue, bs_buffer_bytes(&url->username));
    if (login->password_file->size > 0)
        return queue_password_file(queue, login->password_file->data, err);
    bs_queue_bytes(queue, bs_buffer_bytes(&url->password));
    return true;
}

static bool send_all(bs_node *node, bs_queue *queue, bs_error *err)
{
    for (size_t i = 0; i < queue->count; i++)
        queue->commands[i].node = node;
    return bs_queue_seal(queue, err) && bs_exchange(node->stream, node->parser, queue, node, err);
}

static bool says(const bs_reply *hello, const char *field, const char *value)
{
    for (size_t i = 0; i < bs_reply_count(hello); i += 2)
        if (strcmp(bs_reply_text(bs_reply_at(hello, i)), field) == 0)
            return strcmp(bs_reply_text(bs_reply_at(hello, i + 1)), value) == 0;
    return false;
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

/* HELLO tells a server's mode and role, and unlike INFO or ROLE needs no permission. No command
 * may follow until these are answered: after a failed SELECT it would run in database 0. */
static bool log_in(bs_node *node, bs_queue *queue, bs_error *err)
{
    if (!queue_auth(queue, &node->login, err))
        return false;
    if (node->login.url->database != 0) {
        bs_queue_command(queue, 0, "SELECT");
        bs_queue_int(queue, node->login.url->database);
    }
    bs_queue_command(queue, 0, "HELLO");

    bool answered = send_all(node, queue, err);
    const bs_reply *hello = bs_queue_reply(queue, queue->count - 1);
    /* A server that refuses and then hangs up is better explained by its refusal. */
    for (size_t i = 0; i < queue->count; i++) {
        const bs_reply *reply = bs_queue_reply(queue, i);
        if (!(reply == hello && is_unknown_command(hello)) && !bs_reply_ok(reply, err))
            return false;
    }
    node->greeting = (bs_greeting){
        .cluster = says(hello, "mode", "cluster"),
        .sentinel = says(hello, "mode", "sentinel"),
        .replica = is_replica(hello),
    };
    return answered;
}

bool bs_node_is_connected(const bs_node *node)
{
    return node->stream && bs_stream_is_usable(node->stream);
}

bool bs_node_connect(bs_node *node, bs_error *err)
{
    const bs_login *login = &node->login;
    bs_queue queue = {0};

    if (bs_node_is_connected(node))
        return true;
    bs_node_disconnect(node);
    node->stream =
        bs_stream_open(&node->address, login->url->tls ? login->tls : NULL, login->timeout, err);
    if (node->stream)
        node->parser = bs_parser_new(err);

    bool ok = node->parser && log_in(node, &queue, err);
    bs_queue_free(&queue);
    return ok || give_up(node, "cannot connect to", err);
}

bool bs_node_send(bs_node *node, bs_queue *queue, bs_error *err)
{
    return bs_exchange(node->stream, node->parser, queue, node, err) || give_up(node, "lost", err);
}

/* HELLO goes last, in the same pipeline, so that it vouches for every reply before it. */
bool bs_node_send_to_primary(bs_node *node, bs_queue *queue, bs_error *err)
{
    const size_t count = queue->count;

    if (node->greeting.cluster)
        return bs_node_send(node, queue, err); /* there, a replica redirects by itself */
    bs_queue_command(queue, 0, "HELLO");
    if (!bs_queue_seal(queue, err))
        return false;
    queue->commands[count].node = node;

    bool ok = bs_node_send(node, queue, err);
    if (ok && is_replica(bs_queue_reply(queue, count))) {
        bs_error_set(err, BS_ERR_CONNECTION, "point the URL at the primary, not at a replica",
                     "it is a replica");
        ok = give_up(node, "cannot use", err);
    }
    bs_queue_drop_last(queue);
    if (!ok)
        bs_queue_unanswer(queue);
    return ok;
}

bool bs_node_ask(bs_node *node, bs_queue *queue, bs_error *err)
{
    return bs_node_connect(node, err) && (send_all(node, queue, err) || give_up(node, "lost", err));
}
