/* A large history takes most of a second to read and assess, so a child does it for the screen. */
#pragma once

#include "ui/history/sheet.h"

#include <sys/types.h>

/* It runs in the child. It returns false if there is no history of this fabric to be had. */
typedef bool sheet_maker(const void *context, struct history_sheet *sheet);

/* All zeros is idle. */
struct sheet_reader {
    pid_t child;
    int descriptor; /* it is readable when there is something for `sheet_reader_continue` */
    VECTOR(char) bytes;
};

bool sheet_reader_begin(struct sheet_reader *reader, sheet_maker *make, const void *context);
/* Takes what has arrived, without waiting. It returns false once that is all. */
bool sheet_reader_continue(struct sheet_reader *reader);
/* Stops the child, and returns whether it had sent a whole sheet. The caller frees its entries. */
bool sheet_reader_end(struct sheet_reader *reader, struct history_sheet *sheet);
