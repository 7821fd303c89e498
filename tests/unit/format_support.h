#ifndef BS_TESTS_FORMAT_SUPPORT_H
#define BS_TESTS_FORMAT_SUPPORT_H

#include "format/format.h"

/* NULL for an unknown name. */
static inline const bs_format *format_named(const char *name)
{
    const bs_format *const *format = bs_formats;

    while (*format && strcmp((*format)->name, name) != 0)
        format++;
    return *format;
}

#endif
