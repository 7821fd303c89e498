#include "base/uri.h"

#include <fnmatch.h>

#include "base/hex.h"

enum { WORD_SIZE = 64 };

#define ALPHANUMERICS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789"

static bool matches(const char *word, const char *patterns)
{
    for (;; patterns++) {
        const size_t size = strcspn(patterns, " ");
        char pattern[WORD_SIZE] = "";

        memcpy(pattern, patterns, bs_min(size, sizeof pattern - 1));
        if (fnmatch(pattern, word, FNM_CASEFOLD) == 0)
            return true;
        patterns += size;
        if (!*patterns)
            return false;
    }
}

const char *bs_uri_after_scheme(const char *text, const char *patterns)
{
    const size_t size = strcspn(text, "/ =");
    char scheme[WORD_SIZE] = "";

    if (size == 0 || size > sizeof scheme || strncmp(text + size - 1, "://", 3) != 0)
        return NULL;
    memcpy(scheme, text, size - 1);
    return matches(scheme, patterns) ? text + size + 2 : NULL;
}

bool bs_uri_decode(bs_bytes text, bool plus_is_space, bs_buffer *out)
{
    for (size_t i = 0; i < text.size; i++) {
        int byte = text.data[i];

        if (byte == '%') {
            byte = i + 2 < text.size ? bs_hex_read(text.data + i + 1) : -1;
            if (byte < 0)
                return false;
            i += 2;
        } else if (byte == '+' && plus_is_space) {
            byte = ' ';
        }
        bs_buffer_append(out, &(uint8_t){(uint8_t)byte}, 1);
    }
    return true;
}

void bs_uri_encode(const char *text, bs_buffer *out)
{
    for (; *text; text++) {
        if (strchr(ALPHANUMERICS, *text))
            bs_buffer_append(out, text, 1);
        else
            bs_buffer_printf(out, "%%%02X", (unsigned char)*text);
    }
}

static bool refuse(const bs_uri_option *option, const char *problem, const char *remedy,
                   bs_error *err)
{
    const char *name = option->name;
    const size_t size = strspn(name, ALPHANUMERICS "_-.[]");

    if (!option->may_be_secret && size > 0 && size < WORD_SIZE && !name[size])
        return bs_fail(err, BS_ERR_CONFIG, remedy, "the URL's option %s %s", name, problem);
    bs_error_set(err, BS_ERR_CONFIG, "",
                 "the URL's option number %zu, whose name could be part of a password, %s",
                 option->number, problem);
    bs_error_remedy(err, "in a password, write & as %%26 and ? as %%3F; or else %s", remedy);
    return false;
}

static bool decode_text(const char *from, const char *to, bool plus_is_space, bs_buffer *out)
{
    bs_buffer_clear(out);
    return bs_uri_decode((bs_bytes){(const uint8_t *)from, (size_t)(to - from)}, plus_is_space, out)
           && strlen(bs_buffer_text(out)) == out->size;
}

bool bs_uri_read_options(const char *query, bool plus_is_space, bs_uri_option_sink *take,
                         void *context, bs_error *err)
{
    BS_SCOPED(bs_buffer) name = {0}, value = {0};
    size_t number = 0;
    bool after_password = false;
    bool ok = true;

    for (query += strspn(query, "&"); ok && *query; query += strspn(query, "&")) {
        const char *end = query + strcspn(query, "&");
        const char *equals = query + strcspn(query, "&=");
        const bool decoded = decode_text(query, equals, false, &name)
                             && decode_text(equals + (equals < end), end, plus_is_space, &value);
        const bs_uri_option option = {bs_buffer_text(&name), bs_buffer_text(&value), ++number,
                                      after_password || strchr(query, '@') != NULL};

        ok = bs_buffer_ok(&name, err) && bs_buffer_ok(&value, err)
             && (decoded ? take(context, &option, err)
                         : refuse(&option, "has %00, or a % without two hex digits after it",
                                  "write a % as %25", err));
        after_password = after_password || strcasestr(option.name, "password") != NULL;
        query = end;
    }
    return ok;
}

bool bs_uri_option_is(const bs_uri_option *option, const char *names, const char *values)
{
    char name[WORD_SIZE] = "";
    size_t size = 0;

    for (const char *at = option->name; *at; at++) {
        if (size + 1 == sizeof name)
            return false;
        if (*at != '_' && *at != '-')
            name[size++] = *at;
    }
    return matches(name, names) && matches(option->value, values);
}

bool bs_uri_option_is_tuning(const bs_uri_option *option)
{
    return bs_uri_option_is(option,
                            "*timeout* pool* *poolsize *conns *connections connmax* *lifetime "
                            "*retry* *retries* reconnect* *keepalive* tcpnodelay *healthcheck* "
                            "*buffersize *cache* readonly*",
                            "*")
           || bs_uri_option_is(option, "encoding charset characterencoding", "utf8 utf-8 unicode");
}

bool bs_uri_refuse_unknown(const bs_uri_option *option, bs_error *err)
{
    return refuse(option, "is unknown, or cannot be honoured",
                  "check its spelling and its value, or give bloomswap a URL without it", err);
}

bool bs_uri_refuse_conflict(const bs_uri_option *option, bs_error *err)
{
    return refuse(option, "contradicts another part of it", "keep one of the two", err);
}
