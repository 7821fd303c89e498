#include "rebuild/plan.h"

#include <inttypes.h>
#include <math.h>

#include "filter/sizing.h"
#include "rebuild/encoding_guard.h"

static bool is_lifted(const bs_plan *plan, bs_guard guard)
{
    return plan->lifted & 1U << guard;
}

static void refuse(bs_plan *plan, const bs_session *session, bs_guard guard, const bs_error *why)
{
    if (is_lifted(plan, guard)) {
        bs_context_log(&session->context, BS_INFO, "going ahead, as guard %s is lifted: %s",
                       bs_guard_names[guard], why->cause);
    } else if (plan->refused < BS_GUARD_COUNT) {
        plan->refusals[plan->refused].guard = guard;
        plan->refusals[plan->refused++].error = *why;
    }
}

static bool consult_storage(bs_plan *plan, bs_session *session, bs_error *err)
{
    bs_store *store = session->store;
    const bs_server_build *build = store->storage->server_build;

    if (session->view.nodes.of_shard[0].clustered && store->storage->check_slots
        && !store->storage->check_slots(store, err))
        return false;
    if (build && !build->is_needed(store, &plan->server_builds, err))
        return false;
    if (build && plan->server_builds)
        bs_context_log(&session->context, BS_INFO, "%s; sending each member, which is slower",
                       build->reason);
    return true;
}

static bool choose_shape(bs_plan *plan, bs_session *session, bs_source *source, bs_error *err)
{
    const bs_spec *spec = session->spec;
    const bs_redis_view *view = &session->view;
    const bool rows_are_known =
        view->state.generation > 0 && view->state.settings == bs_settings_digest(spec);

    plan->rows = (uint64_t)view->state.rows;
    if (!rows_are_known && bs_sizing_needs_rows(spec, &view->live.shape)
        && !bs_source_estimate(source, &plan->rows, err))
        return false;
    if (!bs_sizing_plan(spec, &view->live.shape, plan->rows, &plan->layout, err))
        return false;

    /* The first build decides the number of shards, and only then can their keys be looked at. */
    const uint32_t shards = plan->layout.shape.shards;
    return shards == view->nodes.shards || bs_session_look(session, shards, err);
}

static bool judge_takeover(bs_plan *plan, bs_session *session, bs_source *source, bs_error *err)
{
    const bs_live *live = &session->view.live;
    bs_error why;

    if (!bs_guard_overwrite(live, plan->layout.format, &why))
        refuse(plan, session, BS_GUARD_OVERWRITE, &why);
    if (!bs_guard_resize(live, &plan->layout, &why))
        refuse(plan, session, BS_GUARD_RESIZE, &why);

    /* Lifting this guard also spares a slow source the sample. */
    why.kind = BS_ERR_NONE;
    if (!is_lifted(plan, BS_GUARD_ENCODING)
        && !bs_encoding_guard_ask(session, source, &plan->layout, &why, err))
        return false;
    if (why.kind != BS_ERR_NONE)
        refuse(plan, session, BS_GUARD_ENCODING, &why);
    return true;
}

bool bs_plan_make(bs_plan *plan, bs_session *session, bs_source *source, bs_guard_set allow,
                  bs_error *err)
{
    const bs_spec *spec = session->spec;

    *plan = (bs_plan){.layout = {.format = spec->format, .encoding = spec->encoding},
                      .lifted = spec->allow | allow,
                      .live_fill = -1,
                      .live_error_rate = -1};
    if (spec->encoding.type == BS_TYPE_UNSET)
        plan->layout.encoding.type = bs_source_selection(source)->type.java;
    return consult_storage(plan, session, err) && choose_shape(plan, session, source, err)
           && judge_takeover(plan, session, source, err);
}

bool bs_plan_resize(bs_plan *plan, const bs_session *session, uint64_t rows, bool *resized,
                    bs_error *err)
{
    bs_shape live = session->view.live.shape;
    bs_layout ideal = plan->layout;

    live.shards = plan->layout.shape.shards;
    if (!bs_sizing_plan(session->spec, &live, rows, &ideal, err))
        return false;
    *resized = !bs_sizing_suits(session->spec, &plan->layout.shape, &ideal.shape, rows);
    if (!*resized)
        return true;
    bs_context_log(&session->context, BS_INFO,
                   "found %" PRIu64 " rows where %" PRIu64
                   " were expected; scanning again to resize",
                   rows, plan->rows);
    plan->layout = ideal;
    plan->rows = rows;
    return true;
}

bool bs_plan_judge_memory(bs_plan *plan, bs_session *session, uint64_t bytes, bs_error *err)
{
    const uint32_t shards = plan->layout.shape.shards;
    bs_nodes nodes;
    bs_error why;

    if (!bs_nodes_read(session->store, shards, &nodes, err))
        return false;
    if (!bs_guard_memory(bs_nodes_room(&nodes, bytes / shards), &why))
        refuse(plan, session, BS_GUARD_MEMORY, &why);
    return true;
}

bool bs_plan_measure_live(bs_plan *plan, bs_session *session, bs_error *err)
{
    bs_store *store = session->store;
    const bs_live *live = &session->view.live;
    bs_layout layout = plan->layout;

    if (plan->live_fill >= 0 || (live->state != BS_LIVE_WHOLE && live->state != BS_LIVE_PARTIAL))
        return true;
    if (live->shape.bits > 0)
        layout.shape = live->shape;
    if (!store->storage->fill(store, &layout, live, UINT64_MAX, &plan->live_fill, err))
        return false;
    if (live->state == BS_LIVE_WHOLE)
        plan->live_error_rate =
            layout.format->exact ? 0 : pow(plan->live_fill, layout.shape.hashes);
    return true;
}

bool bs_plan_judge_scan(bs_plan *plan, bs_session *session, uint64_t rows, uint64_t bytes,
                        bs_error *err)
{
    /* Whoever allows an empty filter has allowed it to shrink to that. */
    const bool emptied = rows == 0 && is_lifted(plan, BS_GUARD_EMPTY);
    const uint64_t last_rows = emptied ? 0 : (uint64_t)session->view.state.rows;
    bs_error why;

    if (rows == 0 && !bs_plan_measure_live(plan, session, err))
        return false;
    if (!bs_guard_empty(rows, plan->live_fill > 0, &why))
        refuse(plan, session, BS_GUARD_EMPTY, &why);
    if (!bs_guard_shrink(rows, last_rows, session->spec->max_shrink, &why))
        refuse(plan, session, BS_GUARD_SHRINK, &why);
    /* A filter that the server builds has its memory by now. */
    return plan->server_builds || bs_plan_judge_memory(plan, session, bytes, err);
}

bool bs_plan_is_accepted(const bs_plan *plan, bs_error *err)
{
    if (plan->refused > 0)
        *err = plan->refusals[0].error;
    return plan->refused == 0;
}
