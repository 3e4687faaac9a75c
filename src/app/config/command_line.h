/* Feeds the command line to the table of options, and prints the help. */
#pragma once

#include "app/config/config.h"

#include <stdio.h>

/* The config has been initialised, and points into `argv` afterwards. */
bool command_line_parse(struct config *config, int argc, char **argv, struct text *error);
/* Whether --check or --format json is there, even on a command line that could not be parsed. */
bool command_line_has_check(char **argv);
bool command_line_has_json(char **argv);
void command_line_print_help(FILE *out, bool all);
