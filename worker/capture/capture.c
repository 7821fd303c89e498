#include "capture/method.h"

#include <stdlib.h>

#include "base/clock.h"
#include "capture/writers.h"

enum { POLL_MS = 2 };

static const bs_capture_method BY_NOTHING = {0};

static const bs_capture_method *const METHODS[] = {
    [BS_CAPTURE_NONE] = &BY_NOTHING,
    [BS_CAPTURE_JOURNAL] = &bs_capture_by_journal,
    [BS_CAPTURE_TRIGGER] = NULL,
    [BS_CAPTURE_COLUMN] = NULL,
};

bs_source_options bs_capture_source_options(const bs_capture_spec *spec)
{
    return (bs_source_options){.pin_path = spec->kind == BS_CAPTURE_TRIGGER};
}

bs_capture *bs_capture_new(const bs_capture_setup *setup, bs_error *err)
{
    const bs_capture_method *method = METHODS[setup->spec->kind];

    if (!method) {
        bs_error_set(err, BS_ERR_CONFIG, "use `capture: journal`", "this capture is not available");
        return NULL;
    }

    bs_capture *capture = bs_alloc(1, sizeof *capture, err);
    if (capture)
        *capture = (bs_capture){.setup = *setup, .method = method};
    return capture;
}

void bs_capture_free(bs_capture *capture)
{
    if (capture && capture->state)
        capture->method->end(capture);
    free(capture);
}

bool bs_capture_check(bs_capture *capture, bs_error *err)
{
    return !capture->method->check || capture->method->check(capture, err);
}

bool bs_capture_tick(bs_capture *capture, bs_error *err)
{
    return !capture->method->tick || capture->method->tick(capture, err);
}

bool bs_capture_begin(bs_capture *capture, bs_error *err)
{
    return !capture->method->begin || capture->method->begin(capture, err);
}

bool bs_capture_drain(bs_capture *capture, const bs_capture_sink *sink, bs_error *err)
{
    for (bool behind = capture->method->drain != NULL; behind;)
        if (!bs_watch_tick(capture->setup.watch, err)
            || !capture->method->drain(capture, sink, &behind, err))
            return false;
    return true;
}

bool bs_capture_fence(bs_capture *capture, const bs_capture_sink *sink, const bs_fenced_work *work,
                      bs_error *err)
{
    return bs_capture_drain(capture, sink, err) && work->run(work->context, err);
}

bs_journal *bs_capture_journal(const bs_capture *capture)
{
    return capture->method == &bs_capture_by_journal ? capture->state : NULL;
}

static bool rest(void *context, bs_error *err)
{
    const bs_capture *capture = context;

    return bs_watch_sleep(capture->setup.watch, POLL_MS, err);
}

bool bs_capture_await_writers(bs_capture *capture, bs_error *err)
{
    const bs_capture_setup *setup = &capture->setup;

    return bs_watch_sleep(setup->watch, setup->spec->grace_ms, err)
           && bs_writers_await(bs_source_primary(setup->source), setup->spec->max_wait_ms, rest,
                               capture, err);
}
