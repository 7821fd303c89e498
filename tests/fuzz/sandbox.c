#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fuzz.h"

static const struct {
    const char *name, *rule;
} zones[] = {
    {"Test/North", "CET-1CEST,M3.5.0,M10.5.0/3"},
    {"Test/South", "LHST-10:30LHDT-11,M10.1.0,M4.1.0"}, /* moves by half an hour */
    {"Test/Midnight", "CST5CDT,M3.2.0/0,M11.1.0/1"},    /* skips and repeats the day's start */
};

static char directory[PATH_MAX / 2];

static const char *path_of(const char *name)
{
    static char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", directory, name);
    return path;
}

/* One block of a TZif file (RFC 8536), with a single transition, in 1901. */
static void write_block(FILE *file, size_t time_bytes)
{
    enum { HEADER = 44, TIMES_AT = 32, TYPES_AT = 36, CHARACTERS_AT = 40, INDEX_AND_TYPE = 1 + 6 };
    uint8_t block[64] = "TZif2";

    bs_store_be(block + TIMES_AT, 4, 1);
    bs_store_be(block + TYPES_AT, 4, 1);
    bs_store_be(block + CHARACTERS_AT, 4, sizeof "LMT");
    bs_store_be(block + HEADER, time_bytes, (uint64_t)INT32_MIN);

    size_t size = HEADER + time_bytes + INDEX_AND_TYPE;
    memcpy(block + size, "LMT", sizeof "LMT");
    REQUIRE(fwrite(block, size + sizeof "LMT", 1, file) == 1);
}

static void write_zone(const char *name, const char *rule)
{
    FILE *file = fopen(path_of(name), "wbe");

    REQUIRE(file);
    write_block(file, 4);
    write_block(file, 8);
    fprintf(file, "\n%s\n", rule);
    REQUIRE(fclose(file) == 0);
}

static void remove_zones(void)
{
    for (size_t i = 0; i < BS_COUNT(zones); i++)
        unlink(path_of(zones[i].name));
    rmdir(path_of("Test"));
    rmdir(directory);
}

void fuzz_enter_sandbox(void)
{
    if (*directory)
        return;

    const char *temporary = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/bloomswap-fuzz-XXXXXX",
             temporary && *temporary ? temporary : "/tmp");
    REQUIRE(mkdtemp(directory));
    REQUIRE(atexit(remove_zones) == 0);
    REQUIRE(mkdir(path_of("Test"), 0700) == 0);
    for (size_t i = 0; i < BS_COUNT(zones); i++)
        write_zone(zones[i].name, zones[i].rule);

    REQUIRE(clearenv() == 0);
    REQUIRE(setenv("TZDIR", directory, 1) == 0);
    REQUIRE(setenv("NUMBER", "42", 1) == 0);
    REQUIRE(setenv("EMPTY", "", 1) == 0);
    REQUIRE(setenv("YAML", "a: [b, ${NUMBER}]\n", 1) == 0);
}
