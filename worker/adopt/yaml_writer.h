/* Writes a config for people to read and edit. No name can end a line or start a variable. */
#ifndef BS_ADOPT_YAML_WRITER_H
#define BS_ADOPT_YAML_WRITER_H

#include "base/bytes.h"

/* A filter's first line, under a name that is made from `after`, and is not yet in `out`. */
void bs_yaml_write_name(bs_buffer *out, bs_bytes after);
/* Each is one of its settings. */
void bs_yaml_write_text(bs_buffer *out, const char *setting, const char *value);
void bs_yaml_write_key(bs_buffer *out, bs_bytes key);
void bs_yaml_write_number(bs_buffer *out, const char *setting, double value);
/* An item of a list among them, from lines that these have written. */
void bs_yaml_write_item(bs_buffer *out, const char *settings);
/* A comment among them, wrapped. */
void bs_yaml_write_comment(bs_buffer *out, const char *format, ...) BS_PRINTF(2, 3);

#endif
