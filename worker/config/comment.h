/* YAML starts a comment at " #", even in the middle of SQL or of a password. libyaml drops
 * comments, so these look at the file itself. */
#ifndef BS_CONFIG_COMMENT_H
#define BS_CONFIG_COMMENT_H

#include "config/loader.h"

/* Makes a view of the file with one byte for each character, since libyaml gives positions in
 * characters. Every line break becomes \n, and any other character beyond ASCII becomes ?. The view
 * lives in the loader's memory. */
bool bs_comment_view(bs_loader *loader, bs_bytes text, bs_bytes *view);

/* In the next two functions, `after` points into the view, at the end of a scalar. */

/* PostgreSQL's JSON operators #>, #>> and #- look like comments to YAML. If a comment after the
 * scalar starts with one, returns its line, and otherwise 0. `line` is where the scalar ends. */
size_t bs_comment_cuts_sql(const char *after, size_t line);
/* Whether the scalar is the start of a URL, and the comment has the rest of its password. */
bool bs_comment_cuts_url(const char *scalar, const char *after);

/* Fills the error for a line from bs_comment_cuts_sql, and returns false. */
bool bs_comment_reject_sql(bs_loader *loader, size_t line);

#endif
