/* Writers that add an id to a bitmap filter and then INSERT it, and a watcher that reads all their
 * bits again and again. Prints "absent MICROSECONDS" for each time that a committed id read as
 * absent, and once stdin has closed, "written COUNT" and "lost COUNT". */
#include <inttypes.h>
#include <libpq-fe.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>

#include "base/bytes.h"
#include "base/clock.h"
#include "tool.h"

enum { POSTGRES = 1, INSERT, PORT, KEY, FIRST_ID, WRITERS, RATE, ARGUMENTS };
enum { MOST_WRITERS = 64, MOST_WRITES = 1 << 23, LOOK_EVERY_US = 250 };

static char **arguments;
static long long first_id;
static atomic_size_t writes;
static atomic_bool stopping;

/* One bit for each write, in SETBIT's order. */
static _Atomic uint8_t committed[MOST_WRITES / 8];
static uint8_t expected[MOST_WRITES / 8], missing[MOST_WRITES / 8];
static int64_t missing_since_us[MOST_WRITES];

static void require(PGconn *pg, PGresult *result)
{
    if (PQresultStatus(result) != PGRES_COMMAND_OK)
        die("PostgreSQL: %s", PQerrorMessage(pg));
    PQclear(result);
}

static void *write_members(void *unused)
{
    const int64_t period_us = 1000000 * number(arguments[WRITERS]) / number(arguments[RATE]);
    redisContext *redis = connect_redis(arguments[PORT]);
    PGconn *pg = PQconnectdb(arguments[POSTGRES]);

    require(pg, PQprepare(pg, "", arguments[INSERT], 0, NULL));
    for (int64_t due_us = bs_clock_us(); !stopping; due_us += period_us) {
        const int64_t early_us = due_us - bs_clock_us();
        char id[24];

        if (early_us > 0)
            sleep_us(early_us);

        const size_t index = writes++;
        if (index >= MOST_WRITES)
            die("more than %d writes", MOST_WRITES);
        snprintf(id, sizeof id, "%lld", first_id + (long long)index);
        freeReplyObject(checked(redis, redisCommand(redis, "SETBIT %s %s 1", arguments[KEY], id)));
        require(pg, PQexecPrepared(pg, "", 1, (const char *[]){id}, NULL, NULL, 0));
        committed[index / 8] |= (uint8_t)(0x80U >> index % 8);
    }
    PQfinish(pg);
    redisFree(redis);
    return unused;
}

static void note_changes(size_t byte, uint8_t absent, int64_t now_us)
{
    for (unsigned bit = 0; bit < 8; bit++) {
        const unsigned mask = 0x80U >> bit;
        int64_t *since_us = &missing_since_us[8 * byte + bit];

        if (absent & ~missing[byte] & mask)
            *since_us = now_us;
        else if (missing[byte] & ~absent & mask)
            printf("absent %" PRId64 "\n", now_us - *since_us);
    }
    missing[byte] = absent;
}

static void look(redisContext *redis)
{
    const size_t size = bs_min(writes / 8 + 1, sizeof expected);

    /* Before the read, so that only an id that had committed by then can count as absent. */
    for (size_t i = 0; i < size; i++)
        expected[i] = atomic_load_explicit(&committed[i], memory_order_acquire);

    redisReply *bits =
        checked(redis, redisCommand(redis, "GETRANGE %s %lld %lld", arguments[KEY], first_id / 8,
                                    first_id / 8 + (long long)size - 1));
    const int64_t now_us = bs_clock_us();
    for (size_t i = 0; i < size; i++) {
        const uint8_t present = i < (size_t)bits->len ? (uint8_t)bits->str[i] : 0;
        const uint8_t absent = expected[i] & (uint8_t)~present;

        if (absent != missing[i])
            note_changes(i, absent, now_us);
    }
    freeReplyObject(bits);
}

int main(int argc, char **argv)
{
    pthread_t threads[MOST_WRITERS];
    int lost = 0;

    if (argc != ARGUMENTS || number(argv[WRITERS]) > MOST_WRITERS)
        die("usage: bench-absence POSTGRES_URL INSERT PORT KEY FIRST_ID WRITERS WRITES_A_SECOND");
    arguments = argv;
    first_id = (number(argv[FIRST_ID]) + 7) / 8 * 8;

    const long long writers = number(argv[WRITERS]);
    redisContext *redis = connect_redis(argv[PORT]);
    for (long long i = 0; i < writers; i++)
        if (pthread_create(&threads[i], NULL, write_members, NULL) != 0)
            die("cannot start a writer");
    announce_ready();
    for (; input_is_open(); sleep_us(LOOK_EVERY_US))
        look(redis);

    stopping = true;
    for (long long i = 0; i < writers; i++)
        pthread_join(threads[i], NULL);
    look(redis);
    for (size_t i = 0; i < sizeof missing; i++)
        lost += __builtin_popcount(missing[i]);
    printf("written %zu\nlost %d\n", (size_t)writes, lost);
    redisFree(redis);
    return 0;
}
