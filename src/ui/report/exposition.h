/* The numbers and labels of Prometheus's text format. */
#pragma once

#include "ui/report/buffer.h"
#include "ui/report/value.h"

void exposition_add_number(struct buffer *buffer, struct value value);
/* `before` is the brace that opens the labels, or a comma. An absent value adds nothing. */
void exposition_add_label(struct buffer *buffer, char before, const char *name, struct value value);
