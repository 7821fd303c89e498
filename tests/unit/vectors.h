/* What the formats' tests share: reading the tab-separated files in tests/vectors, and making
 * members. */
#ifndef BS_TESTS_VECTORS_H
#define BS_TESTS_VECTORS_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <stdio.h>
#include <stdlib.h>

#include "format/image.h"

#define VECTORS_IN(name) BS_TESTS_DIR "/vectors/" name ".tsv"

enum { MAX_FIELDS = 10 };

static inline bs_buffer contents_of(const char *path)
{
    bs_buffer text = {0};
    char block[4096];
    FILE *file = fopen(path, "r");

    assert_non_null(file);
    for (size_t size = sizeof block; size == sizeof block;) {
        size = fread(block, 1, sizeof block, file);
        bs_buffer_append(&text, block, size);
    }
    assert_int_equal(fclose(file), 0);
    return text;
}

/* With a kind, calls `check` with the fields after the first, for each line that starts with it.
 * With NULL, calls it with all the fields of each line below the heading. */
static inline void for_each_row(const char *path, const char *kind,
                                void (*check)(char *const *fields))
{
    bs_buffer text = contents_of(path);
    char *rest = text.data;
    size_t checked = 0;

    if (!kind)
        (void)strsep(&rest, "\n");
    while (rest && *rest) {
        char *line = strsep(&rest, "\n");
        char *fields[MAX_FIELDS];

        for (size_t i = 0; i < MAX_FIELDS; i++)
            fields[i] = strsep(&line, "\t");
        if (!kind || strcmp(fields[0], kind) == 0) {
            check(kind ? fields + 1 : fields);
            checked++;
        }
    }
    assert_true(checked > 0);
    bs_buffer_free(&text);
}

static inline uint64_t number(const char *field)
{
    return strtoull(field, NULL, 10);
}

/* Decodes in place. */
static inline bs_bytes from_hex(char *field)
{
    const size_t size = strlen(field) / 2;

    for (size_t i = 0; i < size; i++)
        field[i] = (char)strtoul((char[]){field[2 * i], field[2 * i + 1], '\0'}, NULL, 16);
    return (bs_bytes){(const uint8_t *)field, size};
}

static inline void assert_hex(const uint8_t *bytes, size_t size, const char *expected)
{
    bs_buffer hex = {0};

    for (size_t i = 0; i < size; i++)
        bs_buffer_printf(&hex, "%02x", bytes[i]);
    assert_string_equal(bs_buffer_text(&hex), expected);
    bs_buffer_free(&hex);
}

/* SplitMix64. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t x = *seed += 0x9e3779b97f4a7c15;

    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9;
    x = (x ^ x >> 27) * 0x94d049bb133111eb;
    return x ^ x >> 31;
}

static inline void add_member(bs_image *image, const bs_layout *layout, bs_bytes member)
{
    bs_hash hash;
    bs_error err;

    assert_true(layout->format->hash(&layout->encoding, &member, 1, &hash, &err));
    bs_image_add(image, &hash, 1);
}

#endif
