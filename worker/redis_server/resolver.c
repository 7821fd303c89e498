#include "redis_server/resolver.h"

#include <netdb.h>
#include <stdlib.h>

#include "redis/socket.h"
#include "runtime/blocking_call.h"

typedef struct {
    bs_address address;
    struct addrinfo *found;
    bs_error err;
} question;

static void ask(void *task)
{
    question *self = task;

    self->found = bs_socket_resolve(&self->address, NULL, &self->err);
}

static void discard(void *task)
{
    question *self = task;

    if (self->found)
        freeaddrinfo(self->found);
    free(self);
}

struct addrinfo *bs_resolve_in_time(const bs_address *address, const bs_timeout *timeout,
                                    bs_error *err)
{
    const bs_call_limits limits = {timeout->ms, timeout->interrupt.check, timeout->interrupt.owner};
    question *self = bs_alloc(1, sizeof *self, err);

    if (!self)
        return NULL;
    self->address = *address;
    if (!bs_blocking_call(ask, discard, self, limits, err)) {
        if (err->kind == BS_ERR_CONNECTION) {
            bs_error_prefix(err, "cannot resolve the name");
            bs_error_remedy(err, "check the name server, or raise the Redis timeout");
        }
        return NULL;
    }

    struct addrinfo *found = self->found;
    if (!found)
        *err = self->err;
    free(self);
    return found;
}
