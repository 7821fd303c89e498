/* Stands in for libFuzzer's main: gives a target each file in a directory. */
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#include "fuzz.h"

static void replay(const char *path)
{
    struct stat status;
    FILE *file = fopen(path, "rbe");

    fprintf(stderr, "%s\n", path);
    REQUIRE(file && fstat(fileno(file), &status) == 0);

    /* No byte to spare, so that ASan sees a read past the end. */
    size_t size = (size_t)status.st_size;
    uint8_t *data = malloc(size ? size : 1);
    REQUIRE(data && fread(data, 1, size, file) == size);
    REQUIRE(fclose(file) == 0);
    LLVMFuzzerTestOneInput(data, size);
    free(data);
}

int main(int argc, char **argv)
{
    char pattern[PATH_MAX];
    glob_t files;

    REQUIRE(argc == 2);
    snprintf(pattern, sizeof pattern, "%s/*", argv[1]);
    REQUIRE(glob(pattern, GLOB_ERR, NULL, &files) == 0);
    for (size_t i = 0; i < files.gl_pathc; i++)
        replay(files.gl_pathv[i]);
    globfree(&files);
    return 0;
}
