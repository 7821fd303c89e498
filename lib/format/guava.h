/* Guava's hashing over SETBIT and GETBIT, in the variants that applications copy. */
#ifndef BS_FORMAT_GUAVA_H
#define BS_FORMAT_GUAVA_H

#include "format/format.h"

extern const bs_format bs_format_guava;

#endif
