/* Every source row against the live filter, while both keep changing. Writes nothing. */
#ifndef BS_INSPECT_VERIFY_H
#define BS_INSPECT_VERIFY_H

#include "filter/spec.h"
#include "inspect/suspects.h"
#include "runtime/wait.h"

typedef struct {
    uint64_t rows, nulls;
    bs_suspects *absent;  /* members that stayed in the source and stayed absent */
    uint64_t unconfirmed; /* rows that looked absent once there were too many to pursue */
    uint64_t probes, false_positives;
    double target_error_rate; /* 0 if unknown */
    double seconds;
} bs_verdict;

/* Returns false if it could not tell. Free verdict->absent whatever it returns. */
bool bs_verify(const bs_spec *spec, bs_observer observer, bs_verdict *verdict, bs_error *err);

#endif
