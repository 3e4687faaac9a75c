/*
 * The shapes of rows. Unlike a regular expression, a pattern also tells whether a text could be the
 * beginning of a row. Letters match in either case, and these have a meaning:
 *
 *     blank   one or more blanks        %d   digits              %w   letters, digits and _
 *     ~       any blanks, or none       %x   hexadecimal digits  %.   dots
 *     {a|b}   either                    %f   digits and points   %|   a bar
 *     {a}*    any number of a           %s   any text without " or [, up to the pattern's next byte
 */
#pragma once

enum row_fit { ROW_NONE, ROW_BEGUN, ROW_WHOLE };

enum row_fit row_pattern_fit(const char *pattern, const char *text);
