/* One way to capture: a file and a row of the table in capture.c. Private to worker/capture. */
#ifndef BS_CAPTURE_METHOD_H
#define BS_CAPTURE_METHOD_H

#include "capture/capture.h"

/* Any function may be NULL. */
typedef struct {
    bool (*check)(bs_capture *capture, bs_error *err);
    bool (*tick)(bs_capture *capture, bs_error *err);
    bool (*begin)(bs_capture *capture, bs_error *err);
    /* One round. Sets `behind` if it found enough that another round should follow at once. */
    bool (*drain)(bs_capture *capture, const bs_capture_sink *sink, bool *behind, bs_error *err);
    void (*end)(bs_capture *capture);
} bs_capture_method;

struct bs_capture {
    bs_capture_setup setup;
    const bs_capture_method *method;
    void *state; /* the method's own */
};

extern const bs_capture_method bs_capture_by_journal;

/* Waits for `grace`, then for the write transactions open at that moment. */
bool bs_capture_await_writers(bs_capture *capture, bs_error *err);

#endif
