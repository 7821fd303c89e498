/* Holds the writers back for an instant, so that work in Redis comes after every logged change and
 * before every other. Private to worker/capture. */
#ifndef BS_CAPTURE_TRIGGER_FENCE_H
#define BS_CAPTURE_TRIGGER_FENCE_H

#include "capture/method.h"
#include "capture/trigger/log.h"

/* Waits a moment for the transactions that would stand in the fence's way. If `calm` comes back
 * false, raising it would only stall writers, and capture->blocker says why. */
bool bs_fence_look(bs_capture *capture, bs_log_reader *log, bool *calm, bs_error *err);

/* Raises the fence, passes on the last changes, runs the work if there is still time, and takes the
 * fence down. Leaves `done` alone unless the work ran. */
bool bs_fence_try(bs_capture *capture, bs_log_reader *log, const bs_capture_sink *sink,
                  const bs_fenced_work *work, bool *done, bs_error *err);

#endif
