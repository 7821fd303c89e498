/* What Redisson's JsonJacksonCodec writes. */
#ifndef BS_FORMAT_JAVA_JACKSON_H
#define BS_FORMAT_JAVA_JACKSON_H

#include "format/java/encoder.h"

bs_java_writer bs_jackson_write;
/* From Redisson 4.2 a UUID carries its class name. */
bs_java_writer bs_jackson_4_2_write;

#endif
