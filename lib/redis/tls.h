/* TLS over a non-blocking socket. All of OpenSSL stays behind this header. */
#ifndef BS_REDIS_TLS_H
#define BS_REDIS_TLS_H

#include "redis/settings.h"

typedef struct bs_tls bs_tls;

/* Shakes hands over `fd`, which it borrows. Reads the certificates afresh, so that they can be
 * rotated. */
bs_tls *bs_tls_new(int fd, const char *host, const bs_tls_settings *settings,
                   const bs_timeout *timeout, bs_error *err);
/* Accepts NULL. */
void bs_tls_free(bs_tls *tls);

/* Each returns the bytes moved, or -1. Having moved none, it adds to `awaited` the poll event that
 * it needs; a write must then be repeated with the same bytes. */
ssize_t bs_tls_read(bs_tls *tls, void *data, size_t size, int *awaited, bs_error *err);
ssize_t bs_tls_write(bs_tls *tls, bs_bytes bytes, int *awaited, bs_error *err);

#endif
