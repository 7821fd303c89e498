/* Reading bytes in hexadecimal. */
#ifndef BS_BASE_HEX_H
#define BS_BASE_HEX_H

#include <stdint.h>

/* The byte that two hexadecimal digits stand for, in either case, or -1. */
int bs_hex_read(const uint8_t digits[2]);

#endif
