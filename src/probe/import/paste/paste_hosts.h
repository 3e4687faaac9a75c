/* Finds whose each line of a paste is, from prompts and from what parallel shells print. */
#pragma once

#include "probe/import/paste/paste_lines.h"

/* Fills in the parts, and takes the labels off the lines. It fails past a limit. */
bool paste_find_hosts(struct paste *paste, struct text_file *file);

enum host_failure { HOST_SAYS_NOTHING, HOST_UNREACHED, HOST_LACKS_COMMAND, HOST_COMMAND_FAILED };

/* What a line of ssh's, of a shell's or of a parallel shell's says about a host. */
enum host_failure host_failure_in(const char *line);
