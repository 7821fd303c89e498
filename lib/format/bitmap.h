/* Exact membership for integer ids: member N is bit N, as SETBIT and GETBIT count. */
#ifndef BS_FORMAT_BITMAP_H
#define BS_FORMAT_BITMAP_H

#include "format/format.h"

extern const bs_format bs_format_bitmap;

#endif
