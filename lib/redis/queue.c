#include "redis/queue.h"

#include <stdlib.h>

#include "base/decimal.h"

enum { LINE_BYTES = 1 + BS_DECIMAL_ROOM + 2 };

/* A command opens with its number of arguments, which is known only at its end. */
static const char OPENING[] = "*0\r\n";

/* Spells the line that opens an array or a string, such as "$42\r\n", somewhere in `room`. A lookup
 * is mostly numbers, which printf would format several times slower. */
static bs_bytes spell_length(uint8_t type, size_t length, uint8_t room[LINE_BYTES])
{
    const size_t digits = bs_decimal_write((int64_t)length, room + 1).size;
    uint8_t *start = room + BS_DECIMAL_ROOM - digits;

    *start = type;
    room[LINE_BYTES - 2] = '\r';
    room[LINE_BYTES - 1] = '\n';
    return (bs_bytes){start, 1 + digits + 2};
}

/* Only a count of several digits makes the arguments move, so the few large arguments of an upload
 * stay where they are. */
static void close_command(bs_queue *queue)
{
    uint8_t room[LINE_BYTES];
    const bs_bytes opening = spell_length('*', queue->arguments, room);
    const size_t growth = opening.size - strlen(OPENING);

    if (queue->arguments == 0)
        return;
    queue->arguments = 0;
    bs_buffer_append(&queue->wire, opening.data, growth);
    if (queue->wire.failed)
        return;

    bs_queued_command *command = &queue->commands[queue->count - 1];
    char *start = queue->wire.data + command->offset;
    command->size = queue->wire.size - command->offset;
    if (growth > 0)
        memmove(start + growth, start, command->size - growth);
    memcpy(start, opening.data, opening.size);
}

/* Its bytes are to follow on the wire. */
static void open_command(bs_queue *queue, unsigned slot, size_t size)
{
    if (queue->count == queue->capacity) {
        const size_t capacity = 2 * queue->capacity + 4;
        bs_queued_command *commands = reallocarray(queue->commands, capacity, sizeof *commands);

        if (!commands) {
            queue->wire.failed = true;
            return;
        }
        queue->commands = commands;
        queue->capacity = capacity;
    }
    queue->commands[queue->count++] = (bs_queued_command){
        .offset = queue->wire.size, .size = size, .slot = slot, .pending = true};
}

void bs_queue_command(bs_queue *queue, unsigned slot, const char *name)
{
    close_command(queue);
    open_command(queue, slot, 0);
    bs_buffer_append(&queue->wire, OPENING, strlen(OPENING));
    bs_queue_bytes(queue, bs_text(name));
}

void bs_queue_copy(bs_queue *queue, const bs_queue *from, size_t index)
{
    const bs_queued_command *command = &from->commands[index];

    open_command(queue, command->slot, command->size);
    bs_buffer_append(&queue->wire, from->wire.data + command->offset, command->size);
}

static void open_argument(bs_queue *queue, size_t size)
{
    uint8_t room[LINE_BYTES];
    const bs_bytes length = spell_length('$', size, room);

    bs_buffer_append(&queue->wire, length.data, length.size);
    queue->arguments++;
}

void bs_queue_bytes(bs_queue *queue, bs_bytes argument)
{
    open_argument(queue, argument.size);
    bs_buffer_append(&queue->wire, argument.data, argument.size);
    bs_buffer_append(&queue->wire, "\r\n", 2);
}

void bs_queue_tail(bs_queue *queue, bs_bytes argument)
{
    open_argument(queue, argument.size);
    if (!queue->wire.failed)
        queue->commands[queue->count - 1].tail = argument;
}

void bs_queue_int(bs_queue *queue, int64_t argument)
{
    uint8_t room[BS_DECIMAL_ROOM];

    bs_queue_bytes(queue, bs_decimal_write(argument, room));
}

bool bs_queue_seal(bs_queue *queue, bs_error *err)
{
    close_command(queue);
    return bs_buffer_ok(&queue->wire, err);
}

const bs_reply *bs_queue_reply(const bs_queue *queue, size_t index)
{
    return index < queue->count ? queue->commands[index].reply : NULL;
}

/* The first command that a script calls on this line, or nothing. */
static bs_bytes called_on(const char *eval, size_t size, long line)
{
    enum { LINES_BEFORE_SCRIPT = 4 };
    const char *end = eval + size;

    for (long reached = 1 - LINES_BEFORE_SCRIPT; eval < end && reached < line; eval++)
        reached += *eval == '\n';

    const char *call = memmem(eval, strcspn(eval, "\n"), "call('", strlen("call('"));
    if (!call)
        return bs_text("");
    call += strlen("call('");
    return (bs_bytes){(const uint8_t *)call, strcspn(call, "'")};
}

bool bs_queue_reply_ok(const bs_queue *queue, size_t index, bs_error *err)
{
    static const char LINE[] = "@user_script:";
    const bs_reply *reply = bs_queue_reply(queue, index);

    if (bs_reply_ok(reply, err))
        return true;

    const bs_queued_command *command = &queue->commands[index];
    const char *line = strstr(bs_reply_text(reply), LINE);
    const bs_bytes name = line ? called_on(queue->wire.data + command->offset, command->size,
                                           strtol(line + strlen(LINE), NULL, 10))
                               : bs_text("");
    if (name.size > 0)
        bs_error_prefix(err, "%.*s failed in a script", (int)name.size, (const char *)name.data);
    return false;
}

static void drop_reply(const bs_queue *queue, bs_queued_command *command)
{
    if (!queue->borrows_replies)
        bs_reply_free(command->reply);
    command->reply = NULL;
    command->pending = true;
}

void bs_queue_truncate(bs_queue *queue, size_t count)
{
    while (queue->count > count) {
        bs_queued_command *last = &queue->commands[--queue->count];

        drop_reply(queue, last);
        queue->wire.size = last->offset;
        queue->wire.data[last->offset] = '\0';
    }
}

void bs_queue_drop_replies(bs_queue *queue)
{
    for (size_t i = 0; i < queue->count; i++)
        drop_reply(queue, &queue->commands[i]);
}

void bs_queue_clear(bs_queue *queue)
{
    bs_queue_drop_replies(queue);
    queue->count = 0;
    queue->arguments = 0;
    bs_buffer_clear(&queue->wire);
}

void bs_queue_free(bs_queue *queue)
{
    bs_queue_clear(queue);
    bs_buffer_free(&queue->wire);
    free(queue->commands);
    *queue = (bs_queue){0};
}
