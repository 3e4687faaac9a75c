/* Ports in JSON: by name alone, or with all that the table of fields has on them. */
#pragma once

#include "ui/report/json_writer.h"
#include "ui/report/report.h"

/* Puts "guid" and "port" in the open object. Both are null for a NULL port. */
void json_put_port_key(struct json *json, const struct port *port);
/* Puts those and "node". */
void json_put_port_name(struct json *json, const struct port *port);
/* Puts an object of those three, or null for a NULL port. */
void json_put_port(struct json *json, const char *key, const struct port *port);

/* The list is long, so it spills into `out` as it grows. */
void json_put_ports(struct json *json, const char *key, const struct report *report, FILE *out);
