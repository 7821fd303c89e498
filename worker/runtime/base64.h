/* Base64, in which YAML writes bytes. */
#ifndef BS_RUNTIME_BASE64_H
#define BS_RUNTIME_BASE64_H

#include "base/bytes.h"

/* Decodes the text, and skips white space in it. `out` must have room for as many bytes as the text
 * has. Returns how many it wrote, or 0 if the text is not base64. */
size_t bs_base64_read(const char *text, uint8_t *out);
void bs_base64_write(bs_bytes bytes, bs_buffer *out);

#endif
