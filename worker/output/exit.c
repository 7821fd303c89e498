#include "output/exit.h"

bs_exit bs_exit_worst(bs_exit a, bs_exit b)
{
    static const int rank[] = {
        [BS_EXIT_OK] = 0,     [BS_EXIT_BUSY] = 1,  [BS_EXIT_REFUSED] = 2,
        [BS_EXIT_FAILED] = 3, [BS_EXIT_USAGE] = 4,
    };

    return rank[a] >= rank[b] ? a : b;
}

bs_exit bs_exit_of_error(const bs_error *err)
{
    switch (err->kind) {
    case BS_ERR_CONFIG:
        return BS_EXIT_USAGE;
    case BS_ERR_REFUSED:
        return BS_EXIT_REFUSED;
    case BS_ERR_BUSY:
        return BS_EXIT_BUSY;
    default:
        return BS_EXIT_FAILED;
    }
}

bs_exit bs_exit_of_report(const bs_report *report, bool asked_for)
{
    switch (report->outcome) {
    case BS_OUTCOME_REBUILT:
        return BS_EXIT_OK;
    case BS_OUTCOME_RECHECKED:
    case BS_OUTCOME_NOT_DUE:
        return report->error.kind == BS_ERR_NONE ? BS_EXIT_OK : bs_exit_of_error(&report->error);
    case BS_OUTCOME_BUSY:
        return asked_for ? BS_EXIT_BUSY : BS_EXIT_OK;
    case BS_OUTCOME_REFUSED:
        return BS_EXIT_REFUSED;
    case BS_OUTCOME_DRY_RUN:
        return report->refusals ? BS_EXIT_REFUSED : BS_EXIT_OK;
    case BS_OUTCOME_FAILED:
        break;
    }
    return report->error.kind == BS_ERR_CONFIG ? BS_EXIT_USAGE : BS_EXIT_FAILED;
}
