/* Redis URLs:
 *
 *     redis[s]://[[USER]:PASSWORD@][HOST][:PORT][/DATABASE][?db=DATABASE]
 *     unix://[[USER]:PASSWORD@]/PATH[?db=DATABASE]
 */
#ifndef BS_REDIS_URL_H
#define BS_REDIS_URL_H

#include "base/bytes.h"

enum { BS_REDIS_PORT = 6379, BS_SENTINEL_PORT = 26379 };

typedef struct {
    char host[256]; /* a name, an IP address without brackets, or a Unix socket's path */
    uint16_t port;  /* 0 for a Unix socket */
} bs_address;

typedef struct {
    bs_address address;
    bool tls;
    int64_t database;
    bs_buffer username, password; /* decoded; empty if not given */
} bs_url;

/* Call bs_url_free whatever the result. An error never quotes the text: a password with a stray
 * delimiter in it could be in any part. */
bool bs_url_parse(const char *text, uint16_t default_port, bs_url *url, bs_error *err);
void bs_url_free(bs_url *url);

/* Fails for a host that is empty or too long, and for a port out of range. */
bool bs_address_set(bs_address *address, bs_bytes host, int64_t port);
bool bs_address_equal(const bs_address *a, const bs_address *b);

typedef struct {
    char text[sizeof(bs_address) + 8];
} bs_address_name;

/* "cache:6379", "[::1]:6379" or "/run/redis.sock". */
bs_address_name bs_address_print(const bs_address *address);

#endif
