#include "daemon/scheduler.h"

#include <stdlib.h>

#include "daemon/job_table.h"
#include "daemon/signals.h"
#include "postgres/handover.h"
#include "runtime/cgroup.h"

enum { MOST_POLLS = 16, MOST_PARKED = 128, WAITERS_POLL_MS = 250 };

/* The lines in which jobs wait for a work thread, in the order in which they are served. REPAIRS
 * has the rebuilds of filters that may lack members, and URGENT has rechecks and first builds. */
enum { PARKED, REPAIRS, URGENT, OTHERS, LINES };

typedef struct bs_line {
    TAILQ_HEAD(, bs_entry) entries;
    size_t length;
} bs_line;

struct bs_scheduler {
    const bs_job_options *options;
    bs_budget *budget;
    bs_job_table *job_table; /* the newest; older ones last until their rebuilds have ended */
    bs_line lines[LINES];
    bs_task *tasks;
    int64_t started_ms, now_ms;
    int64_t poll_ms; /* no entry is to be polled before this */
    int64_t wake_ms; /* when the next step is due */
    bs_exit status;
};

static void leave_line(bs_entry *entry)
{
    if (!entry->line)
        return;
    TAILQ_REMOVE(&entry->line->entries, entry, in_line);
    entry->line->length--;
    entry->line = NULL;
}

/* An entry that is already in that line keeps its place. */
static void join_line(bs_entry *entry, bs_line *line, bool at_head)
{
    if (entry->line == line)
        return;
    leave_line(entry);
    if (at_head)
        TAILQ_INSERT_HEAD(&line->entries, entry, in_line);
    else
        TAILQ_INSERT_TAIL(&line->entries, entry, in_line);
    line->length++;
    entry->line = line;
}

/* The polls of idle filters are aligned to the same instants, so that they share their
 * pipelines. */
static void poll_after(bs_scheduler *self, bs_entry *entry, int64_t wait_ms)
{
    if (wait_ms == BS_POLL_MS)
        wait_ms -= (self->now_ms - self->started_ms) % BS_POLL_MS;
    entry->poll_ms = self->now_ms + wait_ms;
    self->poll_ms = bs_sooner(self->poll_ms, entry->poll_ms);
}

static void end_entry(bs_scheduler *self, bs_entry *entry)
{
    bs_error err;

    if (!self->options->daemon && entry->job.result == BS_JOB_DUE) {
        bs_error_set(&err, BS_ERR_CANCELLED, "run it again",
                     "asked to stop before the rebuild began");
        bs_job_fail(&entry->job, &err);
    }
    if (!self->options->daemon)
        self->status = bs_exit_worst(self->status, entry->job.status);
    leave_line(entry);
    entry->ended = true;
    entry->job_table->unended--;
}

/* Decides what comes next for an entry that no task has: it ends, joins a line, or waits for its
 * next poll. A job that comes back `from_work` and is still due has waited once already, so it
 * goes to the head of its line. */
static void decide_next(bs_scheduler *self, bs_entry *entry, bool from_work)
{
    const bs_job *job = &entry->job;
    const bool due = job->result == BS_JOB_DUE;
    const bool replaced = entry->job_table != self->job_table && !(due && job->forced);

    entry->poll_ms = 0;
    if (job->result == BS_JOB_PARKED) {
        join_line(entry, &self->lines[PARKED], false);
    } else if (job->stop || replaced || (!due && !self->options->daemon)) {
        end_entry(self, entry);
    } else if (due) {
        const bool repairs = job->claim.repairs && !job->only_recheck;

        join_line(entry,
                  &self->lines[repairs          ? REPAIRS
                               : job->is_urgent ? URGENT
                                                : OTHERS],
                  from_work);
        /* The polls go on while the job waits in line, since the filter may come to need a repair,
         * or be rebuilt by another process. */
        if (self->options->daemon && !job->forced)
            poll_after(self, entry, BS_POLL_MS);
    } else {
        leave_line(entry);
        entry->was_abandoned = false;
        poll_after(self, entry, job->wait_ms);
    }
}

static void collect_ended(bs_scheduler *self)
{
    for (bs_task **link = &self->tasks; *link;) {
        bs_task *task = *link;

        if (!task->ended) {
            link = &task->next;
            continue;
        }
        for (size_t i = 0; i < task->count; i++) {
            bs_entry *entry = (bs_entry *)task->jobs[i];

            entry->task = NULL;
            decide_next(self, entry, task->kind != BS_TASK_POLL);
        }
        if (task->kind == BS_TASK_POLL)
            /* Other filters of that Redis may have waited for this poll. */
            self->poll_ms = self->now_ms;
        *link = task->next;
        bs_task_free(task);
    }
    for (bs_job_table **link = &self->job_table->older; *link;) {
        bs_job_table *job_table = *link;

        if (job_table->unended > 0) {
            link = &job_table->older;
            continue;
        }
        *link = job_table->older;
        bs_job_table_free(job_table);
    }
}

/* Gives the entry's job to `*task`. If that is NULL, first makes a task for up to `most_jobs`. */
static void assign(bs_scheduler *self, bs_entry *entry, bs_task **task, bs_task_kind kind,
                   size_t most_jobs)
{
    bs_error err;

    entry->poll_ms = 0;
    if (kind != BS_TASK_POLL)
        leave_line(entry);
    if (!*task)
        *task = bs_task_new(kind, most_jobs, &err);
    if (*task) {
        (*task)->jobs[(*task)->count++] = &entry->job;
        entry->task = *task;
        return;
    }
    bs_job_fail(&entry->job, &err);
    decide_next(self, entry, false);
}

static void launch(bs_scheduler *self, bs_task *task)
{
    if (!task)
        return;
    task->next = self->tasks;
    self->tasks = task;
    bs_task_start(task);
}

/* Each Redis has at most one poll at a time, so a Redis that hangs holds up only its own filters.
 * Returns the index in `polls` of the poll for this filter's Redis, or else the first free
 * index. */
static size_t find_poll(bs_task *const *polls, const bs_spec *spec)
{
    size_t at = 0;

    while (at < MOST_POLLS && polls[at]
           && polls[at]->jobs[0]->spec->redis_settings != spec->redis_settings)
        at++;
    return at;
}

static void start_polls(bs_scheduler *self)
{
    bs_task *polls[MOST_POLLS] = {0};
    size_t running = 0;

    for (bs_task *task = self->tasks; task; task = task->next)
        if (task->kind == BS_TASK_POLL)
            polls[running++] = task;
    self->poll_ms = INT64_MAX;
    for (size_t i = 0; i < self->job_table->count; i++) {
        bs_entry *entry = &self->job_table->entries[i];

        if (entry->poll_ms == 0)
            continue;
        if (entry->poll_ms > self->now_ms) {
            self->poll_ms = bs_sooner(self->poll_ms, entry->poll_ms);
        } else if (entry->job.forced || self->options->dry_run) {
            entry->job.result = BS_JOB_DUE;
            decide_next(self, entry, false);
        } else {
            const size_t at = find_poll(polls, entry->job.spec);

            if (at >= running && at < MOST_POLLS)
                assign(self, entry, &polls[at], BS_TASK_POLL, self->job_table->count - i);
        }
    }
    while (running < MOST_POLLS)
        launch(self, polls[running++]);
}

/* Cancels each parked rebuild that was told to stop, or that got no thread in time. Nothing renews
 * the lease of a parked rebuild, so it cannot wait for long rebuilds to end. */
static void abandon_parked(bs_scheduler *self)
{
    bs_task *task = NULL;

    for (const bs_task *other = self->tasks; other; other = other->next)
        if (other->kind == BS_TASK_ABANDON)
            return;
    for (bs_entry *next, *entry = TAILQ_FIRST(&self->lines[PARKED].entries); entry; entry = next) {
        const int64_t by_ms = entry->job.rebuild->resume_by_ms;

        next = TAILQ_NEXT(entry, in_line);
        entry->was_abandoned = entry->job.stop || by_ms <= self->now_ms;
        if (entry->was_abandoned)
            assign(self, entry, &task, BS_TASK_ABANDON, self->lines[PARKED].length);
        else
            self->wake_ms = bs_sooner(self->wake_ms, by_ms);
    }
    launch(self, task);
}

/* Returns the number of busy work threads, and adds to `waiting` those that only wait for the
 * application's transactions. It also stops the followers that belong to a config from before a
 * reload. */
static size_t count_work_threads(const bs_scheduler *self, size_t *waiting)
{
    size_t threads = 0;

    for (const bs_task *task = self->tasks; task; task = task->next) {
        bs_entry *entry = (bs_entry *)task->jobs[0];
        const int64_t waiting_from_ms = entry->job.waiting_from_ms;

        if (task->kind == BS_TASK_WORK && !entry->job.following) {
            threads++;
            *waiting += waiting_from_ms != 0 && waiting_from_ms <= self->now_ms;
        } else if (task->kind == BS_TASK_WORK && entry->job_table != self->job_table) {
            entry->job.stop = true;
        }
    }
    return threads;
}

static bool is_ready(bs_scheduler *self, const bs_entry *entry)
{
    if (entry->task)
        return false;

    const bs_rebuild *parked = entry->job.rebuild;
    if (parked && parked->resume_from_ms > self->now_ms) {
        self->wake_ms = bs_sooner(self->wake_ms, parked->resume_from_ms);
        return false;
    }
    return !parked || (!entry->job.stop && parked->resume_by_ms > self->now_ms);
}

static void start_work(bs_scheduler *self)
{
    const size_t concurrency = self->job_table->config->concurrency;
    const bs_line *lines = self->lines;
    size_t waiting = 0;
    size_t threads = count_work_threads(self, &waiting);

    for (size_t line = 0; line < LINES; line++) {
        /* One long transaction of the application can hold up every rebuild, and must not delay the
         * work that restores absent members. So threads that only wait count against OTHERS
         * alone. */
        const size_t most = concurrency + (line == OTHERS ? 0 : waiting);

        for (bs_entry *next, *entry = TAILQ_FIRST(&lines[line].entries); entry && threads < most;
             entry = next) {
            const bool others_wait =
                threads + lines[REPAIRS].length + lines[URGENT].length + lines[OTHERS].length
                    > concurrency
                || lines[PARKED].length > 0;
            bs_task *task = NULL;

            next = TAILQ_NEXT(entry, in_line);
            if (!is_ready(self, entry) || !bs_claim_take(&entry->job.claim, self->now_ms))
                continue;
            assign(self, entry, &task, BS_TASK_WORK, 1);
            if (task)
                task->may_park =
                    others_wait && !entry->was_abandoned && lines[PARKED].length < MOST_PARKED;
            launch(self, task);
            threads++;
        }
    }
    if (threads >= concurrency && lines[REPAIRS].length + lines[URGENT].length > 0)
        self->wake_ms = bs_sooner(self->wake_ms, self->now_ms + WAITERS_POLL_MS);
}

bool bs_scheduler_step(bs_scheduler *self, int64_t *wait_ms)
{
    self->now_ms = bs_clock_ms();
    /* At the latest, so that a claim can measure its server again. */
    self->wake_ms = self->now_ms + BS_POLL_MS;
    collect_ended(self);
    if (self->poll_ms <= self->now_ms)
        start_polls(self);
    abandon_parked(self);
    start_work(self);
    self->wake_ms =
        bs_sooner(bs_sooner(self->wake_ms, self->poll_ms), bs_pg_close_left(self->now_ms));
    *wait_ms = self->wake_ms - bs_sooner(self->wake_ms, bs_clock_ms());
    return self->job_table->unended > 0 || self->job_table->older;
}

static bool is_in_flight(const bs_entry *entry)
{
    if (entry->task)
        return entry->task->kind != BS_TASK_POLL && !entry->job.following;
    return entry->job.result == BS_JOB_PARKED;
}

/* Stops every job, except the rebuilds in progress of the filters that `successor` also has.
 * `successor` is NULL at shutdown. */
static void stop_old_jobs(bs_scheduler *self, const bs_job_table *successor)
{
    for (bs_task *task = self->tasks; task; task = task->next)
        task->stop = true;
    for (bs_job_table *job_table = self->job_table; job_table; job_table = job_table->older) {
        for (bs_entry *entry = job_table->entries; entry < job_table->entries + job_table->count;
             entry++) {
            const bs_bytes name = bs_text(entry->job.spec->name);
            bs_entry *new_entry =
                successor ? (bs_entry *)bs_index_get(&successor->by_name, name) : NULL;

            if (entry->ended || entry->job.stop || (new_entry && is_in_flight(entry)))
                continue;
            if (new_entry && entry->job.forced)
                new_entry->job.forced = true;
            entry->job.stop = true;
            if (!entry->task)
                decide_next(self, entry, false);
        }
    }
}

static void start_table(bs_scheduler *self, bs_job_table *job_table)
{
    job_table->older = self->job_table;
    self->job_table = job_table;
    bs_budget_set_filters(self->budget, job_table->count);
    for (size_t i = 0; i < job_table->count; i++) {
        job_table->entries[i].job.result = BS_JOB_DUE; /* until a poll shows otherwise */
        poll_after(self, &job_table->entries[i], 0);
    }
}

bool bs_scheduler_switch(bs_scheduler *self, bs_config *config, bs_error *err)
{
    bs_job_table *job_table = bs_job_table_new(config, self->options, self->budget, err);

    if (!job_table) {
        bs_config_free(config);
        return false;
    }
    job_table->owned = config;
    stop_old_jobs(self, job_table);
    start_table(self, job_table);
    return true;
}

void bs_scheduler_stop(bs_scheduler *self)
{
    stop_old_jobs(self, NULL);
}

bs_scheduler *bs_scheduler_new(const bs_job_options *options, const bs_config *config,
                               bs_error *err)
{
    bs_scheduler *self = bs_alloc(1, sizeof *self, err);

    if (!self)
        return NULL;
    self->options = options;
    self->started_ms = self->now_ms = bs_clock_ms();
    for (size_t line = 0; line < LINES; line++)
        TAILQ_INIT(&self->lines[line].entries);
    self->budget = bs_budget_new(bs_cgroup_memory(""), bs_signals_wake, err);

    bs_job_table *job_table =
        self->budget ? bs_job_table_new(config, options, self->budget, err) : NULL;
    if (!job_table) {
        (void)bs_scheduler_close(self);
        return NULL;
    }
    for (bs_entry *entry = job_table->entries; entry < job_table->entries + job_table->count;
         entry++)
        entry->job.forced =
            options->rebuild_all || bs_words_have(&options->rebuild, entry->job.spec->name);
    start_table(self, job_table);
    return self;
}

bs_exit bs_scheduler_close(bs_scheduler *self)
{
    if (!self)
        return BS_EXIT_OK;

    const bs_exit status = self->status;
    bs_job_table_free(self->job_table);
    bs_budget_free(self->budget);
    free(self);
    return status;
}
