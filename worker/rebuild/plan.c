#include "rebuild/plan.h"

#include <inttypes.h>

#include "filter/digest.h"
#include "filter/sizing.h"
#include "live/encoding_search.h"
#include "live/key_check.h"
#include "runtime/label.h"
#include "store/live_bits.h"
#include "store/monitor.h"

bool bs_plan_is_lifted(const bs_plan *plan, bs_guard guard)
{
    return plan->contents.lifted & 1U << guard;
}

static void refuse(bs_plan *plan, const bs_session *session, bs_guard guard, const bs_error *why)
{
    if (bs_plan_is_lifted(plan, guard)) {
        bs_context_log(&session->context, BS_INFO, "going ahead, as guard %s is lifted: %s",
                       bs_guard_names[guard], why->cause);
    } else if (plan->refused < BS_GUARD_COUNT) {
        plan->refusals[plan->refused++] = (bs_refusal){guard, *why};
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
    if (session->view.nodes.of_shard[0].hides_restarts)
        bs_context_log(&session->context, BS_WARNING,
                       "INFO does not show when this Redis restarts or fails over, so adds that it "
                       "loses stay absent until the next scheduled rebuild");
    return !session->spec->capture.monitor
           || bs_monitor_read_limit(store, &plan->monitor_bytes, err);
}

static bs_shape shape_to_replace(const bs_live *live)
{
    bs_shape shape = live->shape;

    if (shape.error_rate == 0)
        shape.error_rate = live->implied_error_rate;
    return shape;
}

/* After a resize, a native client reads once at its old offsets before it notices the new header.
 * Some servers can crash on a read past the end of a string, so on those the filter never
 * shrinks. */
static void forbid_shorter_string(const bs_session *session, bs_shape *shape)
{
    const bs_redis_view *view = &session->view;

    if (view->nodes.of_shard[0].unsafe_past_end && session->store->storage->has_header
        && shape->bits < view->live.shape.bits)
        shape->bits = view->live.shape.bits;
}

static bool choose_shape(bs_plan *plan, bs_session *session, bs_source *source, bs_error *err)
{
    const bs_spec *spec = session->spec;
    const bs_redis_view *view = &session->view;
    const bs_shape live = shape_to_replace(&view->live);
    const bool as_before =
        view->state.generation > 0 && view->state.settings == bs_settings_digest(spec);

    plan->rows = (uint64_t)view->state.rows;
    if (!as_before && bs_sizing_needs_rows(spec, &live)
        && !bs_source_estimate(source, &plan->rows, err))
        return false;
    if (!bs_sizing_plan(spec, &live, plan->rows, &plan->layout, err)
        || (as_before
            && !bs_sizing_reuse_capacity(spec, &live, (uint64_t)view->state.capacity, &plan->layout,
                                         err)))
        return false;
    forbid_shorter_string(session, &plan->layout.shape);

    /* The first build decides the number of shards, so only now can the view cover all of their
     * keys. */
    const uint32_t shards = plan->layout.shape.shards;
    return shards == view->nodes.shards || bs_session_read_view(session, shards, err);
}

/* Sets `fits` unless the live key is a string that the state knows nothing of, and whose length the
 * planned filter could not have. */
static bool identify_string(bs_plan *plan, bs_session *session, bool *fits, bs_error *err)
{
    bs_live *live = &session->view.live;

    *fits = true;
    if (!live->bare || !plan->layout.format->fixed_shape
        || bs_sizing_is_a_guess(session->spec, &live->shape))
        return true;
    if (!bs_live_stats_read(session, &plan->layout, false, &plan->live, err))
        return false;
    *fits = bs_string_fits(&plan->layout.shape, live->bytes, plan->live.set);
    /* After a flush, Redisson's next add makes the string and not the config. */
    if (*fits && live->state == BS_LIVE_FOREIGN)
        live->state = BS_LIVE_PARTIAL;
    return true;
}

/* Asks the guards that protect whatever lies at the live key now. */
static bool judge_takeover(bs_plan *plan, bs_session *session, bs_error *err)
{
    const bs_live *live = &session->view.live;
    bs_refusal of_key;
    bs_error why;
    bool fits;

    if (!identify_string(plan, session, &fits, err) || !bs_key_check(session, &of_key, err))
        return false;
    if (of_key.guard != BS_GUARD_COUNT)
        refuse(plan, session, of_key.guard, &of_key.error);
    if (!bs_guard_resize(session->spec, live, &plan->layout.shape, fits, &why))
        refuse(plan, session, BS_GUARD_RESIZE, &why);
    return true;
}

/* Only a scan finds the length of an exact filter. */
static bool check_size(const bs_plan *plan, bs_store *store, bs_error *err)
{
    return !store->storage->has_bits || plan->layout.format->exact
           || bs_live_bits_check_size(store, bs_layout_shard_bytes(&plan->layout), err);
}

bool bs_plan_make(bs_plan *plan, bs_session *session, bs_source *source, bs_guard_set allow,
                  bs_error *err)
{
    const bs_spec *spec = session->spec;

    *plan = (bs_plan){
        .layout = {.format = spec->format, .encoding = spec->encoding},
        .contents = {.spec = spec, .view = &session->view, .lifted = spec->allow | allow},
    };
    if (spec->encoding.type == BS_TYPE_UNSET)
        plan->layout.encoding.type = bs_source_selection(source)->type.java;
    plan->contents.type = plan->layout.encoding.type;
    plan->contents.reads_clock = bs_source_summarize(source).reads_clock;
    if (bs_state_is_of(&session->view.state, spec)) {
        plan->contents.misspelling = session->view.state.recheck.misspelling;
        plan->contents.confirmed = session->view.state.recheck.confirmed;
    }
    return consult_storage(plan, session, err) && choose_shape(plan, session, source, err)
           && check_size(plan, session->store, err) && judge_takeover(plan, session, err);
}

bool bs_plan_resize(bs_plan *plan, const bs_session *session, uint64_t rows, bool *resized,
                    bs_error *err)
{
    bs_shape live = shape_to_replace(&session->view.live);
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
    forbid_shorter_string(session, &plan->layout.shape);
    plan->rows = rows;
    return true;
}

bool bs_plan_judge_memory(bs_plan *plan, bs_session *session, uint64_t bytes, bool repairs,
                          bs_error *err)
{
    bs_nodes nodes;
    bs_error why;

    if (!bs_nodes_read(session->store, plan->layout.shape.shards, &nodes, err))
        return false;
    /* A filter that is lost is replaced without the monitor. */
    if (!bs_guard_memory(session->spec, bs_nodes_room(&nodes, bytes / nodes.shards),
                         repairs ? 0 : plan->monitor_bytes, repairs, &why))
        refuse(plan, session, BS_GUARD_MEMORY, &why);
    return true;
}

bool bs_plan_count_live(bs_plan *plan, bs_session *session, bs_error *err)
{
    plan->live = (bs_live_stats){.error_rate = -1};
    return session->view.live.state == BS_LIVE_FOREIGN
           || bs_live_stats_read(session, &plan->layout, false, &plan->live, err);
}

static void warn_if_unproven(const bs_plan *plan, const bs_session *session)
{
    const bs_contents *contents = &plan->contents;

    if (plan->layout.format->fixed_shape && !bs_contents_has_same_source(contents)
        && session->view.live.state != BS_LIVE_MISSING && plan->refused == 0)
        bs_context_log(&session->context, BS_WARNING,
                       "the live filter is %s, so it cannot show whether these settings hash what "
                       "the application does",
                       plan->live.members == 0 ? "empty" : "incomplete");
}

void bs_warn_if_overfull(const bs_context *context, const bs_layout *layout, double members)
{
    const bs_shape *shape = &layout->shape;

    /* An estimate can be a little out, and so little over costs next to nothing. */
    if (layout->format->exact || shape->capacity == 0 || members <= 1.02 * (double)shape->capacity)
        return;
    bs_context_log(
        context, BS_WARNING,
        "%s members are over the capacity of %s: expect an error rate of %s in place of %s, "
        "or raise `%s`%s",
        bs_label_count((uint64_t)members).text, bs_label_count(shape->capacity).text,
        bs_label_percent(bs_layout_error_rate(layout, (uint64_t)members)).text,
        bs_label_percent(shape->error_rate).text, bs_format_size_setting(layout->format),
        layout->format->fixed_shape ? " together with the application's" : "");
}

bool bs_plan_note_restart(bs_plan *plan, bs_session *session, bs_error *err)
{
    bs_nodes nodes;

    if (!bs_nodes_read(session->store, plan->layout.shape.shards, &nodes, err))
        return false;
    plan->contents.restarted = bs_nodes_have_changed(&nodes, session->view.state.nodes);
    return true;
}

bool bs_plan_judge_scan(bs_plan *plan, bs_session *session, uint64_t bytes, bs_error *err)
{
    const bs_contents *contents = &plan->contents;
    const bool lost = bs_contents_is_lost(contents);
    /* A native filter is never `lost`, since its clients can tell that it is damaged. */
    const bool is_unavailable = session->store->storage->has_header
                                && session->view.state.generation > 0
                                && bs_redis_view_is_damaged(&session->view);
    bs_refusal refusals[BS_CONTENT_GUARDS];
    bs_error why;

    const size_t refused = bs_contents_judge(contents, refusals);
    for (size_t i = 0; i < refused; i++)
        refuse(plan, session, refusals[i].guard, &refusals[i].error);
    if (lost)
        warn_if_unproven(plan, session);
    else if (!bs_guard_retype(session->spec, &plan->live.live, bytes, &why))
        refuse(plan, session, BS_GUARD_OVERWRITE, &why);
    /* A filter that the server builds has its memory by now. */
    return plan->server_builds
           || bs_plan_judge_memory(plan, session, bytes, lost || is_unavailable, err);
}

bool bs_plan_can_check_encoding(bs_plan *plan, bs_session *session, bool *can, bs_error *err)
{
    *can = false;
    if (bs_plan_is_lifted(plan, BS_GUARD_ENCODING)
        || (session->view.live.state != BS_LIVE_WHOLE && !plan->layout.format->fixed_shape))
        return true;
    if (!bs_plan_count_live(plan, session, err))
        return false;
    *can = plan->live.members > 0;
    if (!*can)
        warn_if_unproven(plan, session);
    return true;
}

void bs_plan_check_encoding(bs_plan *plan, const bs_session *session)
{
    const bs_comparison *found = &plan->contents.found;
    const size_t rows = (size_t)found->members, present = rows - (size_t)found->gained;
    bs_error why;

    if (!bs_contents_check_encoding(&plan->contents, &why))
        refuse(plan, session, BS_GUARD_ENCODING, &why);
    else if (!bs_is_a_match(present, rows, found->chance) && !found->too_full)
        bs_context_log(&session->context, BS_WARNING,
                       "the live filter holds only %zu of the source's first %zu rows; "
                       "`bloomswap run --dry-run` shows whether it is merely incomplete",
                       present, rows);
}

bool bs_plan_is_accepted(const bs_plan *plan, bs_error *err)
{
    if (plan->refused > 0)
        *err = plan->refusals[0].error;
    return plan->refused == 0;
}
