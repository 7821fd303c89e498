#include "daemon/polling.h"

#include <stdlib.h>

#include "base/clock.h"

enum { OVERDUE_POLL_MS = 250, SAME_TIME_MS = 1000 };

static int64_t until_ms(int64_t due_ms, int64_t wall_ms)
{
    int64_t left = due_ms - wall_ms;

    if (due_ms == 0 || left > BS_POLL_MS)
        return BS_POLL_MS;
    /* If the work is due by our clock but not yet by Redis's, polling again at once would spin. */
    return left > 0 ? left : OVERDUE_POLL_MS;
}

int64_t bs_polling_wait_ms(bs_polling *polling, const bs_report *report, int64_t wall_ms)
{
    if (report->outcome == BS_OUTCOME_FAILED || report->outcome == BS_OUTCOME_REFUSED)
        return bs_backoff_ms(polling->failures++, BS_FIRST_RETRY_MS, BS_LAST_RETRY_MS);

    polling->failures = 0;
    if (report->outcome == BS_OUTCOME_NOT_DUE)
        return bs_sooner(until_ms(report->next_due_ms, wall_ms),
                         until_ms(report->recheck_ms, wall_ms));
    if (report->outcome == BS_OUTCOME_BUSY)
        return bs_backoff_ms(0, BS_BUSY_POLL_MS, BS_BUSY_POLL_MS);
    return 0;
}

static bool repeats(const bs_polling *polling, const bs_report *report, int64_t now_ms)
{
    const bs_report *shown = &polling->shown;

    if (report->outcome != shown->outcome)
        return false;
    switch (report->outcome) {
    case BS_OUTCOME_NOT_DUE:
        return llabs(report->next_due_ms - shown->next_due_ms) < SAME_TIME_MS;
    case BS_OUTCOME_BUSY:
        return true;
    case BS_OUTCOME_REFUSED:
    case BS_OUTCOME_FAILED:
        return strcmp(report->error.cause, shown->error.cause) == 0
               && now_ms - polling->shown_ms < BS_REMINDER_MS;
    case BS_OUTCOME_REBUILT:
    case BS_OUTCOME_DRY_RUN:
    case BS_OUTCOME_RECHECKED:
        break;
    }
    return false;
}

bool bs_polling_should_log(bs_polling *polling, const bs_report *report, int64_t now_ms)
{
    if (report->outcome == BS_OUTCOME_RECHECKED)
        return report->restored > 0;
    if (repeats(polling, report, now_ms))
        return false;
    polling->shown = *report;
    polling->shown_ms = now_ms;
    return true;
}
