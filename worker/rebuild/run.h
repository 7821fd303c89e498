/* What the phases of one rebuild share. Private to worker/rebuild. */
#ifndef BS_REBUILD_RUN_H
#define BS_REBUILD_RUN_H

#include "capture/capture.h"
#include "format/counting_filter.h"
#include "rebuild/rebuild.h"
#include "rebuild/survey.h"
#include "store/shadow.h"

typedef struct bs_run bs_run;

struct bs_run {
    const bs_spec *spec;
    const bs_rebuild_options *options;
    bs_context context;
    bs_waiter waiter;
    bs_keepalive renewal;
    bs_report report;

    int64_t started_ms; /* since the epoch */
    bool unsettled;     /* a swap was sent, and the live filter may still lack members */
    uint64_t expected;  /* rows or bytes, in the phases that count them */

    bs_redis *redis;
    bs_lease *lease; /* NULL in a dry run */
    bs_survey survey;
    bs_source *source;
    bs_capture *capture;
    bs_layout layout;
    bool feeds;      /* the server builds the filter, from members sent during the scan */
    bs_image *image; /* NULL if it feeds */
    bs_shadow *stage;
    bs_counting_filter *ledger; /* NULL unless the run will go on to follow */
};

/* Borrows both. Connects to nothing yet. */
bs_run *bs_run_new(const bs_spec *spec, const bs_rebuild_options *options, bs_error *err);
/* Gives back the lease and all else, however far the run got. Accepts NULL. */
void bs_run_free(bs_run *run);

void bs_run_set_unsettled(bs_run *run, bool unsettled);
/* Whether it has been asked to stop. */
bool bs_run_is_stopping(const bs_run *run);
/* Marks the start of a phase. Fails if the run should stop. */
bool bs_run_enter(bs_run *run, const char *phase, bs_error *err);

/* Takes a guard's verdict. A refusal stops the run unless the guard is lifted; a dry run notes it
 * and goes on. */
bool bs_run_heed(bs_run *run, bs_guard guard, bool passed, const bs_error *refusal, bs_error *err);
bool bs_run_allows(const bs_run *run, bs_guard guard);

/* Whether the run is to stay and follow the filter once it is rebuilt. */
bool bs_run_follows(const bs_run *run);

/* A capture of the run's source that has not begun. The caller frees it. */
bs_capture *bs_run_new_capture(bs_run *run, bs_error *err);
/* Puts captured members into the new filter, wherever that is by now. */
bs_capture_sink bs_run_sink(bs_run *run);

/* The phases. attach.c: */
bool bs_run_open_source(bs_run *run, bs_error *err);
bool bs_run_begin_capture(bs_run *run, bs_error *err);
/* prepare.c: */
bool bs_run_plan(bs_run *run, bs_error *err);
/* Asks the memory guard about a new filter of this size. */
bool bs_run_check_memory(bs_run *run, uint64_t bytes, bs_error *err);
/* sample.c: */
bool bs_run_check_encoding(bs_run *run, bs_error *err);
/* build.c: */
bool bs_run_scan(bs_run *run, bs_error *err);
bool bs_run_check_guards(bs_run *run, bs_error *err);
/* upload.c: */
bool bs_run_new_stage(bs_run *run, bs_error *err);
bool bs_run_upload(bs_run *run, bs_error *err);
/* publish.c: */
bool bs_run_catch_up(bs_run *run, bs_error *err);
bool bs_run_swap(bs_run *run, bs_error *err);
bool bs_run_settle(bs_run *run, bs_error *err);
/* follow.c. Returns when a rebuild is called for or the run is to stop, and frees the run. */
void bs_run_follow(bs_run *run);

#endif
