/* Reading bytes in hexadecimal. */
#ifndef BS_BASE_HEX_H
#define BS_BASE_HEX_H

#include <stdint.h>

#include <openssl/crypto.h>

/* The byte that two hexadecimal digits stand for, in either case, or -1. */
static inline int bs_hex_read(const uint8_t digits[2])
{
    const int high = OPENSSL_hexchar2int(digits[0]);
    const int low = OPENSSL_hexchar2int(digits[1]);

    return high < 0 || low < 0 ? -1 : high << 4 | low;
}

#endif
