/* Lets a test ask the native format for positions.
 * Reads lines of "BITS HASHES HIGH LOW", and prints each one's positions on a line. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "native/layout.h"

int main(void)
{
    char line[128];

    while (fgets(line, sizeof line, stdin)) {
        uint64_t positions[BS_MAX_HASHES];
        bs_hash hash;
        char *rest = line;

        const uint64_t bits = strtoull(rest, &rest, 10);
        const uint32_t hashes = (uint32_t)bs_min(strtoul(rest, &rest, 10), BS_MAX_HASHES);
        hash.high = strtoull(rest, &rest, 10);
        hash.low = strtoull(rest, &rest, 10);
        bs_native_locate(hash, bits, hashes, 0, positions);
        for (uint32_t i = 0; i < hashes; i++)
            printf("%" PRIu64 " ", positions[i]);
        putchar('\n');
    }
    return 0;
}
