/* The YAML file, loaded and checked. docs/configuration.md lists every setting. */
#ifndef BS_CONFIG_CONFIG_H
#define BS_CONFIG_CONFIG_H

#include "filter/spec.h"

typedef struct bs_config_memory bs_config_memory;

typedef struct {
    const char *path;
    const bs_spec *filters; /* in the file's order */
    size_t count;
    uint32_t concurrency; /* the most rebuilds that run at once */
    const char *listen;   /* the daemon's HOST:PORT for metrics, or NULL */
    bs_config_memory *memory;
} bs_config;

/* What happens if the file uses an environment variable that is not set. */
typedef enum {
    BS_UNSET_FAILS,
    /* It fails except in the settings of a source. The config must not be used to reach PostgreSQL
     * if a filter's `unset` is not NULL. */
    BS_UNSET_ONLY_IN_SOURCES,
    /* The config may be incomplete, and must not be used to reach any server. */
    BS_UNSET_IS_LISTED,
} bs_unset_rule;

/* A NULL path means $BLOOMSWAP_CONFIG, else ./bloomswap.yaml, else /etc/bloomswap/bloomswap.yaml.
 * Errors are BS_ERR_CONFIG, and their cause starts with "file:line: " where there is one. */
bs_config *bs_config_load(const char *path, bs_unset_rule rule, bs_error *err);
/* The same from memory; `path` only names the text in errors, which have no place if it is "". */
bs_config *bs_config_parse(const char *path, bs_bytes text, bs_unset_rule rule, bs_error *err);
/* Frees every spec too. Accepts NULL. */
void bs_config_free(bs_config *config);

/* Fails if more filters have `capture: trigger` on one table than it can take. */
bool bs_config_check_triggers(const bs_config *config, bs_error *err);

/* Borrowed words from the command line, such as filters' names. */
typedef struct {
    const char **items;
    size_t count;
} bs_words;

bool bs_words_have(const bs_words *words, const char *word);
/* Whether the filter is among `names`. An empty list selects every filter. */
bool bs_words_select(const bs_words *names, const bs_spec *spec);

/* Fails for an unknown name, suggesting the nearest. */
const bs_spec *bs_config_find(const bs_config *config, const char *name, bs_error *err);

#endif
