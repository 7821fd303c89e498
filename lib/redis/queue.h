/* Commands in Redis's wire format, end to end in one buffer, each with room for its reply. */
#ifndef BS_REDIS_QUEUE_H
#define BS_REDIS_QUEUE_H

#include "redis/reply.h"

typedef struct bs_node bs_node;

/* The most members or offsets to put in one command. ElastiCache Serverless takes 3,999 arguments,
 * and this leaves room for a script's own. */
enum { BS_REDIS_MOST_ITEMS = 3968 };

typedef struct {
    size_t offset, size; /* in the queue's wire */
    bs_bytes tail;       /* the last argument, if bs_queue_tail has borrowed it */
    bs_reply *reply;     /* NULL until answered */
    unsigned slot;
    bs_node *node; /* where it was last routed; valid until the topology is refreshed */
    bool pending;  /* has to be sent, or sent again */
    bool asking;   /* an ASKING goes before it */
} bs_queued_command;

/* Starts as {0}. As with bs_buffer, a failed allocation is reported once, by bs_queue_seal. */
typedef struct {
    bs_buffer wire;
    bs_queued_command *commands;
    size_t count, capacity;
    size_t arguments;     /* of the last command, its name included; 0 once it is closed */
    bool borrows_replies; /* someone else frees the replies */
} bs_queue;

void bs_queue_command(bs_queue *queue, unsigned slot, const char *name);
void bs_queue_bytes(bs_queue *queue, bs_bytes argument);
void bs_queue_int(bs_queue *queue, int64_t argument);
/* Appends the command's last argument without copying it. It must not be empty. */
void bs_queue_tail(bs_queue *queue, bs_bytes argument);
/* Appends a command of a sealed queue to a sealed queue, without its reply. */
void bs_queue_copy(bs_queue *queue, const bs_queue *from, size_t index);
/* Closes the last command, which makes the queue ready to send. */
bool bs_queue_seal(bs_queue *queue, bs_error *err);

/* NULL past the end. */
const bs_reply *bs_queue_reply(const bs_queue *queue, size_t index);
/* bs_reply_ok of a command's reply. If a script has failed, it also names the command in it that
 * did, of which Redis gives only the line. */
bool bs_queue_reply_ok(const bs_queue *queue, size_t index, bs_error *err);

/* Leaves only the first commands in a sealed queue. */
void bs_queue_truncate(bs_queue *queue, size_t count);
/* Drops every reply, and makes every command pending again. */
void bs_queue_drop_replies(bs_queue *queue);
/* Drops the commands and replies, and keeps the memory. */
void bs_queue_clear(bs_queue *queue);
void bs_queue_free(bs_queue *queue);

#endif
