#include "cli/members.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/hex.h"
#include "output/output.h"
#include "runtime/utf8.h"

enum { READ_SIZE = 64 * 1024 };

struct bs_members {
    const bs_args *args;
    size_t operand; /* the index of the next operand to return */

    int input;
    bool input_ended;
    bs_buffer text;    /* what was read */
    size_t line_start; /* the text before this offset has been returned */
    size_t searched;   /* no newline lies between line_start and this */
    uint64_t lines;    /* taken so far */
    bool warned;

    bs_batch batch;
    bs_buffer decoded; /* with --hex, the batch's members end to end */
    uint64_t number;   /* of members given so far */
    bs_error problem;  /* an error that is held back until the members before it are returned */
};

bs_members *bs_members_new(const bs_args *args, int input, bs_error *err)
{
    bs_members *members = bs_alloc(1, sizeof *members, err);

    if (members) {
        members->args = args;
        members->operand = 1;
        members->input = input;
    }
    return members;
}

void bs_members_free(bs_members *members)
{
    if (!members)
        return;
    bs_buffer_free(&members->text);
    bs_buffer_free(&members->decoded);
    free(members);
}

/* Reads more of the input. This moves the text, so no batch may point into it. */
static bool read_more(bs_members *members, bs_error *err)
{
    bs_buffer *text = &members->text;
    char chunk[READ_SIZE];
    ssize_t size;

    if (members->line_start > 0) {
        text->size -= members->line_start;
        memmove(text->data, text->data + members->line_start, text->size);
        members->searched -= members->line_start;
        members->line_start = 0;
    }
    if (text->size > (size_t)BS_MAX_LINE_MB * 1024 * 1024)
        return bs_fail(err, BS_ERR_CONFIG, "give one member a line",
                       "a line of standard input is longer than %d MB", BS_MAX_LINE_MB);

    while ((size = read(members->input, chunk, sizeof chunk)) < 0) {
        if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = members->input, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return bs_fail(err, BS_ERR_FAILED, "give it a file or a pipe, with a member a line",
                           "cannot read standard input: %s", strerror(errno));
    }
    members->input_ended = size == 0;
    bs_buffer_append(text, chunk, (size_t)size);
    return bs_buffer_ok(text, err);
}

/* Takes a line from what has been read, without its LF or CRLF. The input's last line needs no
 * newline, and its first may follow a byte-order mark. */
static bool take_line(bs_members *members, bs_bytes *line)
{
    bs_bytes text = bs_buffer_bytes(&members->text);
    const uint8_t *start = text.data + members->line_start;
    const uint8_t *newline =
        memchr(text.data + members->searched, '\n', text.size - members->searched);

    members->searched = newline ? (size_t)(newline + 1 - text.data) : text.size;
    if (!newline && (!members->input_ended || members->line_start == text.size))
        return false;
    *line = (bs_bytes){start, (size_t)((newline ? newline : text.data + text.size) - start)};
    members->line_start = members->searched;
    if (members->lines++ == 0 && line->size >= 3 && memcmp(line->data, "\xef\xbb\xbf", 3) == 0)
        *line = (bs_bytes){line->data + 3, line->size - 3};
    if (newline && line->size > 0 && newline[-1] == '\r')
        line->size--;
    return newline || line->size > 0;
}

/* Refuses a line that suggests UTF-16, Latin-1 or other line ends. Its bytes would not be those of
 * the member that was meant. */
static bool check_line(const bs_members *members, bs_bytes line, bs_error *err)
{
    for (size_t at = 0, size; at < line.size; at += size) {
        uint32_t point;

        size = bs_utf8_read((bs_bytes){line.data + at, line.size - at}, &point);
        if (size == 0 || point == '\0' || point == '\r')
            return bs_fail(err, BS_ERR_CONFIG,
                           "save the list as UTF-8, not UTF-16, with LF or CRLF after each member; "
                           "for members of other bytes, use --hex",
                           "line %" PRIu64 " of standard input %s", members->lines,
                           size == 0       ? "is not UTF-8"
                           : point == '\0' ? "holds a NUL"
                                           : "holds a carriage return");
    }
    return true;
}

/* Warns once of a line that is empty or has white space at an end. A member may really be so, but
 * more often the list was saved carelessly. */
static void warn_of_blanks(bs_members *members, bs_bytes line)
{
    if (members->warned
        || (line.size > 0 && !isblank(line.data[0]) && !isblank(line.data[line.size - 1])))
        return;
    members->warned = true;
    bs_log(BS_WARNING, NULL,
           "line %" PRIu64 " of standard input is empty or has white space at an end; such a line "
           "is a member just as it is",
           members->lines);
}

static bool gather(bs_members *members, bs_error *err)
{
    const bs_args *args = members->args;
    bs_batch *batch = &members->batch;

    batch->count = 0;
    while (batch->count < BS_BATCH_SIZE && members->operand < args->operands.count) {
        if (members->operand != args->stdin_at) {
            batch->given[batch->count++] = bs_text(args->operands.items[members->operand++]);
        } else if (take_line(members, &batch->given[batch->count])) {
            if (!check_line(members, batch->given[batch->count], &members->problem))
                break;
            warn_of_blanks(members, batch->given[batch->count++]);
        } else if (members->input_ended) {
            members->operand++;
        } else if (batch->count > 0) {
            break; /* the writer may be waiting for these answers before it sends more */
        } else if (!read_more(members, err)) {
            return false;
        }
    }
    return true;
}

static bool append_unhexed(bs_buffer *out, bs_bytes hex)
{
    /* PostgreSQL prints a bytea with this prefix. */
    size_t at = hex.size >= 2 && memcmp(hex.data, "\\x", 2) == 0 ? 2 : 0;

    for (; at + 1 < hex.size; at += 2) {
        const int byte = bs_hex_read(hex.data + at);

        if (byte < 0)
            return false;
        bs_buffer_append(out, &(uint8_t){(uint8_t)byte}, 1);
    }
    return at == hex.size;
}

/* Cuts the batch short at a member that is not hex. */
static bool decode(bs_members *members, bs_error *err)
{
    bs_batch *batch = &members->batch;
    bs_buffer *decoded = &members->decoded;

    bs_buffer_clear(decoded);
    for (size_t i = 0; i < batch->count; i++) {
        size_t start = decoded->size;

        if (!append_unhexed(decoded, batch->given[i])) {
            bs_error_set(&members->problem, BS_ERR_CONFIG,
                         "with --hex, write each byte as two hex digits and nothing else",
                         "member %" PRIu64 " is not hex", members->number + i + 1);
            batch->count = i;
        }
        batch->members[i].size = decoded->size - start;
    }

    /* The pointers are set last, because the buffer moves as it grows. */
    const uint8_t *data = bs_buffer_bytes(decoded).data;
    for (size_t i = 0; i < batch->count; data += batch->members[i++].size)
        batch->members[i].data = data;
    return bs_buffer_ok(decoded, err);
}

const bs_batch *bs_members_next(bs_members *members, bs_error *err)
{
    bs_batch *batch = &members->batch;

    if (members->problem.kind == BS_ERR_NONE) {
        if (!gather(members, err))
            return NULL;
        if (!bs_args_has(members->args, BS_FLAG_HEX))
            memcpy(batch->members, batch->given, batch->count * sizeof batch->given[0]);
        else if (!decode(members, err))
            return NULL;
        members->number += batch->count;
        if (batch->count > 0 || members->problem.kind == BS_ERR_NONE)
            return batch;
    }
    *err = members->problem;
    return NULL;
}

void bs_batch_append_line(const bs_batch *batch, size_t index, const char *word, bs_buffer *out)
{
    bs_buffer_printf(out, "%s\t", word);
    bs_buffer_append(out, batch->given[index].data, batch->given[index].size);
    bs_buffer_append(out, "\n", 1);
}
