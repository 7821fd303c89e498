/* A line reads: +1767225600.000001 [0 10.0.0.1:51234] "SETBIT" "users" "42" "1" */
#include "redis_server/watch.h"

#include <strings.h>

#include "base/decimal.h"
#include "base/hex.h"
#include "native/layout.h"

/* The commands that can change or replace a string or a BF.* filter, other than by an add. Any
 * other either only reads its key, or fails on a key of that type, or has no key at all. A script's
 * commands get lines of their own. */
static const struct {
    const char *commands;
    size_t first, step; /* the arguments that they write, counted from 1; a step of 0 means one */
} WRITERS[] = {
    {"set setnx setex psetex setrange append getset getdel incr incrby incrbyfloat increx decr "
     "decrby delex delifeq restore restore-asking move bf.loadchunk bf.load sdiffstore sinterstore "
     "sunionstore zdiffstore zinterstore zrangestore zunionstore geosearchstore",
     1, 0},
    {"bitop copy", 2, 0},
    {"rename renamenx del unlink", 1, 1},
    {"mset msetnx", 1, 2},
    {"msetex", 2, 2},
};

typedef struct {
    uint8_t *at, *end;
    bool broken;
} arguments;

static bool is_word(bs_bytes argument, const char *word)
{
    return argument.size == strlen(word)
           && strncasecmp((const char *)argument.data, word, argument.size) == 0;
}

static bool is_among(bs_bytes command, const char *list)
{
    for (size_t size; *list; list += size + (list[size] == ' ')) {
        size = strcspn(list, " ");
        if (size == command.size && strncasecmp(list, (const char *)command.data, size) == 0)
            return true;
    }
    return false;
}

/* What follows a backslash, or -1. */
static int read_escape(arguments *rest)
{
    static const char LETTERS[] = {'\\', '"', 'n', 'r', 't', 'a', 'b'}, BYTES[] = "\\\"\n\r\t\a\b";
    const int letter = rest->at < rest->end ? *rest->at++ : 0;
    const char *known = memchr(LETTERS, letter, sizeof LETTERS);

    if (letter != 'x' || rest->end - rest->at < 2)
        return known ? BYTES[known - LETTERS] : -1;
    rest->at += 2;
    return bs_hex_read(rest->at - 2);
}

/* Unquotes the next argument in place. False at the end, or once the line is `broken`. */
static bool next(arguments *rest, bs_bytes *argument)
{
    uint8_t *out = rest->at;

    *argument = (bs_bytes){out, 0};
    if (rest->at == rest->end || rest->broken)
        return false;
    rest->broken = true;
    if (rest->end - rest->at < 2 || memcmp(rest->at, " \"", 2) != 0)
        return false;
    for (rest->at += 2; rest->at < rest->end;) {
        int byte = *rest->at++;

        if (byte == '"') {
            rest->broken = false;
            return true;
        }
        if (byte == '\\' && (byte = read_escape(rest)) < 0)
            break;
        out[argument->size++] = (uint8_t)byte;
    }
    return false;
}

/* Leaves `rest` before the command. The client may be "[::1]:6379", "unix:PATH" or "lua". */
static bool read_database(arguments *rest, int64_t *database)
{
    const uint8_t *open = memchr(rest->at, '[', (size_t)(rest->end - rest->at));
    const uint8_t *space = open ? memchr(open, ' ', (size_t)(rest->end - open)) : NULL;
    uint8_t *close = space ? memmem(space, (size_t)(rest->end - space), "] \"", 3) : NULL;

    if (!close || *rest->at != '+')
        return false;
    rest->at = close + 1;
    return bs_decimal_read((bs_bytes){open + 1, (size_t)(space - open - 1)}, database);
}

/* Reads an offset and a value. If the client clears the bit, we ignore that: a bit too many in the
 * shadow makes no member absent. */
static bool read_bit(bs_watch *watch, arguments *rest, bs_error *err)
{
    bs_bytes offset, value;
    int64_t number = -1;

    if (!next(rest, &offset) || !next(rest, &value))
        return false;
    if (offset.size > 0 && offset.data[0] == '#')
        offset = (bs_bytes){offset.data + 1, offset.size - 1};
    return is_word(value, "0")
           || (is_word(value, "1") && bs_decimal_read(offset, &number)
               && (uint64_t)number < BS_MAX_STRING_BITS
               && bs_member_list_add(&watch->adds, &offset, 1, err));
}

static bool read_bitfield(bs_watch *watch, arguments *rest, bs_error *err)
{
    bs_bytes operation, operand;
    bool ok = true;

    while (ok && next(rest, &operation) && next(rest, &operand)) {
        if (is_word(operation, "set"))
            ok = is_word(operand, "u1") && read_bit(watch, rest, err);
        else
            ok = is_word(operation, "get") ? next(rest, &operand) : is_word(operation, "overflow");
    }
    return ok;
}

static bool read_members(bs_watch *watch, arguments *rest, bool has_options, bs_error *err)
{
    bs_bytes argument;

    while (next(rest, &argument)) {
        if (has_options)
            has_options = !is_word(argument, "items");
        else if (!bs_member_list_add(&watch->adds, &argument, 1, err))
            return false;
    }
    return !has_options;
}

/* Whether the add is understood. `rest` follows the key. */
static bool read_add(bs_watch *watch, bs_bytes command, arguments *rest, bs_error *err)
{
    if (!watch->has_bits)
        return read_members(watch, rest, is_word(command, "bf.insert"), err);
    return (is_word(command, "setbit") ? read_bit : read_bitfield)(watch, rest, err);
}

/* `argument` is the command's first, and `rest` has the others. */
static bool writes_key(const bs_watch *watch, bs_bytes command, bs_bytes argument, arguments *rest)
{
    for (size_t i = 0; i < BS_COUNT(WRITERS); i++) {
        if (!is_among(command, WRITERS[i].commands))
            continue;
        for (size_t at = 1, written = WRITERS[i].first; at <= written; at++) {
            if (at == written && bs_bytes_equal(argument, watch->key))
                return true;
            written += at == written ? WRITERS[i].step : 0;
            if (at < written && !next(rest, &argument))
                break;
        }
    }
    return false;
}

static void read_step(bs_watch *watch, arguments *rest)
{
    bs_bytes field, value;

    if (next(rest, &field) && is_word(field, "step") && next(rest, &value)
        && bs_decimal_read(value, &watch->step))
        watch->calls_at_step = watch->calls;
}

/* Whether a command in the key's database is an add, or leaves the key as it is. */
static bool read_command(bs_watch *watch, bs_bytes command, arguments *rest, bs_error *err)
{
    bs_bytes key;

    if (!next(rest, &key))
        return true;
    if (bs_bytes_equal(key, watch->key) && is_among(command, bs_watch_commands(watch)))
        return read_add(watch, command, rest, err);
    if (bs_bytes_equal(key, watch->lease) && is_word(command, "hset"))
        read_step(watch, rest);
    return !writes_key(watch, command, key, rest);
}

/* How much of a command's name is fit to print. */
static int printable(bs_bytes command)
{
    size_t size = 0;

    while (size < command.size && command.data[size] > ' ' && command.data[size] <= '~')
        size++;
    return (int)size;
}

const char *bs_watch_commands(const bs_watch *watch)
{
    return watch->has_bits ? "setbit bitfield" : "bf.add bf.madd bf.insert";
}

bool bs_watch_read(bs_watch *watch, uint8_t *line, size_t size, bs_error *err)
{
    arguments rest = {line, line + size, false};
    bs_bytes command = {0};
    int64_t database = 0;

    const bool began = read_database(&rest, &database) && next(&rest, &command);
    const bool understood =
        began && (database != watch->database || read_command(watch, command, &rest, err));

    if (!began || rest.broken)
        return bs_fail(err, BS_ERR_FAILED, "turn `monitor` off, unless this is Redis or Valkey",
                       "MONITOR sent a line that cannot be read");
    watch->calls += is_among(command, bs_watch_commands(watch));
    if (understood || watch->adds.bytes.failed || watch->adds.index.failed)
        return understood;
    return bs_fail(err, BS_ERR_FAILED, "let the application only add to this key and read it",
                   "a client ran %.*s on the key, in a way that cannot be repeated as an add",
                   printable(command), (const char *)command.data);
}
