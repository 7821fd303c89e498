#include "redis/stream.h"

#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include "redis/tls.h"

struct bs_stream {
    int fd;
    pid_t opener;
    bs_tls *tls;
    const bs_timeout *timeout;
    int read_awaits, write_awaits; /* poll events: under TLS, either may need either */
};

bs_stream *bs_stream_open(const bs_address *address, bool tls, const bs_settings *settings,
                          bs_error *err)
{
    bs_stream *stream = bs_alloc(1, sizeof *stream, err);

    if (!stream)
        return NULL;
    stream->opener = getpid();
    stream->timeout = &settings->timeout;
    stream->fd = bs_socket_connect(address, stream->timeout, err);
    if (stream->fd >= 0 && tls)
        stream->tls = bs_tls_new(stream->fd, address->host, &settings->tls, stream->timeout, err);
    if (stream->fd >= 0 && (!tls || stream->tls))
        return stream;
    bs_stream_close(stream);
    return NULL;
}

void bs_stream_close(bs_stream *stream)
{
    if (!stream)
        return;
    bs_tls_free(stream->tls);
    if (stream->fd >= 0)
        (void)close(stream->fd);
    free(stream);
}

static ssize_t interpret(ssize_t done, int event, int *awaited, bs_error *err)
{
    if (done > 0)
        return done;
    if (done < 0 && errno == EAGAIN) {
        *awaited = event;
        return 0;
    }
    bs_socket_error(err, done < 0 ? errno : 0);
    return -1;
}

ssize_t bs_stream_read(bs_stream *stream, void *data, size_t size, bs_error *err)
{
    stream->read_awaits = 0;
    if (stream->tls)
        return bs_tls_read(stream->tls, data, size, &stream->read_awaits, err);
    return interpret(bs_socket_read(stream->fd, data, size), POLLIN, &stream->read_awaits, err);
}

ssize_t bs_stream_write(bs_stream *stream, bs_bytes bytes, bs_error *err)
{
    stream->write_awaits = 0;
    if (stream->tls)
        return bs_tls_write(stream->tls, bytes, &stream->write_awaits, err);
    return interpret(bs_socket_write(stream->fd, bytes.data, bytes.size), POLLOUT,
                     &stream->write_awaits, err);
}

bool bs_stream_wait(bs_stream *stream, bs_error *err)
{
    return bs_socket_wait(stream->fd, stream->read_awaits | stream->write_awaits, stream->timeout,
                          err);
}

bool bs_stream_is_usable(const bs_stream *stream)
{
    return stream->opener == getpid()
           && poll(&(struct pollfd){.fd = stream->fd, .events = POLLIN}, 1, 0) == 0;
}
