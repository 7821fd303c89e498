/* libbloomswap: the client of bloomswap's native Bloom filters.
 *
 * A handle holds connections and belongs to one thread at a time. Different handles share nothing.
 * After fork, parent and child may both use it. The library never aborts, prints or changes a
 * signal's handling. */
#ifndef BLOOMSWAP_H
#define BLOOMSWAP_H

#include <stddef.h>
#include <stdint.h>

#ifdef __GNUC__
#define BLOOMSWAP_API __attribute__((visibility("default")))
#else
#define BLOOMSWAP_API
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef struct bloomswap bloomswap;

/* Only BLOOMSWAP_ABSENT is 0, so `if (bloomswap_contains(...))` asks the database whenever the
 * filter cannot rule the member out. */
typedef enum {
    BLOOMSWAP_ABSENT = 0,
    BLOOMSWAP_MAYBE = 1,
    BLOOMSWAP_UNAVAILABLE = 2 /* no filter, or no Redis: treat as maybe */
} bloomswap_answer;

typedef enum {
    BLOOMSWAP_OK = 0,
    BLOOMSWAP_NO_FILTER = 1, /* nothing to add to; the next build reads the member from the table */
    BLOOMSWAP_ERROR = -1     /* the member may be missing from a live filter: try again */
} bloomswap_status;

/* Any bytes. `data` may be NULL if `size` is 0. */
typedef struct {
    const void *data;
    size_t size;
} bloomswap_member;

/* Zero the whole, set `size`, then set what you need: NULL and 0 mean the default. Later versions
 * add fields only at the end. */
typedef struct {
    size_t size; /* sizeof(bloomswap_options) */

    const char *url;           /* redis://, rediss:// or unix://; default redis://127.0.0.1 */
    const char *username;      /* overrides the URL's */
    const char *password;      /* overrides the URL's */
    const char *password_file; /* overrides both; read at each connect */

    int64_t timeout_ms; /* for each connect, read and write; default 250 */
    int64_t retry_ms;   /* how long a call keeps trying; by default it resends once, at once */

    int tls;                     /* nonzero, or a rediss:// URL, turns TLS on */
    int tls_insecure;            /* nonzero skips the certificate and host-name checks */
    const char *tls_ca_file;     /* default: the system's authorities */
    const char *tls_cert_file;   /* a client certificate, in PEM */
    const char *tls_key_file;    /* its key; default: in tls_cert_file */
    const char *tls_server_name; /* the name to ask for and check; default: the host */

    /* With a master's name, the Sentinels give the address in place of `url`. */
    const char *sentinel_master;
    const char *const *sentinel_urls;
    size_t sentinel_count;
    const char *sentinel_password_file;
} bloomswap_options;

/* Opens the filter at a Redis key. Nothing is sent yet, so this succeeds while Redis is down or
 * the filter is missing. Returns NULL for bad settings or for lack of memory. Copies its
 * arguments. */
BLOOMSWAP_API bloomswap *bloomswap_open(const char *url, const char *key);
BLOOMSWAP_API bloomswap *bloomswap_open_with(const bloomswap_options *options, const char *key);
/* Accepts NULL. */
BLOOMSWAP_API void bloomswap_close(bloomswap *filter);

/* A NULL filter answers BLOOMSWAP_UNAVAILABLE, and adding to it is BLOOMSWAP_ERROR. */
BLOOMSWAP_API bloomswap_answer bloomswap_contains(bloomswap *filter, const void *member,
                                                  size_t size);
/* Fills every answer, and returns how many are BLOOMSWAP_UNAVAILABLE. */
BLOOMSWAP_API size_t bloomswap_contains_many(bloomswap *filter, const bloomswap_member *members,
                                             size_t count, bloomswap_answer *answers);

/* Adding a member twice does no harm. */
BLOOMSWAP_API bloomswap_status bloomswap_add(bloomswap *filter, const void *member, size_t size);
/* Adds all that it can, and returns the worst status among the members. */
BLOOMSWAP_API bloomswap_status bloomswap_add_many(bloomswap *filter,
                                                  const bloomswap_member *members, size_t count);

/* Why the last call on this filter was unavailable or not BLOOMSWAP_OK, else "". For NULL: why
 * this thread's last open failed. The text lasts until the next such call, and holds no password
 * or member. */
BLOOMSWAP_API const char *bloomswap_error(const bloomswap *filter);

/* The library's version, such as "0.3.0". */
BLOOMSWAP_API const char *bloomswap_version(void);

#ifdef __cplusplus
}
#endif

#endif
