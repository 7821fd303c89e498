/* What the fuzz targets share. README.md says how to run them. */
#ifndef BS_TESTS_FUZZ_H
#define BS_TESTS_FUZZ_H

#include "base/bytes.h"

/* Each target defines this. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define REQUIRE(property) ((property) ? (void)0 : fuzz_fail(#property, __FILE__, __LINE__))
_Noreturn void fuzz_fail(const char *property, const char *file, int line);

/* Requires an error of that kind, with a cause and a remedy in valid UTF-8. */
void fuzz_require_explained(const bs_error *err, bs_error_kind kind);

/* Removes the first line of `input`, and returns it as a C string for the caller to free. */
char *fuzz_take_line(bs_bytes *input);

/* Replaces the environment and the time zone database with small ones of our own, so that an input
 * can read nothing of the machine's. The zones are Test/North, Test/South and Test/Midnight. */
void fuzz_enter_sandbox(void);

#endif
