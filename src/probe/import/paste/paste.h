/*
 * A file as a mail, a terminal or a parallel shell has left it, turned into each host's clean
 * lines. paste.c decodes it, thread_order.c puts the oldest mail first, paste_hosts.c finds whose
 * each line is, and wrapped_rows.c joins rows.c joins rows.
 */
#pragma once

#include "probe/import/paste/paste_lines.h"

/* It fails, with the file's error set, past a limit. The paste must be released either way. */
bool paste_read(struct paste *paste, struct text_file *file);
void paste_release(struct paste *paste);
/* Whether a parallel shell ran the command. */
bool paste_is_parallel(const struct paste *paste);
/* The part's lines, under their first numbers. The caller closes the result. */
struct text_file paste_open_part(const struct paste *paste, const struct paste_part *part);
