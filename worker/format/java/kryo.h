/* What Redisson's Kryo5Codec writes with its default options. */
#ifndef BS_FORMAT_JAVA_KRYO_H
#define BS_FORMAT_JAVA_KRYO_H

#include "format/java/encoder.h"

bs_java_writer bs_kryo_write;

enum { BS_KRYO_LONG_BYTES = 10 };
/* The keys point into `room`, which has BS_KRYO_LONG_BYTES for each. */
void bs_kryo_write_longs(const int64_t *numbers, size_t count, uint8_t *room, bs_bytes *keys);

#endif
