#include "redis/socket.h"

#include <errno.h>
#include <inttypes.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"

void bs_socket_error(bs_error *err, int code)
{
    bs_error_set(err, BS_ERR_CONNECTION,
                 "check that Redis is running at this address, and that the URL says rediss:// "
                 "if it wants TLS",
                 "%s", code ? strerror(code) : "the server closed the connection");
}

bool bs_timeout_check(const bs_timeout *timeout, bs_error *err)
{
    return !timeout->interrupt.check || timeout->interrupt.check(timeout->interrupt.owner, err);
}

bool bs_socket_wait(int fd, int events, const bs_timeout *timeout, bs_error *err)
{
    struct pollfd polled = {.fd = fd, .events = (short)events};
    int64_t deadline = bs_clock_ms() + timeout->ms;

    for (;;) {
        int64_t left = deadline - bs_clock_ms();
        int64_t step = timeout->interrupt.check && left > BS_TICK_MS ? BS_TICK_MS : left;
        /* Poll once more after the deadline, since it may be this process that was frozen. */
        int ready = poll(&polled, 1, step > 0 ? (int)step : 0);

        if (ready > 0)
            return true;
        if (ready < 0 && errno != EINTR) {
            bs_socket_error(err, errno);
            return false;
        }
        if (left <= 0)
            return bs_fail(err, BS_ERR_CONNECTION,
                           "check the server and the network, or raise the Redis timeout",
                           "timed out after %" PRId64 " ms", timeout->ms);
        if (!bs_timeout_check(timeout, err))
            return false;
    }
}

static bool finish_connect(int fd, const bs_timeout *timeout, bs_error *err)
{
    int code = errno;
    socklen_t size = sizeof code;

    if (code == EINPROGRESS || code == EINTR) {
        if (!bs_socket_wait(fd, POLLOUT, timeout, err))
            return false;
        if (getsockopt(fd, SOL_SOCKET, SO_ERROR, &code, &size) != 0)
            code = errno;
    }
    if (code != 0)
        bs_socket_error(err, code);
    return code == 0;
}

static int connect_to(const struct sockaddr *address, socklen_t size, const bs_timeout *timeout,
                      bs_error *err)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd < 0) {
        bs_socket_error(err, errno);
        return -1;
    }
    if (connect(fd, address, size) != 0 && !finish_connect(fd, timeout, err)) {
        (void)close(fd);
        return -1;
    }
    return fd;
}

static int connect_unix(const char *path, const bs_timeout *timeout, bs_error *err)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    memcpy(address.sun_path, path, strnlen(path, sizeof address.sun_path - 1));
    return connect_to((const struct sockaddr *)&address, sizeof address, timeout, err);
}

/* Keep-alives stop a NAT or load balancer from silently forgetting an idle connection. */
static void tune_tcp(int fd)
{
    const int on = 1;
    const int idle_seconds = 60;

    (void)setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
    (void)setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &on, sizeof on);
    (void)setsockopt(fd, IPPROTO_TCP, TCP_KEEPIDLE, &idle_seconds, sizeof idle_seconds);
}

struct addrinfo *bs_socket_resolve(const bs_address *address, const bs_timeout *timeout,
                                   bs_error *err)
{
    const struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    struct addrinfo *found;
    char port[8];

    (void)timeout;
    (void)snprintf(port, sizeof port, "%u", (unsigned)address->port);

    const int code = getaddrinfo(address->host, port, &hints, &found);
    if (code == 0)
        return found;
    bs_error_set(err, BS_ERR_CONNECTION, "check the host name in the Redis URL",
                 "cannot resolve the name: %s", gai_strerror(code));
    return NULL;
}

static int connect_tcp(const bs_address *address, const bs_timeout *timeout, bs_error *err)
{
    struct addrinfo *found = timeout->resolve(address, timeout, err);
    int fd = -1;

    if (!found)
        return -1;
    for (const struct addrinfo *next = found; next; next = next->ai_next) {
        fd = connect_to(next->ai_addr, next->ai_addrlen, timeout, err);
        if (fd >= 0 || err->kind != BS_ERR_CONNECTION)
            break;
    }
    freeaddrinfo(found);
    if (fd >= 0)
        tune_tcp(fd);
    return fd;
}

int bs_socket_connect(const bs_address *address, const bs_timeout *timeout, bs_error *err)
{
    return address->port == 0 ? connect_unix(address->host, timeout, err)
                              : connect_tcp(address, timeout, err);
}
