/* The settings that name a server. None of their errors quotes a URL. */
#ifndef BS_CONFIG_SERVERS_H
#define BS_CONFIG_SERVERS_H

#include "config/table.h"

/* Parses a libpq URI or conninfo into a const char *. */
bool bs_parse_postgres(const bs_value *value, void *field);
/* Reads a URL, a list of URLs or a mapping into a bs_redis_config, and replaces all that it had. */
bool bs_read_redis(bs_loader *loader, const bs_yaml_node *node, void *field);
/* Parses HOST:PORT, [IPV6]:PORT or :PORT into a const char *. */
bool bs_parse_listen(const bs_value *value, void *field);

/* Completes the row of `postgres` or `replica`, whose other flag is given. */
#define BS_POSTGRES_SETTING(flag)                                                                  \
    .parse = bs_parse_postgres, .flags = BS_SETTING_SOURCE | BS_SETTING_URL | (flag)

#endif
