#include "redis/exchange.h"

enum { READ_BYTES = 16384 };

static const char ASKING[] = "*1\r\n$6\r\nASKING\r\n";

/* A place in the queue. Writing and reading each have one. */
typedef struct {
    size_t index;
    bool asked; /* past the ASKING that this command needs */
} cursor;

typedef struct {
    bs_stream *stream;
    bs_parser *parser;
    bs_queue *queue;
    const bs_node *node;
    cursor writing, reading;
    bs_bytes unwritten;
} exchange;

/* Moves the cursor to the next command of this exchange, if it is not on one. NULL at the end. */
static bs_command *seek(const exchange *ex, cursor *at)
{
    for (; at->index < ex->queue->count; at->index++) {
        bs_command *command = &ex->queue->commands[at->index];
        if (command->due && command->node == ex->node)
            return command;
    }
    return NULL;
}

/* The longest run of commands that can be written straight from the queue. Empty at the end. */
static bs_bytes next_run(exchange *ex)
{
    const uint8_t *wire = bs_buffer_bytes(&ex->queue->wire).data;
    const bs_command *command = seek(ex, &ex->writing);

    if (!command)
        return (bs_bytes){0};
    if (command->asking && !ex->writing.asked) {
        ex->writing.asked = true;
        return bs_text(ASKING);
    }

    bs_bytes run = {wire + command->offset, 0};
    do {
        run.size += command->size;
        ex->writing = (cursor){.index = ex->writing.index + 1};
        command = seek(ex, &ex->writing);
    } while (command && !command->asking && wire + command->offset == run.data + run.size);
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

    ssize_t done = bs_stream_write(ex->stream, ex->unwritten, &ignored);
    if (done <= 0)
        return false;
    ex->unwritten.data += done;
    ex->unwritten.size -= (size_t)done;
    return true;
}

static bool hand_out_replies(exchange *ex, bs_error *err)
{
    for (bs_command *command; (command = seek(ex, &ex->reading)) != NULL;) {
        bs_reply *reply;

        if (!bs_parser_next(ex->parser, &reply, err))
            return false;
        if (!reply)
            break;
        if (command->asking && !ex->reading.asked) {
            ex->reading.asked = true;
            bs_reply_free(reply);
        } else {
            ex->reading.asked = false;
            command->reply = reply;
            command->due = false;
        }
    }
    return true;
}

/* Reads while it writes: a server or proxy that stops reading until its replies are taken would
 * otherwise deadlock with a long pipeline. */
bool bs_exchange(bs_stream *stream, bs_parser *parser, bs_queue *queue, const bs_node *node,
                 bs_error *err)
{
    exchange ex = {.stream = stream, .parser = parser, .queue = queue, .node = node};
    char input[READ_BYTES];

    while (seek(&ex, &ex.reading)) {
        bool wrote = write_some(&ex);
        ssize_t got = bs_stream_read(stream, input, sizeof input, err);

        if (got < 0)
            return false;
        if (got > 0
            && !(bs_parser_feed(parser, input, (size_t)got, err) && hand_out_replies(&ex, err)))
            return false;
        if (got == 0 && !wrote && !bs_stream_wait(stream, err))
            return false;
    }
    /* A reply given to the wrong command could call a present member absent. */
    if (ex.unwritten.size > 0 || ex.writing.index < ex.reading.index || !bs_parser_is_empty(parser))
        return bs_fail(err, BS_ERR_FAILED, "check any proxy in front of Redis",
                       "the server sent a reply that was not asked for");
    return true;
}
