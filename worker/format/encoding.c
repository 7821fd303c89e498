#include "format/encoding.h"

#include <string.h>

const char *const bs_codec_names[] = {"",           "string", "kryo5",       "jackson",
                                      "jackson4.2", "bytes",  "marshalling", NULL};
const char *const bs_type_names[] = {"", "String", "Long", "Integer", "UUID", NULL};
const char *const bs_strategy_names[] = {"", "mitz64", "mitz32", "helper64", "helper32", NULL};
const char *const bs_funnel_names[] = {
    "", "string", "string_twice", "unencoded_chars", "long", "integer", NULL};

bs_type bs_type_find(const char *name)
{
    for (bs_type type = BS_TYPE_STRING; bs_type_names[type]; type++)
        if (strcmp(bs_type_names[type], name) == 0)
            return type;
    return BS_TYPE_UNSET;
}
