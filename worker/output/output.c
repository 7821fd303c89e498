#include "output/output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "output/text.h"

enum { PATIENCE_MS = 1000 };

static const char *const level_names[] = {"debug", "info", "warning", "error"};

static bs_output_style style = {.level = BS_INFO};
static atomic_bool result_lost;
/* One lock for both streams, since they often lead to the same pipe. */
static pthread_mutex_t writing = PTHREAD_MUTEX_INITIALIZER;
static bs_buffer footer;
static size_t footer_lines_drawn;
static size_t lines_dropped[STDERR_FILENO + 1]; /* for each stream, since it last accepted a line */

/* If a standard stream is closed, the next socket takes its number and our lines go to a server.
 * /dev/null, opened the wrong way round, holds the number and still fails when used. */
static void reserve_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0)
            (void)open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY);
    }
}

static bool is_capable_terminal(int fd)
{
    const char *terminal = getenv("TERM");

    return isatty(fd) && terminal && strcmp(terminal, "dumb") != 0;
}

bool bs_output_has_color(int fd)
{
    const char *no_color = getenv("NO_COLOR");

    return is_capable_terminal(fd) && (!no_color || !*no_color);
}

/* A pipe from stdout may lead to the same terminal, and write there while we draw. */
static bool terminal_is_ours(void)
{
    struct stat out;

    return is_capable_terminal(STDERR_FILENO) && fstat(STDOUT_FILENO, &out) == 0
           && !S_ISFIFO(out.st_mode);
}

static ssize_t log_lines(void *unused, const char *text, size_t size)
{
    (void)unused;
    for (size_t at = 0; at < size;) {
        const char *end = memchr(text + at, '\n', size - at);
        const size_t length = end ? (size_t)(end - text) - at : size - at;

        if (length > 0)
            bs_log(BS_WARNING, NULL, "%.*s", (int)length, text + at);
        at += length + 1;
    }
    return (ssize_t)size;
}

/* libpq prints on stderr what it meets while it connects, such as a warning from the server or a
 * password file that others can read. It has no hook that applies so early. */
static void log_what_libraries_print(void)
{
    FILE *stream = fopencookie(NULL, "w", (cookie_io_functions_t){.write = log_lines});

    if (stream && setvbuf(stream, NULL, _IOLBF, 0) == 0)
        stderr = stream;
}

void bs_output_open(bs_output_style chosen)
{
    style = chosen;
    reserve_standard_streams();
    style.footer = style.footer && terminal_is_ours();
    (void)signal(SIGPIPE, SIG_IGN);
    log_what_libraries_print();
    /* Otherwise jansson would seed itself later, on whichever threads first make an object. */
    json_object_seed(0);
}

/* Returns 0 or an errno value. */
static int write_locked(int fd, const bs_buffer *text)
{
    int problem = text->failed ? ENOMEM : 0;

    for (size_t done = 0; done < text->size && !problem;) {
        ssize_t written = write(fd, text->data + done, text->size - done);

        if (written >= 0)
            done += (size_t)written;
        else if (errno == EAGAIN)
            (void)poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            problem = errno;
    }
    return problem;
}

/* Replaces what is drawn with `lines`. Wrapping is off meanwhile, so that a line is one row. */
static void draw_footer(const bs_buffer *lines)
{
    const pid_t foreground = style.footer ? tcgetpgrp(STDERR_FILENO) : -1;
    BS_SCOPED(bs_buffer) escapes = {0};

    /* In the background, the rows above the cursor are someone else's. */
    if (foreground > 0 && foreground != getpgrp()) {
        footer_lines_drawn = 0;
        return;
    }
    if (footer_lines_drawn > 0)
        bs_buffer_printf(&escapes, "\r\033[%zuA\033[J", footer_lines_drawn);
    if (lines->size > 0)
        bs_buffer_printf(&escapes, "\033[?7l%s\033[?7h", lines->data);
    footer_lines_drawn = 0;
    for (size_t i = 0; i < lines->size; i++)
        footer_lines_drawn += lines->data[i] == '\n';
    (void)write_locked(STDERR_FILENO, &escapes);
}

/* Whether to drop a line because nobody reads the stream. It waits a second before the first drop,
 * and not at all before later ones. A pipe with any room has room for a line. */
static bool must_drop(int fd)
{
    struct pollfd stream = {.fd = fd, .events = POLLOUT};

    return style.may_drop && poll(&stream, 1, lines_dropped[fd] > 0 ? 0 : PATIENCE_MS) == 0;
}

static int write_whole(int fd, const bs_buffer *text)
{
    size_t dropped = 0;
    int problem = 0;

    pthread_mutex_lock(&writing);
    if (must_drop(fd)) {
        lines_dropped[fd]++;
    } else {
        draw_footer(&(bs_buffer){0});
        problem = write_locked(fd, text);
        draw_footer(&footer);
        dropped = lines_dropped[fd];
        lines_dropped[fd] = 0;
    }
    pthread_mutex_unlock(&writing);
    if (dropped > 0)
        bs_log(BS_WARNING, NULL, "dropped %zu of its lines while nothing read standard %s", dropped,
               fd == STDOUT_FILENO ? "output" : "error");
    return problem;
}

bool bs_output_has_footer(void)
{
    return style.footer;
}

void bs_output_footer(const bs_buffer *lines)
{
    pthread_mutex_lock(&writing);
    bs_buffer_free(&footer);
    if (lines->size > 0)
        bs_buffer_append(&footer, lines->data, lines->size);
    draw_footer(&footer);
    pthread_mutex_unlock(&writing);
}

bool bs_output_write(bs_buffer *text)
{
    int problem = write_whole(STDOUT_FILENO, text);

    bs_buffer_free(text);
    if (problem && !atomic_exchange(&result_lost, true)) {
        bs_error err;

        bs_error_set(&err, BS_ERR_FAILED, "check the file or the program that takes the output",
                     "cannot write to standard output: %s", strerror(problem));
        bs_log_error(NULL, &err);
    }
    return !problem;
}

static json_t *new_event(bs_level level)
{
    return json_pack("{s:s, s:s}", "time", bs_label_instant(bs_clock_wall_ms()).text, "level",
                     level_names[level]);
}

void bs_output_append_json(bs_buffer *out, json_t *object)
{
    const bool bad =
        json_object_get(object, "error") || json_is_false(json_object_get(object, "ok"));

    out->failed |= json_object_update_missing_new(object, new_event(bad ? BS_ERROR : BS_INFO)) != 0;
    bs_text_json_line(out, object);
}

void bs_output_json(json_t *object)
{
    bs_buffer line = {0};

    bs_output_append_json(&line, object);
    (void)bs_output_write(&line);
}

bool bs_output_failed(void)
{
    return result_lost;
}

static void append_about(bs_buffer *line, const char *filter, const char *text)
{
    if (filter) {
        bs_text_printable(line, filter);
        bs_buffer_printf(line, ": ");
    }
    bs_text_printable(line, text);
}

void bs_output_result(const char *filter, bs_buffer *text)
{
    BS_SCOPED(bs_buffer) line = {.failed = text->failed};

    if (style.timestamps)
        bs_buffer_printf(&line, "%s ", bs_label_instant(bs_clock_wall_ms()).text);
    append_about(&line, filter, bs_buffer_text(text));
    bs_buffer_printf(&line, "\n");
    if (style.level <= BS_INFO)
        (void)bs_output_write(&line);
    bs_buffer_free(text);
}

typedef struct {
    bs_level level;
    const char *filter;
    const char *message;
    const char *remedy; /* may be empty */
} log_entry;

static void format_json(bs_buffer *line, const log_entry *entry)
{
    json_t *object = new_event(entry->level);

    if (entry->filter)
        json_object_set_new(object, "filter", bs_text_json(entry->filter));
    json_object_set_new(object, "message", bs_text_json(entry->message));
    if (*entry->remedy)
        json_object_set_new(object, "remedy", bs_text_json(entry->remedy));
    bs_text_json_line(line, object);
}

static void format_plain(bs_buffer *line, const log_entry *entry)
{
    if (style.timestamps)
        bs_buffer_printf(line, "%s ", bs_label_instant(bs_clock_wall_ms()).text);
    else
        bs_buffer_printf(line, "bloomswap: ");
    bs_buffer_printf(line, "%s: ", level_names[entry->level]);
    append_about(line, entry->filter, entry->message);
    if (*entry->remedy) {
        bs_buffer_printf(line, "; fix: ");
        bs_text_printable(line, entry->remedy);
    }
    bs_buffer_printf(line, "\n");
}

static void write_entry(const log_entry *entry)
{
    BS_SCOPED(bs_buffer) line = {0};

    if (entry->level < style.level)
        return;
    if (style.json)
        format_json(&line, entry);
    else
        format_plain(&line, entry);
    /* There is nowhere left to say that this failed. */
    (void)write_whole(STDERR_FILENO, &line);
}

void bs_log(bs_level level, const char *filter, const char *format, ...)
{
    char message[4 * BS_ERROR_TEXT];
    va_list args;

    va_start(args, format);
    (void)vsnprintf(message, sizeof message, format, args);
    va_end(args);
    write_entry(&(log_entry){level, filter, message, ""});
}

void bs_log_error(const char *filter, const bs_error *err)
{
    write_entry(&(log_entry){BS_ERROR, filter, err->cause, err->remedy});
}
