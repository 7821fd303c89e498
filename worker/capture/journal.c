/* Journal capture: our own client notes each add in Redis, in the same step as the add. */
#include "capture/method.h"

static bool begin(bs_capture *capture, bs_error *err)
{
    capture->state = bs_journal_begin(capture->setup.lease, capture->setup.overwrite, err);

    /* An add from just before the flag is in no journal, so its row must be in the scan. Its
     * INSERT comes within `grace`, and its COMMIT when that transaction ends. */
    return capture->state
           && bs_wait_sleep(capture->setup.waiter, capture->setup.spec->grace_ms, err)
           && bs_capture_await_writers(capture, NULL, NULL, err);
}

static bool drain(bs_capture *capture, const bs_capture_sink *sink, bool *behind, bs_error *err)
{
    const bs_hash *hashes;
    size_t count;

    return bs_journal_read(capture->state, &hashes, &count, behind, err)
           && sink->hashes(sink->context, hashes, count, err);
}

static void end(bs_capture *capture)
{
    bs_journal_end(capture->state);
}

const bs_capture_method bs_capture_by_journal = {.begin = begin, .drain = drain, .end = end};
