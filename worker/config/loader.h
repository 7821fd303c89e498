/* What every step of loading a config shares: its memory, and the place of its first error. */
#ifndef BS_CONFIG_LOADER_H
#define BS_CONFIG_LOADER_H

#include "config/config.h"
#include "runtime/index.h"

/* A file past one of these gets an error that names it. */
enum {
    BS_CONFIG_MAX_FILE_MIB = 4,
    BS_CONFIG_MAX_DEPTH = 32,
    BS_CONFIG_MAX_NODES = 1000000, /* with every alias written out */
    BS_CONFIG_MAX_TEXT_MIB = 32,   /* likewise, and with every variable */
    BS_CONFIG_MAX_VALUE_KIB = 16,  /* one value, unless it is SQL */
    BS_CONFIG_MAX_FILTERS = 10000,
    BS_CONFIG_MAX_NAME = 200,
};

/* An error gathers its context on the way up: "file:line: filter users: redis: timeout: ...". */
typedef struct {
    bs_config_memory *memory;
    size_t text_bytes; /* counted towards BS_CONFIG_MAX_TEXT_MIB */
    bs_error *err;
    size_t error_line; /* from 1; 0 until one is known */

    /* Where the rule allows a variable that is not set, it is left in its value as ${NAME}. */
    bs_unset_rule rule;
    bool in_source;        /* the value that is being read is one of a source's settings */
    bs_index unset;        /* the names of such variables */
    bs_buffer unset_names; /* the same names, with commas between them */
    /* How often such a variable has been met. */
    size_t unset_uses;
    /* Values that could not be parsed because of such a variable. The checks that involve several
     * settings are then skipped. */
    size_t skipped_values;
} bs_loader;

/* These allocate zeroed memory that is freed with the config. On failure they return NULL and fill
 * the error. */
void *bs_loader_alloc(bs_loader *loader, size_t count, size_t size);
char *bs_loader_copy(bs_loader *loader, const char *text, size_t size);
/* Accepts NULL. */
void bs_config_memory_free(bs_config_memory *memory);

/* Expands environment variables. Works on one parsed value, so a variable can never add YAML, and
 * is not itself expanded. Returns `text` or a text in the loader's memory; NULL on failure. */
const char *bs_expand(bs_loader *loader, const char *text);

/* Places the error on this line, unless a more exact one is known. */
void bs_loader_error_at(bs_loader *loader, size_t line);

/* As bs_fail. A line of 0 leaves the caller to say where. */
#define bs_reject(loader, line, remedy, ...)                                                       \
    (bs_loader_error_at(loader, line), bs_fail((loader)->err, BS_ERR_CONFIG, remedy, __VA_ARGS__))

/* The user's text as an error may quote it: one short line, cut off before anything that could be
 * a password. A slip of the hand can put a URL under any key. */
typedef struct {
    char text[80];
} bs_excerpt;

bs_excerpt bs_excerpt_of(const char *text);

/* Whether the text is a URL of PostgreSQL or Redis, or a connection string with a password. */
bool bs_is_address(bs_bytes text);
/* Refuses a text that is a URL which may hold a password. Call it for anything that logs show in
 * full, such as a name, a path or SQL. */
bool bs_loader_check_public(bs_loader *loader, size_t line, const char *text);

#endif
