/* Journal capture: our own client notes each add in Redis, in the same step as the add. */
#include "store/journal.h"
#include "capture/capture.h"

static bool begin(bs_capture *capture, bs_lease *lease, bool overwrite, bs_error *err)
{
    capture->adds = bs_journal_begin(lease, overwrite, err);

    /* An add from just before the flag is in no journal, so its row must be in the scan. Its
     * INSERT comes within `grace`, and its COMMIT when that transaction ends. */
    return capture->adds && bs_wait_sleep(capture->waiter, capture->spec->grace_ms, err)
           && bs_capture_await_writers(capture, NULL, err);
}

static bool drain(bs_capture *capture, bool *behind, bs_error *err)
{
    const bs_hash *hashes;
    size_t count;

    return bs_journal_read(capture->adds, &hashes, &count, behind, err)
           && capture->sink.add_hashes(capture->sink.owner, hashes, count, err);
}

static bool swap(bs_capture *capture, bs_shadow *shadow, bs_error *err)
{
    return bs_journal_swap(capture->adds, shadow, err);
}

static void end(bs_capture *capture)
{
    bs_journal_end(capture->adds);
}

static const bs_command_probe COMMANDS[] = {
    {.words = {"LINDEX", "KEY", "0"}},
    {.words = {"LRANGE", "KEY", "0", "0"}},
    {.words = {"LSET", "KEY", "0", "x"}},
    {.words = {"LTRIM", "KEY", "0", "0"}},
    {.words = {"RPUSH", "x"}, .creates_key = true},
    {.words = {NULL}},
};

const bs_add_capture bs_journal_capture = {
    .storage = "native",
    .commands = COMMANDS,
    .begin = begin,
    .drain = drain,
    .swap = swap,
    .end = end,
};
