#include "output/text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <time.h>

#include "runtime/utf8.h"

BS_PRINTF(1, 2) static bs_label label(const char *format, ...)
{
    bs_label result;
    va_list args;

    va_start(args, format);
    (void)vsnprintf(result.text, sizeof result.text, format, args);
    va_end(args);
    return result;
}

bs_label bs_label_count(uint64_t count)
{
    bs_label digits = label("%" PRIu64, count);
    bs_label grouped = {""};
    char *to = grouped.text;

    for (const char *from = digits.text; *from; from++) {
        if (from != digits.text && strlen(from) % 3 == 0)
            *to++ = ',';
        *to++ = *from;
    }
    return grouped;
}

bs_label bs_label_bytes(uint64_t bytes)
{
    static const char *const units[] = {"kB", "MB", "GB", "TB"};
    double amount = (double)bytes / 1000;
    size_t unit = 0;

    if (bytes < 1000)
        return label("%" PRIu64 " B", bytes);
    for (; amount >= 999.95 && unit + 1 < BS_COUNT(units); unit++)
        amount /= 1000;
    return label("%.1f %s", amount, units[unit]);
}

bs_label bs_label_seconds(double seconds)
{
    if (seconds < 0.9995)
        return label("%.0f ms", seconds * 1000);
    if (seconds < 59.95)
        return label("%.1f s", seconds);

    int64_t whole = (int64_t)(seconds + 0.5);
    return label("%" PRId64 "m%02" PRId64 "s", whole / 60, whole % 60);
}

bs_label bs_label_percent(double fraction)
{
    return label("%.3g%%", fraction * 100);
}

static bs_label date_and_time(int64_t epoch_ms)
{
    time_t seconds = (time_t)(epoch_ms / 1000);
    struct tm fields = {0};
    bs_label result = {""};

    (void)gmtime_r(&seconds, &fields);
    (void)strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &fields);
    return result;
}

bs_label bs_label_time(int64_t epoch_ms)
{
    return label("%sZ", date_and_time(epoch_ms).text);
}

bs_label bs_label_instant(int64_t epoch_ms)
{
    return label("%s.%03dZ", date_and_time(epoch_ms).text, (int)(epoch_ms % 1000));
}

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || code == 0x2028 || code == 0x2029;
}

void bs_text_printable(bs_buffer *out, const char *text)
{
    while (*text) {
        uint32_t code;
        size_t length = bs_utf8_read((bs_bytes){(const uint8_t *)text, strnlen(text, 4)}, &code);

        if (length > 0 && !is_control(code)) {
            bs_buffer_append(out, text, length);
            text += length;
            continue;
        }
        if (*text == '\n' || *text == '\t')
            bs_buffer_append(out, *text == '\n' ? "\\n" : "\\t", 2);
        else
            bs_buffer_printf(out, "\\x%02x", (unsigned)(uint8_t)*text);
        text++;
    }
}

void bs_text_hex(bs_buffer *out, bs_bytes bytes)
{
    for (size_t i = 0; i < bytes.size; i++)
        bs_buffer_printf(out, "%02x", bytes.data[i]);
}

json_t *bs_text_json(const char *text)
{
    static const char replacement[] = "\xef\xbf\xbd";
    bs_buffer valid = {0};

    while (*text) {
        uint32_t code;
        size_t length = bs_utf8_read((bs_bytes){(const uint8_t *)text, strnlen(text, 4)}, &code);

        if (length > 0)
            bs_buffer_append(&valid, text, length);
        else
            bs_buffer_append(&valid, replacement, sizeof replacement - 1);
        text += length > 0 ? length : 1;
    }

    json_t *string = valid.failed ? NULL : json_string(bs_buffer_text(&valid));
    bs_buffer_free(&valid);
    return string;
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
