/* Writes a whole set of records to a history, as a made-up one needs. */
#pragma once

#include "core/history/records.h"

/* The folder must exist. Samples are kept by their hour. */
bool history_write_records(const char *folder, const struct history_records *records,
                           struct text *error);
