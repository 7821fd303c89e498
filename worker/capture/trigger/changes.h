/* Members that came or went, held between being read and being passed on. */
#ifndef BS_CAPTURE_TRIGGER_CHANGES_H
#define BS_CAPTURE_TRIGGER_CHANGES_H

#include "capture/capture.h"

/* Starts as {0}. */
typedef struct {
    bs_buffer records;
    size_t passed; /* bytes of them */
} bs_changes;

void bs_changes_note(bs_changes *changes, bool added, bs_bytes member);
bool bs_changes_remain(const bs_changes *changes);
/* Passes on the next few, as many as Redis takes in a few milliseconds. */
bool bs_changes_pass_some(bs_changes *changes, const bs_capture_sink *sink, bs_error *err);
bool bs_changes_pass_all(bs_changes *changes, const bs_capture_sink *sink, bs_error *err);
void bs_changes_drop(bs_changes *changes);
void bs_changes_free(bs_changes *changes);

#endif
