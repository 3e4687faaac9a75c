/* The lines of JSON that the --on-incident command reads. */
#pragma once

#include "core/findings/findings.h"
#include "ui/report/buffer.h"

struct incident_line {
    micros wall;
    const char *subnet;
    enum severity severity;
    const char *cause;   /* of its end; NULL for its beginning */
    const char *finding; /* a JSON object */
};

void incident_line_add(struct buffer *lines, const struct incident_line *line);
/* Gives a listed finding's object, as a report has it. The caller frees it. */
char *incident_finding_json(const struct fabric *fabric, const struct finding *finding);
/* Whether text that was read from a file is one JSON object. */
bool incident_finding_is_valid(const char *text);
