/* The table of options, from which the command line is read and the help is printed. */
#pragma once

#include "app/options.h"

#include <stdio.h>

bool command_line_parse(struct options *options, int argc, char **argv, struct text *error);
void command_line_print_help(FILE *out, bool all);
