/* Remedies for the ways in which YAML is usually mistyped. The file's text is never quoted. */
#ifndef BS_CONFIG_SYNTAX_H
#define BS_CONFIG_SYNTAX_H

#include "config/loader.h"

struct yaml_parser_s;

/* Fills the error for a parser that has failed on `text`. */
void bs_syntax_explain(bs_loader *loader, const struct yaml_parser_s *parser, bs_bytes text);

/* Refuses %TAG lines. Tags mean nothing here, and libyaml takes quadratic time over a run of them
 * before it yields any event, so no other limit could stop it. */
bool bs_syntax_check_directives(bs_loader *loader, bs_bytes text);

/* Refuses an unquoted scalar that is valid YAML but does not mean what it appears to. */
bool bs_syntax_check_plain(bs_loader *loader, size_t line, const char *text);

#endif
