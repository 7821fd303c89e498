/* What Redisson's JsonJacksonCodec writes. */
#include "format/java/encoder.h"

/* Marks a word that holds a control, a quote, a backslash or anything beyond ASCII. Subtracting
 * from a smaller byte sets its top bit. */
static uint64_t mark_special(uint64_t word)
{
    const uint64_t ones = BS_TOP_BITS >> 7;

    return word | (word - ' ' * ones) | ((word ^ '"' * ones) - ones)
           | ((word ^ '\\' * ones) - ones);
}

static uint8_t *put_unit(uint8_t *out, uint16_t unit)
{
    *out++ = '\\';
    *out++ = 'u';
    for (int shift = 12; shift >= 0; shift -= 4)
        *out++ = (uint8_t) "0123456789ABCDEF"[unit >> shift & 15];
    return out;
}

/* Controls and surrogate pairs are escaped. The rest of Unicode stays UTF-8. */
static uint8_t *put_escaped(uint8_t *out, bs_bytes text)
{
    static const uint8_t short_escape[256] = {
        ['"'] = '"',  ['\\'] = '\\', ['\b'] = 'b', ['\t'] = 't',
        ['\n'] = 'n', ['\f'] = 'f',  ['\r'] = 'r',
    };

    for (size_t done = 0; done < text.size;) {
        const uint8_t byte = text.data[done];

        if (short_escape[byte]) {
            *out++ = '\\';
            *out++ = short_escape[byte];
            done++;
        } else if (byte >= 0x20 && byte < 0xf0) {
            *out++ = byte;
            done++;
        } else {
            const uint8_t *at = text.data + done;
            uint16_t units[2];

            for (size_t i = 0, count = bs_java_next_units(&at, units); i < count; i++)
                out = put_unit(out, units[i]);
            done = (size_t)(at - text.data);
        }
    }
    return out;
}

static uint8_t *put_string(uint8_t *out, bs_bytes text)
{
    *out++ = '"';
    out = bs_any_marked(text, mark_special) ? put_escaped(out, text) : bs_put(out, text);
    *out++ = '"';
    return out;
}

uint8_t *bs_jackson_write(const bs_java_value *value, uint8_t *out)
{
    switch (value->type) {
    case BS_TYPE_INTEGER:
        return bs_put(out, value->text);
    case BS_TYPE_LONG:
        out = bs_put(out, bs_text("[\"java.lang.Long\","));
        return bs_put(bs_put(out, value->text), bs_text("]"));
    default:
        return put_string(out, value->text);
    }
}

uint8_t *bs_jackson_4_2_write(const bs_java_value *value, uint8_t *out)
{
    if (value->type != BS_TYPE_UUID)
        return bs_jackson_write(value, out);
    out = bs_put(out, bs_text("[\"java.util.UUID\","));
    return bs_put(put_string(out, value->text), bs_text("]"));
}
