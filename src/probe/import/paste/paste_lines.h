/* The lines of a paste and the hosts that they are of, as paste.h describes. */
#pragma once

#include "base/text_file.h"

enum { MAX_PASTED_HOSTS = 50000 };

struct paste_line {
    char *text; /* without quoting or a host's label; NULL once it is joined to the line before */
    long number;
    uint32_t bytes, columns, margin; /* as it stood in the file; the margin is quoting and blanks */
    uint32_t quotes;                 /* the > signs in its margin */
    uint32_t mail;                   /* It changes where another mail, or a quotation, begins. */
    uint32_t age;                    /* how many mails back in a thread it was written */
    bool ends_in_blank, has_label;
};

/* The lines of one host. Those of no known host are parts too, with an empty name. */
struct paste_part {
    char *host;
    bool was_asked;      /* A parallel shell ran a command there, so it should have output. */
    const char *failure; /* what that shell said of it, or NULL */
    VECTOR(uint32_t) lines;
};

struct paste {
    const struct text_file *file;
    char *texts;
    VECTOR(struct paste_line) lines;
    VECTOR(struct paste_part *) parts;
    struct damage guessed_breaks; /* within names, where nothing tells whether a blank belongs */
    bool is_cut;                  /* the last line has no ending */
};
