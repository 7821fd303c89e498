#include "fuzz.h"

#include <stdio.h>
#include <stdlib.h>

#include <jansson.h>

void fuzz_fail(const char *property, const char *file, int line)
{
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, property);
    abort();
}

static bool is_utf8(const char *text)
{
    json_t *string = json_string(text);
    bool valid = string != NULL;

    json_decref(string);
    return valid;
}

void fuzz_require_explained(const bs_error *err, bs_error_kind kind)
{
    REQUIRE(err->kind == kind);
    REQUIRE(*err->cause && is_utf8(err->cause));
    REQUIRE(*err->remedy && is_utf8(err->remedy));
}

char *fuzz_take_line(bs_bytes *input)
{
    const uint8_t *end = memchr(input->data, '\n', input->size);
    size_t size = end ? (size_t)(end - input->data) : input->size;
    char *line = strndup((const char *)input->data, size);

    REQUIRE(line);
    size += end != NULL;
    *input = (bs_bytes){input->data + size, input->size - size};
    return line;
}
