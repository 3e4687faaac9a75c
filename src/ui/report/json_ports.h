/* A report's ports as JSON, in the shape that the paths of the field table give them. */
#pragma once

#include "ui/report/json_writer.h"
#include "ui/report/report.h"

/* The list is long, so it spills into `out` as it grows. */
void json_put_ports(struct json *json, const char *key, const struct report *report, FILE *out);
