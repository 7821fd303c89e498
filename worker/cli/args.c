#include "cli/args.h"

#include <ctype.h>
#include <stdlib.h>

#include "output/suggest.h"

const bs_flag_info bs_flags[BS_FLAG_COUNT] = {
    [BS_FLAG_REBUILD] = {"--rebuild", NULL, "NAME", "rebuild this filter now; repeatable"},
    [BS_FLAG_REBUILD_ALL] = {"--rebuild-all", NULL, NULL, "rebuild every filter now"},
    [BS_FLAG_DAEMON] = {"--daemon", NULL, NULL, "stay up and follow the schedules"},
    [BS_FLAG_DRY_RUN] = {"--dry-run", NULL, NULL, "read and build, but write nothing"},
    [BS_FLAG_ALLOW] = {"--allow", NULL, "GUARD", "lift one guard; repeatable"},
    [BS_FLAG_OFFLINE] = {"--offline", NULL, NULL, "check the config alone"},
    [BS_FLAG_LIST] = {"--list", NULL, NULL, "print the absent members, and nothing else"},
    [BS_FLAG_HEX] = {"--hex", NULL, NULL, "members are written in hex"},
    [BS_FLAG_ECHO] = {"--echo", NULL, NULL, "print each member once it is added"},
    [BS_FLAG_PRINT] = {"--print", NULL, NULL, "print the SQL, and change nothing"},
    [BS_FLAG_PROMETHEUS] = {"--prometheus", NULL, NULL, "print metrics, for a textfile collector"},
    [BS_FLAG_LISTEN] = {"--listen", NULL, "ADDRESS", "stay up and serve the metrics there"},
    [BS_FLAG_POSTGRES] = {"--postgres", NULL, "URL", "each database; by default $DATABASE_URL"},
    [BS_FLAG_REDIS] = {"--redis", NULL, "URL", "the Redis; by default $REDIS_URL"},
    [BS_FLAG_KEY] = {"--key", NULL, "KEY", "also try this key, or name a new one; repeatable"},
    [BS_FLAG_TABLE] = {"--table", NULL, "TABLE", "try only this table, view or pattern"},
    [BS_FLAG_MEMBER] = {"--member", NULL, "SQL", "try only this column or expression"},
    [BS_FLAG_CONFIG] = {"--config", "-c", "FILE", "the config to use"},
    [BS_FLAG_JSON] = {"--json", NULL, NULL, "print results and logs as lines of JSON"},
    [BS_FLAG_QUIET] = {"--quiet", "-q", NULL, "show only warnings and errors"},
    [BS_FLAG_VERBOSE] = {"--verbose", "-v", NULL, "log each step"},
    [BS_FLAG_HELP] = {"--help", "-h", NULL, "show help; with a command, that command's"},
    [BS_FLAG_VERSION] = {"--version", "-V", NULL, "show the version"},
};

static const bs_flag conflicts[][2] = {
    {BS_FLAG_DAEMON, BS_FLAG_DRY_RUN},  {BS_FLAG_QUIET, BS_FLAG_VERBOSE},
    {BS_FLAG_PROMETHEUS, BS_FLAG_JSON}, {BS_FLAG_PROMETHEUS, BS_FLAG_LISTEN},
    {BS_FLAG_LIST, BS_FLAG_JSON},
};

enum { LONGEST_FLAG = 64 };

typedef struct {
    bs_args *args;
    const bs_command *const *commands;
    const char *const *argv;
    int argc;
    int at; /* the current argument */
    bool flags_ended;
} parser;

static bool take_command(const parser *self, const char *word, bs_error *err)
{
    const char *names[BS_MAX_KNOWN_WORDS + 1] = {0};

    self->args->command_named = true;
    for (size_t i = 0; i < BS_MAX_KNOWN_WORDS && self->commands[i]; i++) {
        names[i] = self->commands[i]->name;
        if (strcmp(word, names[i]) == 0) {
            self->args->command = self->commands[i];
            return true;
        }
    }
    bs_error_set(err, BS_ERR_CONFIG, "", "unknown command \"%s\"", word);
    bs_suggest_remedy(err, word, names);
    return false;
}

static bool take_operand(parser *self, const char *word, bs_error *err)
{
    bs_args *args = self->args;

    if (!args->command_named && (strcmp(word, "help") == 0 || strcmp(word, "version") == 0)) {
        args->flags |= 1U << (*word == 'h' ? BS_FLAG_HELP : BS_FLAG_VERSION);
        return true;
    }
    if (!args->command_named)
        return take_command(self, word, err);
    if (!self->flags_ended && args->operands.count > 0 && strcmp(word, "-") == 0) {
        if (args->stdin_at != SIZE_MAX)
            return bs_fail(err, BS_ERR_CONFIG, "put -- before a member that is a dash",
                           "\"-\" is given twice, and there is one standard input");
        args->stdin_at = args->operands.count;
    }
    args->operands.items[args->operands.count++] = word;
    return true;
}

static bool take_guard(bs_args *args, const char *word, bs_error *err)
{
    for (unsigned guard = 0; guard < BS_GUARD_COUNT; guard++) {
        if (strcmp(word, bs_guard_names[guard]) == 0) {
            args->allow |= 1U << guard;
            return true;
        }
    }
    bs_error_set(err, BS_ERR_CONFIG, "", "unknown guard \"%s\"", word);
    bs_suggest_remedy(err, word, bs_guard_names);
    return false;
}

static bool take_value(bs_args *args, bs_flag flag, const char *value, bs_error *err)
{
    if (flag == BS_FLAG_ALLOW)
        return take_guard(args, value, err);
    if (flag == BS_FLAG_REBUILD || flag == BS_FLAG_KEY || flag == BS_FLAG_POSTGRES) {
        bs_words *words = flag == BS_FLAG_KEY        ? &args->keys
                          : flag == BS_FLAG_POSTGRES ? &args->databases
                                                     : &args->rebuild;

        words->items[words->count++] = value;
        return true;
    }
    if (args->values[flag])
        return bs_fail(err, BS_ERR_CONFIG, "give it once", "%s is given twice",
                       bs_flags[flag].name);
    args->values[flag] = value;
    return true;
}

static bool reject_flag(const parser *self, const char *name, bs_error *err)
{
    const char *names[BS_FLAG_COUNT + 1] = {0};

    for (size_t i = 0; i < BS_FLAG_COUNT; i++)
        names[i] = bs_flags[i].name + strlen("--");
    if (self->args->command->takes_members)
        bs_error_set(err, BS_ERR_CONFIG, "put -- before members that begin with a dash",
                     "argument %d is not a known flag", self->at);
    else
        bs_error_set(err, BS_ERR_CONFIG, "see bloomswap --help", "unknown flag %s", name);

    /* Names are compared without their dashes, which would make every flag look like every
     * other. */
    const char *nearest = bs_suggest(name + strspn(name, "-"), names);
    if (nearest)
        bs_error_remedy(err, "did you mean \"--%s\"?", nearest);
    return false;
}

/* Returns BS_FLAG_COUNT if no flag has this name. */
static bs_flag find_flag(const char *name)
{
    bs_flag flag = 0;

    for (; flag < BS_FLAG_COUNT; flag++) {
        const bs_flag_info *info = &bs_flags[flag];

        if (strcmp(name, info->name) == 0
            || (info->short_name && strcmp(name, info->short_name) == 0))
            break;
    }
    return flag;
}

/* A lone dash and a negative number are operands. */
static bool looks_like_flag(const char *word)
{
    return word[0] == '-' && word[1] != '\0'
           && !isdigit((unsigned char)word[word[1] == '.' ? 2 : 1]);
}

static bool take_flag(parser *self, const char *word, bs_error *err)
{
    size_t length = strcspn(word, "=");
    const char *value = word[length] ? word + length + 1 : NULL;
    char name[LONGEST_FLAG] = "";

    memcpy(name, word, bs_min(length, sizeof name - 1));
    bs_flag flag = find_flag(name);
    if (flag == BS_FLAG_COUNT)
        return reject_flag(self, name, err);

    const char *wanted = bs_flags[flag].value;
    self->args->flags |= 1U << flag;
    if (!wanted)
        return !value || bs_fail(err, BS_ERR_CONFIG, "write it alone", "%s takes no value", name);
    if (!value && self->at + 1 < self->argc && !looks_like_flag(self->argv[self->at + 1]))
        value = self->argv[++self->at];
    if (!value || !*value) {
        bs_error_set(err, BS_ERR_CONFIG, "", "%s needs a value", name);
        bs_error_remedy(err, "write %s %s", name, wanted);
        return false;
    }
    return take_value(self->args, flag, value, err);
}

static bool take_word(parser *self, bs_error *err)
{
    const char *word = self->argv[self->at];

    if (self->flags_ended || !looks_like_flag(word))
        return take_operand(self, word, err);
    if (strcmp(word, "--") != 0)
        return take_flag(self, word, err);
    self->flags_ended = true;
    return true;
}

static bool see_help(const bs_command *command, bs_error *err)
{
    bs_error_remedy(err, "see bloomswap %s --help", command->name);
    return false;
}

static bool check_flags(const bs_args *args, bs_error *err)
{
    const bs_command *command = args->command;
    bs_flag_set foreign = args->flags & ~(command->flags | BS_GLOBAL_FLAGS);

    if (foreign) {
        bs_error_set(err, BS_ERR_CONFIG, "", "%s is not a flag of %s",
                     bs_flags[__builtin_ctz(foreign)].name, command->name);
        return see_help(command, err);
    }
    for (size_t i = 0; i < BS_COUNT(conflicts); i++) {
        if (bs_args_has(args, conflicts[i][0]) && bs_args_has(args, conflicts[i][1]))
            return bs_fail(err, BS_ERR_CONFIG, "leave one of them out", "%s does not go with %s",
                           bs_flags[conflicts[i][0]].name, bs_flags[conflicts[i][1]].name);
    }
    return true;
}

static bool check_operands(const bs_args *args, bs_error *err)
{
    const bs_command *command = args->command;

    if (args->operands.count < command->min_operands) {
        bs_error_set(err, BS_ERR_CONFIG, "", "%s needs %s", command->name, command->operands);
        return see_help(command, err);
    }
    if (args->operands.count <= command->max_operands)
        return true;
    bs_error_set(err, BS_ERR_CONFIG, "", "%s takes %s", command->name,
                 command->operands ? command->operands : "no arguments");
    if (!(command->flags & 1U << BS_FLAG_REBUILD))
        return see_help(command, err);
    bs_error_remedy(err, "to name a filter, write --rebuild NAME");
    return false;
}

bool bs_args_parse(bs_args *args, const bs_command *const *commands, int argc,
                   const char *const *argv, bs_error *err)
{
    parser self = {.args = args, .commands = commands, .argv = argv, .argc = argc};
    bs_error later;
    bool ok = true;

    *args = (bs_args){.command = commands[0], .stdin_at = SIZE_MAX};
    /* The four lists share one allocation, and each has room for every argument. */
    args->operands.items = bs_alloc(4 * (size_t)argc, sizeof *argv, err);
    if (!args->operands.items)
        return false;
    args->rebuild.items = args->operands.items + argc;
    args->keys.items = args->rebuild.items + argc;
    args->databases.items = args->keys.items + argc;

    /* Parsing goes on past the first error, because a later --json decides how that error is
     * printed. */
    for (self.at = 1; self.at < argc; self.at++)
        ok = take_word(&self, ok ? err : &later) && ok;
    if (!ok || bs_args_has(args, BS_FLAG_HELP) || bs_args_has(args, BS_FLAG_VERSION))
        return ok;
    return check_flags(args, err) && check_operands(args, err);
}

void bs_args_free(bs_args *args)
{
    free(args->operands.items);
    *args = (bs_args){0};
}
