#include "ui/report/incident_line.h"

#include "ui/report/json_writer.h"
#include "ui/report/report.h"

#include <json.h>
#include <stdlib.h>

void incident_line_add(struct buffer *lines, const struct incident_line *line)
{
    enum event_kind kind = line->cause ? EVENT_FINDING_ENDED : EVENT_FINDING_BEGAN;
    struct json json = json_start();
    json_begin_object(&json, NULL);
    json_put(&json, "kind", value_word(event_types[kind].name));
    json_put(&json, "time", value_seconds(line->wall));
    json_put(&json, "subnet", value_text(line->subnet));
    json_put(&json, "severity", value_word(severity_name(line->severity)));
    if (line->cause)
        json_put(&json, "cause", value_word(line->cause));
    json_put_written(&json, "finding", line->finding);
    json_end_object(&json);
    char *text = json_take_text(&json);
    buffer_add(lines, text);
    buffer_add_char(lines, '\n');
    free(text);
}

char *incident_finding_json(const struct fabric *fabric, const struct finding *finding)
{
    struct json json = json_start();
    json_put_finding(&json, &(struct view_state){fabric}, finding);
    return json_take_text(&json);
}

bool incident_finding_is_valid(const char *text)
{
    struct json_object *object = json_tokener_parse(text);
    bool is_valid = json_object_is_type(object, json_type_object);
    json_object_put(object);
    return is_valid;
}
