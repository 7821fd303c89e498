/* One server, and a connection to it that is opened, and logged in to, when needed. */
#ifndef BS_REDIS_NODE_H
#define BS_REDIS_NODE_H

#include "redis/queue.h"
#include "redis/stream.h"

struct bs_node {
    bs_address address;
    const bs_settings *settings;
    const bs_url *url; /* gives the login, the database and whether to use TLS */
    bs_stream *stream; /* NULL while closed, like the parser */
    bs_parser *parser;
    bool cluster, sentinel, replica; /* as HELLO said when the connection opened */
    bs_node *next;                   /* in its owner's list */
};

/* Borrows settings and url, and sends nothing yet. */
bs_node *bs_node_new(const bs_address *address, const bs_settings *settings, const bs_url *url,
                     bs_error *err);
/* Accepts NULL. */
void bs_node_free(bs_node *node);

/* Whether this process has a connection open, and the server has not closed it meanwhile. */
bool bs_node_is_connected(const bs_node *node);
/* Opens a connection and logs in, unless the open one is still usable. */
bool bs_node_connect(bs_node *node, bs_error *err);
void bs_node_disconnect(bs_node *node);

/* Sends this node's pending commands over the open connection. A failure closes it. */
bool bs_node_send(bs_node *node, bs_queue *queue, bs_error *err);
/* Does the same, but fails if the server is a replica by then. Outside a cluster, a failure also
 * drops the replies that have come, since nothing shows that a primary gave them. */
bool bs_node_send_to_primary(bs_node *node, bs_queue *queue, bs_error *err);
/* Connects, and sends a whole queue that has not been sealed yet. */
bool bs_node_ask(bs_node *node, bs_queue *queue, bs_error *err);

#endif
