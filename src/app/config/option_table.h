/* Every option is a row of one table, from which it is read and its help is printed. */
#pragma once

#include "app/config/config.h"

#include <string.h>

struct option_type;

/* `field` is where the row says that the value goes. A failure says what the value must be. */
typedef bool option_reader(const struct option_type *type, void *field, const char *value,
                           struct text *error);

/* A row without a name is a heading in the help. */
struct option_type {
    const char *name;
    char letter;
    const char *value; /* its name in the help; NULL if it takes none, "[...]" if it may */
    option_reader *read;
    size_t offset;
    const char *help;
    uint64_t least, most;
    bool is_rare;   /* only --help-all and the man page have it */
    bool is_single; /* it names an input or a subject, so a second value is refused */
    bool is_secret; /* its value is wiped from the command line, which ps shows to every user */
    const char *second_value; /* if it takes two values: what to call them when one is missing */
};

extern const struct option_type option_types[];
extern const size_t option_count;

static inline bool option_needs_value(const struct option_type *type)
{
    return type->value && type->value[0] != '[';
}

/* A value such as "[DIR]" may be left out, and may also come as the next word. */
static inline bool option_takes_next_word(const struct option_type *type)
{
    return type->value && strncmp(type->value, "[=", 2) != 0;
}

/* Returns NULL if no option has that long name. */
const struct option_type *option_find(const char *name);
/* `value` is NULL for a flag, and must outlive the config. The caller adds the name to an error. */
bool option_set(struct config *config, const char *name, const char *value, struct text *error);
/* Checks the length of a list, and of each name in it. Any of `separators` parts the names. */
bool option_check_names(const char *list, const char *separators, size_t longest,
                        struct text *error);
