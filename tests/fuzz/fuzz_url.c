/* Input: a Redis URL, which is also tried as a password. */
#include <inttypes.h>
#include <stdlib.h>

#include "fuzz.h"
#include "redis/url.h"

static void append_encoded(bs_buffer *text, bs_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        bs_buffer_printf(text, "%%%02x", bytes.data[i]);
}

static void append_address(bs_buffer *text, const bs_address *address)
{
    const bs_address_name name = bs_address_print(address);

    if (address->port == 0) {
        REQUIRE(address->host[0] == '/');
        bs_buffer_printf(text, "/");
        append_encoded(text, bs_text(address->host + 1));
        return;
    }

    const char *zone = strchr(name.text, '%');
    if (zone)
        bs_buffer_printf(text, "%.*s%%25%s", (int)(zone - name.text), name.text, zone + 1);
    else
        bs_buffer_printf(text, "%s", name.text);
}

/* Written out in full, a URL must parse to what it was written from. */
static void require_round_trip(const bs_url *url, bs_bytes password)
{
    bs_buffer text = {0};
    bs_url again;
    bs_error err;

    bs_buffer_printf(&text, "%s://", !url->address.port ? "unix" : url->tls ? "rediss" : "redis");
    append_encoded(&text, bs_buffer_bytes(&url->username));
    bs_buffer_printf(&text, ":");
    append_encoded(&text, password);
    bs_buffer_printf(&text, "@");
    append_address(&text, &url->address);
    bs_buffer_printf(&text, "?db=%" PRId64, url->database);

    REQUIRE(bs_url_parse(bs_buffer_text(&text), BS_SENTINEL_PORT, &again, &err));
    REQUIRE(bs_address_equal(&again.address, &url->address));
    REQUIRE(again.tls == url->tls && again.database == url->database);
    REQUIRE(bs_bytes_equal(bs_buffer_bytes(&again.username), bs_buffer_bytes(&url->username)));
    REQUIRE(bs_bytes_equal(bs_buffer_bytes(&again.password), password));
    bs_url_free(&again);
    bs_buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = strndup((const char *)data, size);
    bs_error err = {0};
    bs_url url;

    REQUIRE(text);
    if (bs_url_parse(text, BS_REDIS_PORT, &url, &err)) {
        REQUIRE(url.database >= 0 && url.database <= INT32_MAX);
        /* A host is printed in logs. */
        REQUIRE(url.address.port == 0 || !strpbrk(url.address.host, "@/ \r\n"));
        require_round_trip(&url, bs_buffer_bytes(&url.password));
        require_round_trip(&url, (bs_bytes){data, size});
    } else {
        fuzz_require_explained(&err, BS_ERR_CONFIG);
        REQUIRE(!strstr(err.cause, "hunter2") && !strstr(err.remedy, "hunter2"));
    }
    bs_url_free(&url);
    free(text);
    return 0;
}
