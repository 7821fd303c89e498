/* What the load generators share. Any failure ends the program with a message. */
#ifndef BENCH_TOOL_H
#define BENCH_TOOL_H

#include <hiredis/hiredis.h>

#include "base/error.h"

_Noreturn void die(const char *format, ...) BS_PRINTF(1, 2);

/* A positive number from the command line. */
long long number(const char *text);

/* Connects to a port on loopback. */
redisContext *connect_redis(const char *port);
/* Takes what redisCommand returned, and gives a reply that is not an error. */
redisReply *checked(const redisContext *redis, void *reply);

/* Whether to carry on: the benchmark ends a generator by closing its standard input. */
bool input_is_open(void);
/* Prints the line that the benchmark waits for before it starts to measure. */
void announce_ready(void);

void sleep_us(long microseconds);

#endif
