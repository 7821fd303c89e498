/* Values as text for people and for JSON. Nothing here does I/O. */
#ifndef BS_OUTPUT_TEXT_H
#define BS_OUTPUT_TEXT_H

#include <jansson.h>

#include "base/bytes.h"
#include "runtime/label.h"

/* Appends the text so that it can neither end the line nor control a terminal. Control characters,
 * and bytes that are not UTF-8, become \n, \t or \xNN. */
void bs_text_printable(bs_buffer *out, const char *text);
/* The same for any bytes. */
void bs_text_printable_bytes(bs_buffer *out, bs_bytes text);

void bs_text_hex(bs_buffer *out, bs_bytes bytes);

/* A JSON string of any text: bytes that are not UTF-8 become U+FFFD. NULL if out of memory. */
json_t *bs_text_json(const char *text);
/* null for NAN or an infinity. */
json_t *bs_text_json_real(double value);
/* As bs_label_time; null for 0. */
json_t *bs_text_json_time(int64_t epoch_ms);
/* Sets "error" and "remedy", unless err is of kind BS_ERR_NONE. */
void bs_text_json_error(json_t *object, const bs_error *err);
/* Appends the object and a newline, and releases the object. A NULL object fails the buffer. */
void bs_text_json_line(bs_buffer *out, json_t *object);

#endif
