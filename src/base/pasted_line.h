/* A line that has come through a terminal, a web page or a mail. */
#pragma once

/*
 * Removes terminal codes and a mail's quoting, and turns no-break spaces into plain ones. It works
 * in place, and returns where the line now begins.
 */
char *pasted_line_clean(char *line);
