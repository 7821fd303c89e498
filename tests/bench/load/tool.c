#include "tool.h"

#include <limits.h>
#include <poll.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

void die(const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

long long number(const char *text)
{
    char *end;
    const long long value = strtoll(text, &end, 10);

    if (*end || value <= 0 || value == LLONG_MAX)
        die("%s is not a positive number", text);
    return value;
}

redisContext *connect_redis(const char *port)
{
    redisContext *redis = redisConnect("127.0.0.1", (int)number(port));

    if (!redis || redis->err)
        die("Redis: %s", redis ? redis->errstr : "out of memory");
    return redis;
}

redisReply *checked(const redisContext *redis, void *reply)
{
    redisReply *result = reply;

    if (!result || result->type == REDIS_REPLY_ERROR)
        die("Redis: %s", result ? result->str : redis->errstr);
    return result;
}

bool input_is_open(void)
{
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};

    return poll(&input, 1, 0) == 0;
}

void announce_ready(void)
{
    puts("ready");
    fflush(stdout);
}

void sleep_us(long microseconds)
{
    const struct timespec pause = {microseconds / 1000000, microseconds % 1000000 * 1000};

    nanosleep(&pause, NULL);
}
