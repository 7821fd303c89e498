#include <unistd.h>

#include "cli/command.h"
#include "cli/members.h"
#include "inspect/lookup.h"
#include "output/output.h"

typedef struct {
    const bs_spec *spec;
    bs_session *session; /* is opened for the first batch */
    bloomswap_answer answers[BS_BATCH_SIZE];
    bs_error last_error; /* the error of the previous batch; empty if that one went well */
    bs_exit status;
} lookup_state;

/* A failure makes only this batch's answers unavailable. The next batch tries again, so a program
 * that keeps this command running outlives an outage. */
static void look_up(lookup_state *self, const bs_batch *batch)
{
    bs_error err = {0};

    for (size_t i = 0; i < batch->count; i++)
        self->answers[i] = BLOOMSWAP_UNAVAILABLE;
    if (!self->session)
        self->session = bs_session_new(self->spec, (bs_observer){0}, NULL, &err);
    if (self->session
        && bs_lookup_contains(self->session, batch->members, batch->count, self->answers, &err)) {
        self->last_error.cause[0] = '\0';
        return;
    }
    if (strcmp(err.cause, self->last_error.cause) != 0)
        bs_log_error(self->spec->name, &err);
    self->last_error = err;
    self->status = bs_exit_worst(self->status, bs_exit_of_error(&err));
}

static bool print_answers(const bloomswap_answer *answers, const bs_batch *batch)
{
    static const char *const words[] = {
        [BLOOMSWAP_ABSENT] = "absent",
        [BLOOMSWAP_MAYBE] = "maybe",
        [BLOOMSWAP_UNAVAILABLE] = "unavailable",
    };
    bs_buffer lines = {0};

    for (size_t i = 0; i < batch->count; i++)
        bs_batch_append_line(batch, i, words[answers[i]], &lines);
    return bs_output_write(&lines);
}

static bs_exit contains(const bs_args *args, const bs_spec *spec)
{
    bs_error err = {0};
    lookup_state self = {.spec = spec};
    bs_members *members = bs_members_new(args, STDIN_FILENO, &err);
    const bs_batch *batch;

    if (!members)
        return bs_command_fail(NULL, &err);
    while ((batch = bs_members_next(members, &err)) && batch->count > 0) {
        look_up(&self, batch);
        if (!print_answers(self.answers, batch))
            break;
    }
    if (!batch)
        self.status = bs_exit_worst(self.status, bs_command_fail(spec->name, &err));
    bs_session_free(self.session);
    bs_members_free(members);
    return self.status;
}

const bs_command bs_command_contains = {
    .name = "contains",
    .operands = "NAME MEMBER...",
    .summary = "look members up in a live filter",
    .details = "Prints a line for each member: maybe, absent or unavailable, a tab, the member.\n"
               "Exits 1 if any is unavailable; absent is an answer, and exits 0.\n"
               "\"-\" reads members from standard input, one a line. After \"--\", every\n"
               "argument is a member.\n",
    .flags = 1U << BS_FLAG_HEX,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .takes_members = true,
    .uses_only_redis = true,
    .run_filter = contains,
};
