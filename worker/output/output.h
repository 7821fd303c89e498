/* The program's two streams: results on stdout, logs on stderr. Any thread may write, and lines
 * never interleave. */
#ifndef BS_OUTPUT_OUTPUT_H
#define BS_OUTPUT_OUTPUT_H

#include <jansson.h>

#include "base/bytes.h"
#include "runtime/context.h"

typedef struct {
    bs_level level;  /* the lowest level that is logged */
    bool json;       /* log lines are JSON objects */
    bool timestamps; /* plain lines start with the time; JSON log lines always have it */
    bool may_drop;   /* drop lines while a pipe is full, so that it holds up no work */
    bool footer;     /* draw progress bars if stderr is a terminal */
} bs_output_style;

/* Call once, before opening a file or starting a thread. */
void bs_output_open(bs_output_style chosen);

/* The next three functions write to stdout, and free the buffer or the object. The first write that
 * fails is logged, and makes bs_output_failed true. */
bool bs_output_write(bs_buffer *text);
/* Writes one line, as bs_output_append_json makes it. A NULL object counts as a failure. */
void bs_output_json(json_t *object);
/* Writes "filter: text" as one printable line, unless --quiet was given. */
void bs_output_result(const char *filter, bs_buffer *text);
/* Appends the object as one line of JSON, with `time` and `level` added, and frees it. Unless the
 * object has a level already, the level is "error" if it has an `error` or a false `ok`, and
 * otherwise "info". */
void bs_output_append_json(bs_buffer *out, json_t *object);
/* Whether any write to stdout has failed. */
bool bs_output_failed(void);

/* Whether that stream is a terminal with colours, and NO_COLOR does not forbid them. */
bool bs_output_has_color(int fd);

/* Whether progress is wanted, and stderr is a terminal that can show it. */
bool bs_output_has_footer(void);
/* Replaces the footer: the lines that are drawn below all other output. Each must end with a
 * newline, and is cut at the terminal's edge. */
void bs_output_footer(const bs_buffer *lines);

/* `filter` is NULL for a message about no filter in particular. */
void bs_log(bs_level level, const char *filter, const char *format, ...) BS_PRINTF(3, 4);
void bs_log_error(const char *filter, const bs_error *err);

#endif
