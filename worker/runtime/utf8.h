/* Reading UTF-8. */
#ifndef BS_RUNTIME_UTF8_H
#define BS_RUNTIME_UTF8_H

#include "base/bytes.h"

/* Decodes the first character of a text that is not empty, and returns its size in bytes: 0 if it
 * is not well-formed. */
size_t bs_utf8_read(bs_bytes text, uint32_t *point);

#endif
