/* Puts a filter's trigger in place, or takes it away. Either may be repeated. */
#ifndef BS_CAPTURE_TRIGGER_INSTALL_H
#define BS_CAPTURE_TRIGGER_INSTALL_H

#include "capture/kind.h"
#include "source/settings.h"

typedef struct {
    const bs_source_spec *source;
    const bs_capture_spec *capture;
    bool execute; /* false: only compose the SQL, and change nothing */
} bs_installation;

/* Both functions append their SQL, which is one statement, and run it if `execute` is set. */
bool bs_trigger_install(const bs_installation *what, bs_buffer *statement, bs_error *err);
bool bs_trigger_uninstall(const bs_installation *what, bs_buffer *statement, bs_error *err);

#endif
