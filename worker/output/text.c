#include "output/text.h"

#include <math.h>

#include "runtime/utf8.h"

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

void bs_text_printable_bytes(bs_buffer *out, bs_bytes text)
{
    for (size_t at = 0; at < text.size;) {
        const bs_bytes rest = {text.data + at, text.size - at};
        uint32_t code;
        const size_t length = bs_utf8_read(rest, &code);

        if (length > 0 && !is_control(code)) {
            bs_buffer_append(out, rest.data, length);
            at += length;
            continue;
        }
        if (*rest.data == '\n' || *rest.data == '\t')
            bs_buffer_append(out, *rest.data == '\n' ? "\\n" : "\\t", 2);
        else
            bs_buffer_printf(out, "\\x%02x", *rest.data);
        at++;
    }
}

void bs_text_printable(bs_buffer *out, const char *text)
{
    bs_text_printable_bytes(out, (bs_bytes){(const uint8_t *)text, strlen(text)});
}

void bs_text_hex(bs_buffer *out, bs_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        bs_buffer_printf(out, "%02x", bytes.data[i]);
}

json_t *bs_text_json(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    BS_SCOPED(bs_buffer) valid = {0};

    while (*text) {
        uint32_t code;
        size_t length = bs_utf8_read((bs_bytes){(const uint8_t *)text, strnlen(text, 4)}, &code);

        if (length > 0)
            bs_buffer_append(&valid, text, length);
        else
            bs_buffer_append(&valid, replacement, sizeof replacement - 1);
        text += length > 0 ? length : 1;
    }
    return valid.failed ? NULL : json_string(bs_buffer_text(&valid));
}

json_t *bs_text_json_real(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

json_t *bs_text_json_time(int64_t epoch_ms)
{
    return epoch_ms > 0 ? json_string(bs_label_time(epoch_ms).text) : json_null();
}

void bs_text_json_error(json_t *object, const bs_error *err)
{
    if (err->kind == BS_ERR_NONE)
        return;
    json_object_set_new(object, "error", bs_text_json(err->cause));
    json_object_set_new(object, "remedy", bs_text_json(err->remedy));
}

static int append_json(const char *text, size_t size, void *out)
{
    bs_buffer_append(out, text, size);
    return 0;
}

void bs_text_json_line(bs_buffer *out, json_t *object)
{
    /* In pure ASCII, no reader finds a line break or a control character inside a string. */
    const size_t flags = JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9);

    if (!object || json_dump_callback(object, append_json, out, flags) != 0)
        out->failed = true;
    bs_buffer_append(out, "\n", 1);
    json_decref(object);
}
