/* Redis URLs, also under the schemes that other clients have for them:
 *
 *     redis[s]://[[USER]:PASSWORD@][HOST][:PORT][/DATABASE][?OPTIONS]
 *     unix://[[USER]:PASSWORD@]/PATH[?OPTIONS]
 */
#ifndef BS_REDIS_URL_H
#define BS_REDIS_URL_H

#include "base/bytes.h"

enum { BS_REDIS_PORT = 6379, BS_SENTINEL_PORT = 26379 };

typedef struct bs_address {
    char host[256]; /* a name, an IP address without brackets, or a Unix socket's path */
    uint16_t port;  /* 0 for a Unix socket */
} bs_address;

typedef enum { BS_VERIFY_UNSAID, BS_VERIFY_YES, BS_VERIFY_NO } bs_url_verify;

typedef struct {
    bs_address address;
    bool tls;
    int64_t database;
    bs_url_verify verify; /* the server's certificate */
    /* Decoded; empty if not given. */
    bs_buffer username, password, ca_file, cert_file, key_file;
} bs_url;

/* What follows the scheme of a Redis URL, or NULL for another text. */
const char *bs_url_after_scheme(const char *text);

/* A list of URLs has a comma or a line break before each further scheme. This returns the length of
 * its first URL, and sets `rest` to the next one, or to NULL. */
size_t bs_url_list_first(const char *list, const char **rest);

/* Call bs_url_free whatever the result. An error quotes no more than an option's name: a password
 * with a stray delimiter in it could be in any other part. */
bool bs_url_parse(const char *text, uint16_t default_port, bs_url *url, bs_error *err);
void bs_url_free(bs_url *url);
/* The last step of bs_url_parse: applies the options after the "?" to `url` and `database`. */
bool bs_url_read_options(const char *query, bs_url *url, bs_buffer *database, bs_error *err);

/* Fails for a host that is empty or too long, and for a port out of range. */
bool bs_address_set(bs_address *address, bs_bytes host, int64_t port);
bool bs_address_equal(const bs_address *a, const bs_address *b);

typedef struct {
    char text[sizeof(bs_address) + 8];
} bs_address_name;

/* "cache:6379", "[::1]:6379" or "/run/redis.sock". */
bs_address_name bs_address_print(const bs_address *address);

#endif
