#include "rebuild/guard.h"

const char *const bs_guard_names[] = {"empty",    "shrink", "overwrite", "memory",
                                      "encoding", "resize", NULL};
