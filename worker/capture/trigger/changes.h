/* A queue of the inserts and deletes that have been read from the trigger's log, and not yet passed
 * to the capture's sink. */
#ifndef BS_CAPTURE_TRIGGER_CHANGES_H
#define BS_CAPTURE_TRIGGER_CHANGES_H

#include "capture/capture.h"

/* Starts as {0}. */
typedef struct {
    bs_buffer records;
    size_t passed; /* how many bytes of `records` have been passed on */
} bs_changes;

/* Appends a change. If memory runs out, the next call that passes changes on fails. */
void bs_changes_note(bs_changes *changes, bool added, bs_bytes member);
bool bs_changes_remain(const bs_changes *changes);
/* Passes on the next few, as many as Redis takes in a few milliseconds. */
bool bs_changes_pass_some(bs_changes *changes, const bs_capture_sink *sink, bs_error *err);
bool bs_changes_pass_all(bs_changes *changes, const bs_capture_sink *sink, bs_error *err);
/* Empties the queue without passing anything on. */
void bs_changes_drop(bs_changes *changes);

#endif
