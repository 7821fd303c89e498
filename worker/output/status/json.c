#include <math.h>

#include "output/output.h"
#include "output/status/views.h"
#include "output/text.h"

static json_t *last_error(const bs_state *state)
{
    if (state->failures.count == 0)
        return json_null();
    return json_pack("{s:o, s:o, s:o}", "time", bs_text_json_time(state->failures.at_ms), "error",
                     bs_text_json(state->failures.error), "remedy",
                     bs_text_json(state->failures.remedy));
}

static void set_facts(json_t *object, const bs_status *status)
{
    const bs_state *state = &status->state;
    const bs_assessment *found = &status->found;
    const bs_condition *condition = &found->condition;

    json_object_set_new(object, "rows",
                        state->generation > 0 ? json_integer(state->rows) : json_null());
    json_object_set_new(object, "bytes", json_integer((json_int_t)status->bytes));
    json_object_set_new(object, "capacity",
                        isnan(found->capacity) ? json_null()
                                               : json_integer((json_int_t)found->capacity));
    json_object_set_new(object, "fill", bs_text_json_real(found->fill));
    json_object_set_new(object, "error_rate", bs_text_json_real(found->error_rate));
    json_object_set_new(object, "target_error_rate", bs_text_json_real(found->target_error_rate));
    json_object_set_new(object, "last_success", bs_text_json_time(state->finished_ms));
    json_object_set_new(object, "last_recheck", bs_text_json_time(bs_last_recheck_ms(state)));
    json_object_set_new(object, "restored_total", json_integer(state->recheck.restored_total));
    json_object_set_new(object, "due", json_boolean(condition->work == BS_WORK_REBUILD));
    json_object_set_new(object, "reason", bs_text_json(condition->reason));
    json_object_set_new(object, "next_due", bs_text_json_time(condition->due_ms));
    json_object_set_new(object, "lease",
                        found->holder.name[0] ? bs_text_json(found->holder.name) : json_null());
    json_object_set_new(object, "failures", json_integer(state->failures.count));
    json_object_set_new(object, "last_error", last_error(state));
}

void bs_status_json(const bs_status *statuses, size_t count, bs_buffer *out)
{
    for (const bs_status *status = statuses; status < statuses + count; status++) {
        json_t *object = json_pack("{s:o, s:s, s:s}", "filter", bs_text_json(status->spec->name),
                                   "health", bs_condition_health(&status->found.condition),
                                   "format", status->spec->format->name);

        if (!status->found.condition.troubles[BS_TROUBLE_UNREADABLE])
            set_facts(object, status);
        bs_text_json_error(object, &status->found.condition.error);
        bs_output_append_json(out, object);
    }
}
