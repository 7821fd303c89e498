#include "capture/kind.h"

extern const bs_add_capture bs_journal_capture, bs_monitor_capture;
extern const bs_row_capture bs_trigger_capture, bs_column_capture, bs_reread_capture;

/* A row's place is part of the stored digest of a filter's settings, so a new one goes last. */
const bs_capture_kind bs_capture_kinds[] = {
    {.name = "none"},
    {.name = "journal", .adds = &bs_journal_capture},
    {.name = "trigger", .rows = &bs_trigger_capture},
    {.name = "column", .rows = &bs_column_capture},
    {.name = "reread", .rows = &bs_reread_capture},
    {0},
};

const bs_capture_kind *bs_capture_kind_find(const char *name)
{
    for (const bs_capture_kind *kind = bs_capture_kinds; kind->name; kind++)
        if (strcmp(kind->name, name) == 0)
            return kind;
    return NULL;
}

const bs_add_capture *bs_capture_spec_adds(const bs_capture_spec *spec)
{
    return spec->monitor ? &bs_monitor_capture : spec->kind->adds;
}

bool bs_capture_spec_needs_install(const bs_capture_spec *spec)
{
    return spec->kind->rows && spec->kind->rows->needs_install;
}

const bs_fence *bs_capture_spec_fence(const bs_capture_spec *spec)
{
    const bs_row_capture *rows = spec->kind->rows;

    return rows && spec->max_pause_ms > 0 && !spec->monitor ? rows->fence : NULL;
}
