/* The text of the settings file: "name = value" on each line, with comments and headings. */
#pragma once

#include "base/path_name.h"
#include "core/base/text.h"

#define DEFAULT_SETTINGS "/etc/ibfabtop.conf"

struct settings_line {
    long number;
    char name[64];
    char *rest; /* all that follows the name, for `settings_file_value` */
};

struct settings_file {
    VECTOR(struct settings_line) lines;
    struct path_name folder; /* for relative paths; empty if the file is a pipe */
    struct text distrust;    /* how somebody else could have written it; empty if nobody could */
};

/* The caller releases the file even if this fails. No message repeats a value, which may be a key.
 */
bool settings_file_read(const char *path, struct settings_file *file, struct text *error);
void settings_file_release(struct settings_file *file);

/*
 * Takes the quotes and the comment off a value, in place. In a command only '#' begins a comment,
 * since ';' is the shell's.
 */
char *settings_file_value(char *rest, bool is_command);
/* Writes a value so that it is read back the same, and returns how many bytes that took. */
size_t settings_file_write_value(FILE *out, const char *value);
