/* The work of `verify`: looks every row of the source up in the live filter, while both keep
 * changing. It writes nothing. */
#ifndef BS_INSPECT_VERIFY_H
#define BS_INSPECT_VERIFY_H

#include "filter/spec.h"
#include "inspect/suspects.h"
#include "runtime/wait.h"

typedef struct {
    uint64_t rows, nulls;
    bs_suspects absent;   /* members that were in every scan, and absent at every lookup */
    uint64_t unconfirmed; /* rows that looked absent after the set of suspects was full */
    uint64_t probes, false_positives;
    double target_error_rate; /* 0 if unknown */
    double seconds;
} bs_verdict;

/* Returns false if it could not reach a verdict. Free verdict->absent whatever it returns. */
bool bs_verify(const bs_spec *spec, bs_observer observer, bs_verdict *verdict, bs_error *err);

#endif
