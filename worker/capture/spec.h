/* How members that arrive during a rebuild are caught. */
#ifndef BS_CAPTURE_SPEC_H
#define BS_CAPTURE_SPEC_H

#include <stdint.h>

typedef enum {
    BS_CAPTURE_NONE,
    BS_CAPTURE_JOURNAL,
    BS_CAPTURE_TRIGGER,
    BS_CAPTURE_COLUMN,
} bs_capture_kind;

typedef struct {
    bs_capture_kind kind;
    const char *column;   /* column capture: a time or an id that grows */
    int64_t overlap_ms;   /* how far to look back in a time column, */
    int64_t overlap_ids;  /* or in an id column: only one of the two is set */
    int64_t grace_ms;     /* the longest from an application's add to its INSERT */
    int64_t max_pause_ms; /* trigger capture: the longest that writers are held */
    int64_t max_wait_ms;  /* the longest wait for open transactions to end */
} bs_capture_spec;

#endif
