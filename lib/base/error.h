/* An error carries a cause and a remedy. Fill it where the facts are known, pass it up, log it
 * once. Neither text may hold a password or a member's value. */
#ifndef BS_BASE_ERROR_H
#define BS_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>

#define BS_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
/* Declares a local variable that is freed on every way out of its block, as in
 * `BS_SCOPED(bs_buffer) text = {0};`. The type must have a function named TYPE_free. */
#define BS_SCOPED(type) __attribute__((cleanup(type##_free))) type
#define BS_COUNT(array) (sizeof(array) / sizeof((array)[0]))

typedef enum {
    BS_ERR_NONE,
    BS_ERR_CONFIG,     /* bad usage or settings */
    BS_ERR_FAILED,     /* anything not named below */
    BS_ERR_CONNECTION, /* a server was unreachable, silent or went away */
    BS_ERR_REFUSED,    /* a guard said no */
    BS_ERR_BUSY,       /* another worker holds the filter */
    BS_ERR_TIMEOUT,    /* a time limit in the config ran out */
    BS_ERR_CANCELLED,  /* asked to stop */
} bs_error_kind;

enum { BS_ERROR_TEXT = 512 };

typedef struct {
    bs_error_kind kind;
    char cause[BS_ERROR_TEXT];
    char remedy[BS_ERROR_TEXT];
} bs_error;

/* `remedy` is plain text; `cause` is a printf format. Long texts are cut between characters. */
void bs_error_set(bs_error *err, bs_error_kind kind, const char *remedy, const char *cause, ...)
    BS_PRINTF(4, 5);
/* Replaces the remedy. */
void bs_error_remedy(bs_error *err, const char *remedy, ...) BS_PRINTF(2, 3);
/* Turns the cause into "context: cause". */
void bs_error_prefix(bs_error *err, const char *context, ...) BS_PRINTF(2, 3);

/* bs_error_set as an expression whose value is false: `return bs_fail(err, ...);` */
#define bs_fail(...) (bs_error_set(__VA_ARGS__), false)

/* For a login that failed: if the password ends in a line break, makes that the remedy. */
void bs_error_blame_line_end(bs_error *err, const char *password);

/* Fills err for a failed allocation. */
void bs_error_no_memory(bs_error *err);
/* calloc that fills err on failure, and never returns NULL for a count of 0. */
void *bs_alloc(size_t count, size_t size, bs_error *err);

#endif
