/* Puts a filter's trigger in place, or takes it away. Either may be repeated. */
#ifndef BS_CAPTURE_TRIGGER_INSTALL_H
#define BS_CAPTURE_TRIGGER_INSTALL_H

#include "base/bytes.h"
#include "source/settings.h"

typedef struct {
    const char *name; /* the filter's */
    const bs_source_spec *source;
    int64_t max_pause_ms; /* the longest that one try may hold writers */
    bool removals;        /* as in bs_capture_setup */
    bool execute;         /* else the database is only read */
} bs_installation;

/* Each appends its SQL, which is one statement. */
bool bs_trigger_install(const bs_installation *what, bs_buffer *statement, bs_error *err);
bool bs_trigger_uninstall(const bs_installation *what, bs_buffer *statement, bs_error *err);

#endif
