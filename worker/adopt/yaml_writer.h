/* Writes a config for people to read and edit. Text from a server is escaped, so that it cannot end
 * a line or start a ${variable}. */
#ifndef BS_ADOPT_YAML_WRITER_H
#define BS_ADOPT_YAML_WRITER_H

#include "base/bytes.h"

/* Writes a filter's first line. The name is derived from the Redis key `after`, and gets a number
 * if `out` already has a filter of that name. */
void bs_yaml_write_name(bs_buffer *out, bs_bytes after);
/* Each of these three writes one setting of a filter. */
void bs_yaml_write_text(bs_buffer *out, const char *setting, const char *value);
void bs_yaml_write_key(bs_buffer *out, bs_bytes key);
void bs_yaml_write_number(bs_buffer *out, const char *setting, double value);
/* Writes `settings`, which are lines from the functions above, as one item of a list. */
void bs_yaml_write_item(bs_buffer *out, const char *settings);
/* Writes a comment among a filter's settings, and wraps it. */
void bs_yaml_write_comment(bs_buffer *out, const char *format, ...) BS_PRINTF(2, 3);

#endif
