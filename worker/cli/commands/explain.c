#include <inttypes.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/members.h"
#include "inspect/explain.h"
#include "output/output.h"
#include "output/text.h"

typedef struct {
    const char *name, *value; /* the value is empty where the format has no such setting */
} setting;

enum { SETTINGS = 5 };

static void list_settings(const bs_layout *layout, setting *out)
{
    const bs_encoding *encoding = &layout->encoding;

    out[0] = (setting){"format", layout->format->name};
    out[1] = (setting){"codec", bs_codec_names[encoding->codec]};
    out[2] = (setting){"type", layout->format->typed ? bs_type_names[encoding->type] : ""};
    out[3] = (setting){"strategy", bs_strategy_names[encoding->strategy]};
    out[4] = (setting){"funnel", bs_funnel_names[encoding->funnel]};
}

static const char *answer_of(const bs_explanation *explanation)
{
    return explanation->answer == BLOOMSWAP_MAYBE ? "maybe" : "absent";
}

static void write_plain(const bs_explanation *explanation, const setting *settings,
                        const char *hashed, bs_buffer *out)
{
    for (size_t i = 0; i < SETTINGS; i++) {
        if (*settings[i].value)
            bs_buffer_printf(out, "%-9s %s\n", settings[i].name, settings[i].value);
    }
    if (!explanation->layout.format->exact)
        bs_buffer_printf(out, "hashed    %s\n", hashed);
    bs_buffer_printf(out, "key       ");
    bs_text_printable(out, explanation->key.data);
    bs_buffer_printf(out, "\n");
    for (uint32_t i = 0; i < explanation->bit_count; i++)
        bs_buffer_printf(out, "bit       %" PRIu64 " = %d\n", explanation->bits[i].offset,
                         explanation->bits[i].set);
    bs_buffer_printf(out, "answer    %s\n", answer_of(explanation));
}

static void write_json(const bs_explanation *explanation, const setting *settings,
                       const char *hashed, const char *name, bs_buffer *out)
{
    json_t *object = json_pack("{s:o}", "filter", bs_text_json(name));
    json_t *bits = json_array();

    for (size_t i = 0; i < SETTINGS; i++) {
        if (*settings[i].value)
            json_object_set_new(object, settings[i].name, json_string(settings[i].value));
    }
    if (!explanation->layout.format->exact)
        json_object_set_new(object, "hashed", json_string(hashed));
    for (uint32_t i = 0; i < explanation->bit_count; i++)
        json_array_append_new(bits, json_pack("{s:I, s:i}", "offset",
                                              (json_int_t)explanation->bits[i].offset, "value",
                                              explanation->bits[i].set));
    json_object_set_new(object, "key", bs_text_json(explanation->key.data));
    json_object_set_new(object, "bits", bits);
    json_object_set_new(object, "answer", json_string(answer_of(explanation)));
    bs_text_json_line(out, object);
}

static void print(const bs_args *args, const bs_spec *spec, const bs_explanation *explanation)
{
    bs_buffer hashed = {0}, text = {0};
    setting settings[SETTINGS];

    list_settings(&explanation->layout, settings);
    bs_text_hex(&hashed, bs_buffer_bytes(&explanation->hashed));
    text.failed = hashed.failed;
    if (bs_args_has(args, BS_FLAG_JSON))
        write_json(explanation, settings, bs_buffer_text(&hashed), spec->name, &text);
    else
        write_plain(explanation, settings, bs_buffer_text(&hashed), &text);
    (void)bs_output_write(&text);
    bs_buffer_free(&text);
    bs_buffer_free(&hashed);
}

static bs_exit explain(const bs_args *args, const bs_config *config)
{
    bs_error err = {0};
    const bs_spec *spec = bs_config_find(config, args->operands.items[0], &err);
    bs_explanation explanation = {0};

    if (!spec)
        return bs_command_fail(NULL, &err);

    bs_members *members = bs_members_new(args, STDIN_FILENO, &err);
    const bs_batch *batch = members ? bs_members_next(members, &err) : NULL;
    const bool ok = batch
                    && (batch->count > 0
                        || bs_fail(&err, BS_ERR_CONFIG, "give a member", "standard input is empty"))
                    && bs_explain(spec, batch->members[0], &explanation, &err);

    if (ok)
        print(args, spec, &explanation);
    bs_explanation_free(&explanation);
    bs_members_free(members);
    return ok ? BS_EXIT_OK : bs_command_fail(spec->name, &err);
}

const bs_command bs_command_explain = {
    .name = "explain",
    .operands = "NAME MEMBER",
    .summary = "show how one member is looked up",
    .details = "Shows the bytes that are hashed for a member, its Redis key, and the offset and\n"
               "value of each of its bits. \"-\" stands for the first line of standard input.\n",
    .flags = 1U << BS_FLAG_HEX,
    .min_operands = 2,
    .max_operands = 2,
    .takes_members = true,
    .run = explain,
};
