/* The private state of a trigger capture, to which `capture->rows` points. */
#ifndef BS_CAPTURE_TRIGGER_STATE_H
#define BS_CAPTURE_TRIGGER_STATE_H

#include "capture/trigger/log.h"

typedef struct {
    bs_trigger_sql sql;
    bs_log_reader log;

    /* These belong to the control transaction, which control.h explains. */
    bs_pg *control; /* NULL until it is begun */
    bs_number_text control_pid;
    bs_keepalive heartbeat;
    int64_t switched_ms;    /* when the switch was last set */
    int64_t check_again_ms; /* when to check once more for a waiting index build; or 0 */

    /* These belong to the fence. */
    int64_t raised_us; /* 0 while it is down */
    bool working;      /* the work behind it has begun */
} bs_trigger;

extern const bs_fence bs_trigger_fence;

#endif
