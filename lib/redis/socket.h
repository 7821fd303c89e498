/* Non-blocking sockets that never raise SIGPIPE and are not inherited across exec. */
#ifndef BS_REDIS_SOCKET_H
#define BS_REDIS_SOCKET_H

#include <sys/types.h>

#include "redis/config.h"
#include "redis/url.h"

/* How long a silent peer is waited for, and who may cut the wait short. */
typedef struct bs_timeout {
    int64_t ms;
    bs_redis_interrupt interrupt;
    bs_resolver *resolve;
} bs_timeout;

/* Fails if the wait is to be cut short. */
bool bs_timeout_check(const bs_timeout *timeout, bs_error *err);

/* Takes as long as the system's resolver does: only a thread could cut that short, and the library
 * starts none. */
bs_resolver bs_socket_resolve;

/* Tries each of the host's addresses in turn. Returns a descriptor, or -1. The socket is
 * non-blocking, so no signal interrupts a read or a write. */
int bs_socket_connect(const bs_address *address, const bs_timeout *timeout, bs_error *err);
/* Waits for any of poll's `events`, or for the socket to fail. */
bool bs_socket_wait(int fd, int events, const bs_timeout *timeout, bs_error *err);

/* Fills err, as a BS_ERR_CONNECTION, from an errno value; 0 means that the peer closed. */
void bs_socket_error(bs_error *err, int code);

#endif
