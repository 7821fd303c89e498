/* Turns lines into BF.MADD commands for `redis-cli --pipe`, and prints their count on stderr. */
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"
#include "tool.h"

enum { MEMBERS_PER_COMMAND = 1000, PIPE_BYTES = 1 << 16 };

/* Without printf, which would cost a good part of what Redis spends on a member. */
static void append_bulk(bs_buffer *out, const char *data, size_t size)
{
    char head[24];
    char *const end = head + sizeof head;
    char *at = end;
    size_t rest = size;

    *--at = '\n';
    *--at = '\r';
    do {
        *--at = (char)('0' + rest % 10);
    } while (rest /= 10);
    *--at = '$';
    bs_buffer_append(out, at, (size_t)(end - at));
    bs_buffer_append(out, data, size);
    bs_buffer_append(out, "\r\n", 2);
}

static void send_command(const char *key, bs_buffer *members, size_t count)
{
    printf("*%zu\r\n$7\r\nBF.MADD\r\n$%zu\r\n%s\r\n", count + 2, strlen(key), key);
    if (members->failed || fwrite(members->data, members->size, 1, stdout) != 1)
        die("cannot write a command");
    bs_buffer_clear(members);
}

int main(int argc, char **argv)
{
    static char input[PIPE_BYTES], output[PIPE_BYTES];
    bs_buffer members = {0};
    char *line = NULL;
    size_t room = 0, lines = 0;

    if (argc != 2)
        die("usage: bench-madd KEY");
    setvbuf(stdin, input, _IOFBF, sizeof input);
    setvbuf(stdout, output, _IOFBF, sizeof output);
    for (ssize_t size; (size = getline(&line, &room, stdin)) > 0;) {
        append_bulk(&members, line, (size_t)size - 1);
        if (++lines % MEMBERS_PER_COMMAND == 0)
            send_command(argv[1], &members, MEMBERS_PER_COMMAND);
    }
    if (lines % MEMBERS_PER_COMMAND > 0)
        send_command(argv[1], &members, lines % MEMBERS_PER_COMMAND);
    fprintf(stderr, "%zu\n", lines);
    free(line);
    bs_buffer_free(&members);
    return fflush(stdout) != 0;
}
