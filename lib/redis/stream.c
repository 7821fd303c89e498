#include "redis/stream.h"

#include <arpa/inet.h>
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

struct bs_stream {
    int fd;
    pid_t opener;
    const bs_timeout *timeout;
    int read_awaits, write_awaits; /* poll events: under TLS, either may need either */

    SSL *ssl; /* NULL in plain text, which uses none of the rest */
    BIO_METHOD *method;
    int socket_errno; /* of the last read or write; 0 at the end of the stream */
};

/* OpenSSL's own socket BIO calls write(), which raises SIGPIPE. This one does not. */

static int bio_result(BIO *bio, ssize_t done, int direction)
{
    bs_stream *stream = BIO_get_data(bio);

    stream->socket_errno = done < 0 ? errno : 0;
    BIO_clear_retry_flags(bio);
    if (stream->socket_errno == EAGAIN)
        BIO_set_flags(bio, direction | BIO_FLAGS_SHOULD_RETRY);
    return (int)done;
}

static int bio_read(BIO *bio, char *data, int size)
{
    const bs_stream *stream = BIO_get_data(bio);

    return bio_result(bio, recv(stream->fd, data, (size_t)size, 0), BIO_FLAGS_READ);
}

static int bio_write(BIO *bio, const char *data, int size)
{
    const bs_stream *stream = BIO_get_data(bio);

    return bio_result(bio, send(stream->fd, data, (size_t)size, MSG_NOSIGNAL), BIO_FLAGS_WRITE);
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

/* Leaves the thread's error queue empty, since the application may use OpenSSL too. */
static const char *take_reason(void)
{
    unsigned long code = ERR_get_error();
    const char *reason = ERR_GET_LIB(code) == ERR_LIB_SYS ? strerror(ERR_GET_REASON(code))
                                                          : ERR_reason_error_string(code);

    ERR_clear_error();
    return reason ? reason : "unknown error";
}

static bool cannot_set_up(bs_error *err)
{
    return bs_fail(err, BS_ERR_FAILED, "check the TLS settings and OpenSSL's configuration",
                   "cannot set up TLS: %s", take_reason());
}

static bool cannot_load(bs_error *err, const char *what, const char *path)
{
    return bs_fail(err, BS_ERR_FAILED, "name a readable PEM file, with no passphrase",
                   "cannot load the TLS %s %s: %s", what, path, take_reason());
}

static bool load_ca(SSL_CTX *context, const bs_tls_settings *settings, bs_error *err)
{
    const char *path = bs_buffer_text(&settings->ca_file);

    if (settings->insecure)
        return true;
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
    if (!*path)
        return SSL_CTX_set_default_verify_paths(context) == 1 || cannot_set_up(err);
    return SSL_CTX_load_verify_locations(context, path, NULL) == 1
           || cannot_load(err, "CA file", path);
}

static bool load_client_cert(SSL_CTX *context, const bs_tls_settings *settings, bs_error *err)
{
    static char no_passphrase[] = "";
    const char *certificate = bs_buffer_text(&settings->cert_file);
    const char *key = settings->key_file.size ? settings->key_file.data : certificate;

    if (!*certificate)
        return true;
    /* Without one, OpenSSL would prompt on the terminal. */
    SSL_CTX_set_default_passwd_cb_userdata(context, no_passphrase);
    if (SSL_CTX_use_certificate_chain_file(context, certificate) != 1)
        return cannot_load(err, "certificate", certificate);
    return SSL_CTX_use_PrivateKey_file(context, key, SSL_FILETYPE_PEM) == 1
           || cannot_load(err, "key", key);
}

static bool set_up_context(SSL_CTX *context, const bs_tls_settings *settings, bs_error *err)
{
    /* A new context has the system's minimum, which may be higher than ours. */
    if (SSL_CTX_get_min_proto_version(context) < TLS1_2_VERSION
        && SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION) != 1)
        return cannot_set_up(err);
    (void)SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
    return load_ca(context, settings, err) && load_client_cert(context, settings, err);
}

/* Open streams keep their own references to it. */
void bs_tls_context_drop(bs_tls_context *context)
{
    SSL_CTX_free(context->loaded);
    context->loaded = NULL;
}

static bool load_context(const bs_tls_settings *settings, bs_error *err)
{
    bs_tls_context *context = settings->context;

    if (context->loaded)
        return true;
    context->loaded = SSL_CTX_new(TLS_client_method());
    if (context->loaded ? set_up_context(context->loaded, settings, err) : cannot_set_up(err))
        return true;
    bs_tls_context_drop(context);
    return false;
}

static bool make_session(bs_stream *stream, SSL_CTX *context, bs_error *err)
{
    stream->ssl = SSL_new(context);
    stream->method = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "bloomswap socket");
    if (!stream->ssl || !stream->method || !BIO_meth_set_read(stream->method, bio_read)
        || !BIO_meth_set_write(stream->method, bio_write)
        || !BIO_meth_set_ctrl(stream->method, bio_control))
        return cannot_set_up(err);

    BIO *bio = BIO_new(stream->method);
    if (!bio)
        return cannot_set_up(err);
    BIO_set_data(bio, stream);
    BIO_set_init(bio, 1);
    SSL_set_bio(stream->ssl, bio, bio);
    return true;
}

/* An IP address is checked against the certificate's addresses, and may not be sent as SNI. */
static bool expect_name(SSL *ssl, const char *name, bs_error *err)
{
    struct in6_addr binary;

    if (inet_pton(AF_INET, name, &binary) == 1 || inet_pton(AF_INET6, name, &binary) == 1)
        return X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), name) == 1 || cannot_set_up(err);
    SSL_set_hostflags(ssl, X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS);
    return (SSL_set1_host(ssl, name) == 1 && SSL_set_tlsext_host_name(ssl, name) == 1)
           || cannot_set_up(err);
}

static const char *remedy_for(long verdict)
{
    if (verdict == X509_V_ERR_SELF_SIGNED_CERT_IN_CHAIN
        || verdict == X509_V_ERR_DEPTH_ZERO_SELF_SIGNED_CERT)
        return "set the TLS `ca_file` to the authority that signed it; if the service gives out "
               "none, as on Heroku, set `tls.insecure`, which encrypts but does not verify";
    return "set the TLS `ca_file` to the authority that signed it, and `server_name` to a name "
           "that it holds";
}

static void explain_failure(const bs_stream *stream, bs_error *err)
{
    long verdict = SSL_get_verify_result(stream->ssl);

    if (verdict != X509_V_OK && SSL_get_verify_mode(stream->ssl) != SSL_VERIFY_NONE) {
        ERR_clear_error();
        bs_error_set(err, BS_ERR_FAILED, remedy_for(verdict),
                     "the server's certificate is not trusted: %s",
                     X509_verify_cert_error_string(verdict));
    } else {
        bs_error_set(err, BS_ERR_CONNECTION,
                     "check that this port speaks TLS, and whether it wants a client certificate "
                     "(`cert_file`, `key_file`)",
                     "TLS failed: %s", take_reason());
    }
}

/* Turns what an SSL call returned into bs_stream_read's result. */
static ssize_t tls_result(const bs_stream *stream, int result, int *awaited, bs_error *err)
{
    switch (SSL_get_error(stream->ssl, result)) {
    case SSL_ERROR_NONE:
        return result;
    case SSL_ERROR_WANT_READ:
        *awaited |= POLLIN;
        return 0;
    case SSL_ERROR_WANT_WRITE:
        *awaited |= POLLOUT;
        return 0;
    case SSL_ERROR_ZERO_RETURN:
    case SSL_ERROR_SYSCALL:
        ERR_clear_error();
        bs_socket_error(err, stream->socket_errno);
        bs_error_remedy(err, "check that Redis is running, that this port speaks TLS, and whether "
                             "it wants a client certificate (`cert_file`, `key_file`)");
        return -1;
    default:
        explain_failure(stream, err);
        return -1;
    }
}

static bool handshake(bs_stream *stream, bs_error *err)
{
    for (;;) {
        int awaited = 0;
        ssize_t result = tls_result(stream, SSL_connect(stream->ssl), &awaited, err);

        if (result != 0)
            return result > 0;
        if (!bs_socket_wait(stream->fd, awaited, stream->timeout, err)) {
            if (err->kind == BS_ERR_CONNECTION) {
                bs_error_prefix(err, "TLS handshake");
                bs_error_remedy(err, "check that this port speaks TLS; if not, use redis://");
            }
            return false;
        }
    }
}

static bool start_tls(bs_stream *stream, const char *host, const bs_tls_settings *settings,
                      bs_error *err)
{
    const char *name = settings->server_name.size ? settings->server_name.data : host;

    ERR_clear_error();
    return load_context(settings, err) && make_session(stream, settings->context->loaded, err)
           && expect_name(stream->ssl, name, err) && handshake(stream, err);
}

bs_stream *bs_stream_open(const bs_address *address, bool tls, const bs_settings *settings,
                          bs_error *err)
{
    bs_stream *stream = bs_alloc(1, sizeof *stream, err);

    if (!stream)
        return NULL;
    stream->opener = getpid();
    stream->timeout = &settings->timeout;
    stream->fd = bs_socket_connect(address, stream->timeout, err);

    bool ok = stream->fd >= 0;
    if (ok && tls)
        ok = start_tls(stream, address->host, &settings->tls, err);
    if (ok)
        return stream;
    bs_stream_close(stream);
    return NULL;
}

/* Sends no close_notify: a forked child must be able to close its copy unnoticed. */
void bs_stream_close(bs_stream *stream)
{
    if (!stream)
        return;
    SSL_free(stream->ssl);
    BIO_meth_free(stream->method);
    if (stream->fd >= 0)
        (void)close(stream->fd);
    free(stream);
}

static ssize_t socket_result(ssize_t done, int event, int *awaited, bs_error *err)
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
    int *awaited = &stream->read_awaits;

    *awaited = 0;
    if (!stream->ssl)
        return socket_result(recv(stream->fd, data, size, 0), POLLIN, awaited, err);
    ERR_clear_error();
    return tls_result(stream, SSL_read(stream->ssl, data, (int)bs_min(size, INT_MAX)), awaited,
                      err);
}

ssize_t bs_stream_write(bs_stream *stream, bs_bytes bytes, bs_error *err)
{
    const size_t size = bs_min(bytes.size, INT_MAX);
    int *awaited = &stream->write_awaits;

    *awaited = 0;
    if (!stream->ssl)
        return socket_result(send(stream->fd, bytes.data, size, MSG_NOSIGNAL), POLLOUT, awaited,
                             err);
    ERR_clear_error();
    return tls_result(stream, SSL_write(stream->ssl, bytes.data, (int)size), awaited, err);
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
