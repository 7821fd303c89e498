/* A while after a rebuild, reads the rows that have changed since it began, and adds those that the
 * live filter lacks: rows that came long after their add, and adds that went to a dying primary. */
#ifndef BS_REBUILD_RECHECK_H
#define BS_REBUILD_RECHECK_H

#include "rebuild/session.h"
#include "source/source.h"

typedef struct {
    uint64_t rows;        /* that were read */
    uint64_t restored;    /* of those */
    const char *obstacle; /* static text: why only a rebuild will do; or NULL, once it is done */
} bs_recheck;

/* The session has the lease, and a view of a whole filter. */
bool bs_recheck_run(bs_session *session, bs_source *source, bs_recheck *recheck, bs_error *err);

#endif
