/* Looks members up on one connection, through libbloomswap or with BF.* commands, and prints the
 * lookups a second. Every other member is one of users 1 to ROWS, and must read as present.
 * With `get` it sends a plain GET in place of each lookup. */
#include <bloomswap.h>
#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "tool.h"

enum { LARGEST_BATCH = 1000, EMAIL_BYTES = 40, STRIDE = 7919 };

typedef struct {
    const char *key;
    bloomswap *filter;   /* either this */
    redisContext *redis; /* or this */
    size_t count;
    char emails[LARGEST_BATCH][EMAIL_BYTES];
    bloomswap_member members[LARGEST_BATCH];
    bloomswap_answer answers[LARGEST_BATCH];
} batch;

static void ask_library(batch *self)
{
    if (self->count > 1)
        bloomswap_contains_many(self->filter, self->members, self->count, self->answers);
    else
        self->answers[0] =
            bloomswap_contains(self->filter, self->members[0].data, self->members[0].size);
    if (*bloomswap_error(self->filter))
        die("libbloomswap: %s", bloomswap_error(self->filter));
}

static void ask_module(batch *self)
{
    static const char *words[2 + LARGEST_BATCH];

    words[0] = self->count > 1 ? "BF.MEXISTS" : "BF.EXISTS";
    words[1] = self->key;
    for (size_t i = 0; i < self->count; i++)
        words[2 + i] = self->emails[i];

    redisReply *reply =
        checked(self->redis, redisCommandArgv(self->redis, 2 + (int)self->count, words, NULL));
    for (size_t i = 0; i < self->count; i++) {
        const redisReply *answer = self->count > 1 ? reply->element[i] : reply;

        self->answers[i] = answer->integer ? BLOOMSWAP_MAYBE : BLOOMSWAP_ABSENT;
    }
    freeReplyObject(reply);
}

static void get(batch *self)
{
    freeReplyObject(checked(self->redis, redisCommand(self->redis, "GET plain")));
}

static void look_up(batch *self, size_t first, size_t rows)
{
    for (size_t i = 0; i < self->count; i++) {
        const size_t user = (first + i) * STRIDE % rows + 1 + (first + i) % 2 * rows;
        const int size = snprintf(self->emails[i], EMAIL_BYTES, "user%zu@example.com", user);

        self->members[i] = (bloomswap_member){self->emails[i], (size_t)size};
    }
    (self->redis ? ask_module : ask_library)(self);
    for (size_t i = first % 2; i < self->count; i += 2)
        if (self->answers[i] != BLOOMSWAP_MAYBE)
            die("%s reads as absent", self->emails[i]);
}

int main(int argc, char **argv)
{
    enum { CLIENT = 1, PORT, KEY, ROWS, BATCH, MILLISECONDS, ARGUMENTS };
    static batch self;
    char url[64];

    if (argc != ARGUMENTS || number(argv[BATCH]) > LARGEST_BATCH)
        die("usage: bench-lookups library|module|get PORT KEY ROWS 1..%d MILLISECONDS",
            LARGEST_BATCH);
    self.key = argv[KEY];
    self.count = (size_t)number(argv[BATCH]);
    snprintf(url, sizeof url, "redis://127.0.0.1:%lld", number(argv[PORT]));
    if (strcmp(argv[CLIENT], "library") != 0)
        self.redis = connect_redis(argv[PORT]);
    else
        self.filter = bloomswap_open_with(
            &(bloomswap_options){.size = sizeof(bloomswap_options), .url = url, .timeout_ms = 5000},
            self.key);

    const bool plain = strcmp(argv[CLIENT], "get") == 0;
    const size_t rows = (size_t)number(argv[ROWS]);
    const int64_t started_us = bs_clock_us();
    const int64_t end_us = started_us + 1000 * number(argv[MILLISECONDS]);
    size_t done = 0;

    for (; bs_clock_us() < end_us; done += self.count) {
        if (plain)
            get(&self);
        else
            look_up(&self, done, rows);
    }
    printf("%f\n", 1e6 * (double)done / (double)(bs_clock_us() - started_us));
    bloomswap_close(self.filter);
    redisFree(self.redis);
    return 0;
}
