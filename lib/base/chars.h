/* Reading characters: UTF-8, and bytes in hexadecimal. */
#ifndef BS_BASE_CHARS_H
#define BS_BASE_CHARS_H

#include "base/bytes.h"

/* Decodes the first character of a text that is not empty, and returns its size in bytes: 0 if it
 * is not well-formed. */
size_t bs_utf8_read(bs_bytes text, uint32_t *point);

/* The byte that two hexadecimal digits stand for, in either case, or -1. */
int bs_hex_read(const uint8_t digits[2]);

#endif
