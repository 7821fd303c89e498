/* Finding the file and reading it. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "config/loader.h"

static const char local_path[] = "bloomswap.yaml";
static const char system_path[] = "/etc/bloomswap/bloomswap.yaml";

/* A file that exists but cannot be read is an error, and no reason to try the next. */
static bool is_absent(const char *path)
{
    return access(path, F_OK) != 0 && errno == ENOENT;
}

static const char *default_path(bs_error *err)
{
    const char *named = getenv("BLOOMSWAP_CONFIG");

    if (named && *named)
        return named;
    if (!is_absent(local_path))
        return local_path;
    if (!is_absent(system_path))
        return system_path;
    bs_error_set(err, BS_ERR_CONFIG,
                 "name one with -c FILE or $BLOOMSWAP_CONFIG; config/bloomswap.yaml is an example",
                 "no config file: neither ./%s nor %s exists", local_path, system_path);
    return NULL;
}

static bool unreadable(const char *path, int code, bs_error *err)
{
    return bs_fail(err, BS_ERR_CONFIG,
                   code == EACCES ? "let the user that runs bloomswap read it"
                                  : "give the path of a YAML file to -c or $BLOOMSWAP_CONFIG",
                   "cannot read %s: %s", path, strerror(code));
}

/* Stops just past the limit, which the parser then reports. The file may be a pipe. */
static bool read_file(const char *path, bs_buffer *text, bs_error *err)
{
    FILE *file = fopen(path, "rbe");
    char chunk[BUFSIZ];

    if (!file)
        return unreadable(path, errno, err);
    while (!feof(file) && !ferror(file) && !text->failed
           && text->size <= (size_t)BS_CONFIG_MAX_FILE_MIB << 20)
        bs_buffer_append(text, chunk, fread(chunk, 1, sizeof chunk, file));

    bool ok = ferror(file) ? unreadable(path, errno, err) : bs_buffer_ok(text, err);
    (void)fclose(file);
    return ok;
}

bs_config *bs_config_load(const char *path, bs_unset_rule rule, bs_error *err)
{
    BS_SCOPED(bs_buffer) text = {0};

    if (!path)
        path = default_path(err);
    if (!path || !read_file(path, &text, err))
        return NULL;
    return bs_config_parse(path, bs_buffer_bytes(&text), rule, err);
}
