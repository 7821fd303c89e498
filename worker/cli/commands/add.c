#include <unistd.h>

#include "cli/command.h"
#include "cli/members.h"
#include "inspect/lookup.h"
#include "output/output.h"

static bool add_all(bs_session *session, bs_members *members, bool echo, bs_error *err)
{
    const bs_batch *batch;

    while ((batch = bs_members_next(members, err)) && batch->count > 0) {
        bs_buffer lines = {0};

        if (!bs_lookup_add(session, batch->members, batch->count, err))
            return false;
        for (size_t i = 0; echo && i < batch->count; i++)
            bs_batch_append_line(batch, i, "added", &lines);
        (void)bs_output_write(&lines);
    }
    return batch != NULL;
}

static bs_exit add(const bs_args *args, const bs_spec *spec)
{
    bs_error err = {0};
    bs_members *members = bs_members_new(args, STDIN_FILENO, &err);
    bs_session *session = members ? bs_session_new(spec, (bs_observer){0}, NULL, &err) : NULL;
    const bool ok = session && add_all(session, members, bs_args_has(args, BS_FLAG_ECHO), &err);

    bs_session_free(session);
    bs_members_free(members);
    return ok ? BS_EXIT_OK : bs_command_fail(spec->name, &err);
}

const bs_command bs_command_add = {
    .name = "add",
    .operands = "NAME MEMBER...",
    .summary = "add members to a live filter",
    .details = "Adds members to the live filter as an application would. It prints nothing,\n"
               "unless --echo asks for a line for each member: added, a tab, the member.\n"
               "A member that is not in PostgreSQL too is gone after the next rebuild.\n"
               "\"-\" reads members from standard input, one a line. After \"--\", every\n"
               "argument is a member.\n",
    .flags = 1U << BS_FLAG_HEX | 1U << BS_FLAG_ECHO,
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .takes_members = true,
    .uses_only_redis = true,
    .run_filter = add,
};
