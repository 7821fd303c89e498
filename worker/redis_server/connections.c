#include "redis_server/connections.h"

#include <pthread.h>

#include <xxhash.h>

#include "base/clock.h"
#include "redis_server/known_nodes.h"
#include "runtime/startup.h"

/* A connection is not reused for long, since a name can come to mean another server while the old
 * one still answers. */
enum { MOST_IDLE = 16, LONGEST_LIFE_MS = 60 * 1000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bs_connection idle[MOST_IDLE]; /* the one that was used last comes last */
static size_t idle_count;

static uint64_t digest_text(uint64_t digest, const char *text)
{
    return XXH3_64bits_withSeed(text, text ? strlen(text) + 1 : 0, digest);
}

uint64_t bs_connection_settings(const bs_redis_config *config)
{
    const int64_t numbers[] = {config->timeout_ms, config->retry_ms, config->tls.enabled,
                               config->tls.insecure};
    const char *const texts[] = {
        config->url,
        config->username,
        config->password,
        config->password_file,
        config->tls.ca_file,
        config->tls.cert_file,
        config->tls.key_file,
        config->tls.server_name,
        config->sentinel.master,
        config->sentinel.password_file,
    };
    uint64_t digest = XXH3_64bits(numbers, sizeof numbers);

    for (size_t i = 0; i < BS_COUNT(texts); i++)
        digest = digest_text(digest, texts[i]);
    for (size_t i = 0; i < config->sentinel.count; i++)
        digest = digest_text(digest, config->sentinel.urls[i]);
    return digest;
}

static bs_connection remove_idle(size_t at)
{
    const bs_connection removed = idle[at];

    memmove(&idle[at], &idle[at + 1], (--idle_count - at) * sizeof *idle);
    idle[idle_count].redis = NULL;
    return removed;
}

static bool take_idle(bs_connection *connection)
{
    const int64_t now_ms = bs_clock_ms();
    bool found = false;

    pthread_mutex_lock(&lock);
    for (size_t at = idle_count; at-- > 0;) {
        if (now_ms - idle[at].made_ms > LONGEST_LIFE_MS) {
            bs_redis_free(remove_idle(at).redis);
        } else if (!found && idle[at].settings == connection->settings) {
            *connection = remove_idle(at);
            found = true;
        }
    }
    pthread_mutex_unlock(&lock);
    return found;
}

static bool make_new(bs_connection *connection, const bs_redis_config *config, bs_error *err)
{
    connection->redis = bs_redis_new(config, err);
    if (!connection->redis)
        return false;
    connection->made_ms = bs_clock_ms();
    connection->nodes_key = bs_known_nodes_key(connection->redis);
    bs_known_nodes_restore(connection->nodes_key, connection->redis);
    bs_redis_refuse_replicas(connection->redis);
    bs_redis_expect_by(connection->redis, bs_startup_ends_ms);
    return true;
}

bool bs_connection_take(bs_connection *connection, const bs_redis_config *config, bs_error *err)
{
    *connection = (bs_connection){.settings = bs_connection_settings(config)};
    return take_idle(connection) || make_new(connection, config, err);
}

void bs_connection_give_back(bs_connection *connection)
{
    if (!connection->redis)
        return;
    bs_known_nodes_save(connection->nodes_key, connection->redis);
    bs_redis_reset(connection->redis);
    pthread_mutex_lock(&lock);
    if (idle_count == MOST_IDLE)
        bs_redis_free(remove_idle(0).redis);
    idle[idle_count++] = *connection;
    pthread_mutex_unlock(&lock);
    connection->redis = NULL;
}

void bs_connection_lend(bs_connection *connection, const bs_redis_config *config)
{
    bs_connection unopened = {.settings = connection->settings};
    bs_error ignored;

    if (!make_new(&unopened, config, &ignored))
        return;
    bs_connection_give_back(connection);
    *connection = unopened;
}

void bs_connection_reclaim(bs_connection *connection)
{
    bs_redis *unopened = connection->redis;

    if (take_idle(connection))
        bs_redis_free(unopened);
}
