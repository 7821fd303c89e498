/* As much of SQL's spelling as it takes to see that YAML has damaged it. */
#ifndef BS_CONFIG_SQL_H
#define BS_CONFIG_SQL_H

#include <stdbool.h>

typedef struct {
    bool has_line_comment;
    bool unfinished; /* it ends inside a string, a quoted name, a block comment or brackets */
} bs_sql_outline;

bs_sql_outline bs_sql_outline_of(const char *sql);

#endif
