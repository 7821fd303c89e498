/* Explains YAML syntax errors, and refuses characters that only look like ASCII. No error quotes
 * the file, which may hold passwords. */
#ifndef BS_CONFIG_SYNTAX_H
#define BS_CONFIG_SYNTAX_H

#include "config/loader.h"

struct yaml_parser_s;

/* Fills the error for a parser that has failed on `text`. */
void bs_syntax_explain(bs_loader *loader, const struct yaml_parser_s *parser, bs_bytes text);

/* Refuses %TAG lines. Tags mean nothing here, and libyaml takes quadratic time over a run of them
 * before it yields any event, so no other limit could stop it. `view` is from bs_comment_view. */
bool bs_syntax_check_directives(bs_loader *loader, bs_bytes view);

/* Refuses a curly quote or an odd space outside quotes. YAML would keep it, and the filter might go
 * to a key that nobody reads. */
bool bs_syntax_check_lookalikes(bs_loader *loader, size_t line, bs_bytes text);

#endif
