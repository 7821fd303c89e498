/* Lets a test ask the native format for positions.
 * Reads lines of "BITS HASHES HIGH LOW", and prints each one's positions on a line. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "format/native.h"

int main(void)
{
    char line[128];

    while (fgets(line, sizeof line, stdin)) {
        bs_layout layout = {.format = &bs_format_native};
        uint64_t positions[BS_MAX_HASHES];
        bs_hash hash;
        char *rest = line;

        layout.shape.bits = strtoull(rest, &rest, 10);
        layout.shape.hashes = (uint32_t)bs_min(strtoul(rest, &rest, 10), BS_MAX_HASHES);
        hash.high = strtoull(rest, &rest, 10);
        hash.low = strtoull(rest, &rest, 10);
        bs_format_native.locate(&layout, &hash, 1, positions);
        for (uint32_t i = 0; i < layout.shape.hashes; i++)
            printf("%" PRIu64 " ", positions[i]);
        putchar('\n');
    }
    return 0;
}
