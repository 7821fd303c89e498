#include <inttypes.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/members.h"
#include "inspect/explain.h"
#include "output/output.h"
#include "output/text.h"

/* Leaves out a setting that the format does not have. */
static void set_setting(json_t *object, const char *name, const char *value)
{
    if (*value)
        json_object_set_new(object, name, json_string(value));
}

/* How the member becomes the bytes that are hashed. Every value is a string. */
static json_t *hashing_of(const bs_explanation *explanation)
{
    const bs_format *format = explanation->layout.format;
    const bs_encoding *encoding = &explanation->layout.encoding;
    json_t *object = json_object();
    BS_SCOPED(bs_buffer) hashed = {0};

    set_setting(object, "format", format->name);
    set_setting(object, "codec", bs_codec_names[encoding->codec]);
    set_setting(object, "type", format->typed ? bs_type_names[encoding->type] : "");
    set_setting(object, "strategy", bs_strategy_names[encoding->strategy]);
    set_setting(object, "funnel", bs_funnel_names[encoding->funnel]);
    bs_text_hex(&hashed, bs_buffer_bytes(&explanation->hashed));
    if (!format->exact && !hashed.failed)
        json_object_set_new(object, "hashed", json_string(bs_buffer_text(&hashed)));
    return object;
}

static const char *answer_of(const bs_explanation *explanation)
{
    return explanation->answer == BLOOMSWAP_MAYBE ? "maybe" : "absent";
}

static void print_plain(const bs_explanation *explanation)
{
    json_t *hashing = hashing_of(explanation), *value;
    bs_buffer text = {.failed = !hashing};
    const char *name;

    json_object_foreach (hashing, name, value)
        bs_buffer_printf(&text, "%-9s %s\n", name, json_string_value(value));
    json_decref(hashing);
    bs_buffer_printf(&text, "key       ");
    bs_text_printable(&text, explanation->key.data);
    bs_buffer_printf(&text, "\n");
    for (uint32_t i = 0; i < explanation->bit_count; i++)
        bs_buffer_printf(&text, "bit       %" PRIu64 " = %d\n", explanation->bits[i].offset,
                         explanation->bits[i].set);
    bs_buffer_printf(&text, "answer    %s\n", answer_of(explanation));
    (void)bs_output_write(&text);
}

static void print_json(const bs_explanation *explanation, const char *name)
{
    json_t *object = json_pack("{s:o}", "filter", bs_text_json(name));
    json_t *bits = json_array();

    json_object_update_new(object, hashing_of(explanation));
    for (uint32_t i = 0; i < explanation->bit_count; i++)
        json_array_append_new(bits, json_pack("{s:I, s:i}", "offset",
                                              (json_int_t)explanation->bits[i].offset, "value",
                                              explanation->bits[i].set));
    json_object_set_new(object, "key", bs_text_json(explanation->key.data));
    json_object_set_new(object, "bits", bits);
    json_object_set_new(object, "answer", json_string(answer_of(explanation)));
    bs_output_json(object);
}

static bool explain_first(const bs_spec *spec, bs_members *members, bs_explanation *explanation,
                          bs_error *err)
{
    const bs_batch *batch = bs_members_next(members, err);

    if (!batch)
        return false;
    if (batch->count == 0)
        return bs_fail(err, BS_ERR_CONFIG, "give a member", "standard input is empty");
    return bs_explain(spec, batch->members[0], explanation, err);
}

static bs_exit explain(const bs_args *args, const bs_spec *spec)
{
    bs_error err = {0};
    BS_SCOPED(bs_explanation) explanation = {0};
    bs_members *members = bs_members_new(args, STDIN_FILENO, &err);
    const bool ok = members && explain_first(spec, members, &explanation, &err);

    if (ok && bs_args_has(args, BS_FLAG_JSON))
        print_json(&explanation, spec->name);
    else if (ok)
        print_plain(&explanation);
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
    .uses_only_redis = true,
    .run_filter = explain,
};
