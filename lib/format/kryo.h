/* What Redisson's Kryo5Codec writes with its default options. */
#ifndef BS_FORMAT_KRYO_H
#define BS_FORMAT_KRYO_H

#include "format/encoder.h"

bs_java_writer bs_kryo_write;

#endif
