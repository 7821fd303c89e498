#include "runtime/startup.h"

int64_t bs_startup_ends_ms;
