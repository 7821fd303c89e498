/* What Redisson's Kryo5Codec writes with its default options. */
#ifndef BS_FORMAT_JAVA_KRYO_H
#define BS_FORMAT_JAVA_KRYO_H

#include "format/java/encoder.h"

bs_java_writer bs_kryo_write;

#endif
