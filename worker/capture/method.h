/* One way to capture: a file and a row of the table in capture.c. Private to worker/capture. */
#ifndef BS_CAPTURE_METHOD_H
#define BS_CAPTURE_METHOD_H

#include "capture/capture.h"

/* Any function may be NULL. Those without a comment are as in capture.h. */
typedef struct {
    bool (*check)(bs_capture *capture, bs_error *err);
    bool (*begin)(bs_capture *capture, bs_error *err);
    /* One round. Sets `behind`, false before the first, if another should follow at once. */
    bool (*drain)(bs_capture *capture, const bs_capture_sink *sink, bool *behind, bs_error *err);
    /* One try. NULL: drain, then run the work. */
    bool (*fence)(bs_capture *capture, const bs_capture_sink *sink, const bs_fenced_work *work,
                  bool *done, bs_error *err);
    /* NULL: a swap misses nothing, and needs no settling. */
    bool (*sweep)(bs_capture *capture, const bs_capture_sink *sink, bs_error *err);
    bool (*tidy)(bs_capture *capture, bs_error *err);
    bool (*renew)(bs_capture *capture, bs_error *err);
    /* Called if there is a state. */
    void (*end)(bs_capture *capture);
} bs_capture_method;

struct bs_capture {
    bs_capture_setup setup;
    const bs_capture_method *method;
    void *state;       /* the method's own */
    bs_pg *pg;         /* on which to look for open transactions; the source's by default */
    bool settling;     /* only the last sweep may give up on the members that can still be had */
    double pause_ms;   /* the longest fence */
    char blocker[160]; /* why the last try at a fence came to nothing */
};

extern const bs_capture_method bs_capture_by_journal, bs_capture_by_trigger, bs_capture_by_column;

/* Waits for the write transactions that are open now, or those of them that hold the advisory lock
 * `lock_key` unless that is NULL. Drains into `sink` meanwhile, unless that is NULL. */
bool bs_capture_await_writers(bs_capture *capture, const char *lock_key,
                              const bs_capture_sink *sink, bs_error *err);

#endif
