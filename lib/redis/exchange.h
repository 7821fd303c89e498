/* One pass of a pipeline over one connection. */
#ifndef BS_REDIS_EXCHANGE_H
#define BS_REDIS_EXCHANGE_H

#include "redis/queue.h"
#include "redis/stream.h"

/* Sends the commands that are due at `node`. Each that is answered gets its reply and is no longer
 * due. After a failure the stream is out of step and must be closed. */
bool bs_exchange(bs_stream *stream, bs_parser *parser, bs_queue *queue, const bs_node *node,
                 bs_error *err);

#endif
