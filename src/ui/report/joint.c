#include "ui/report/joint.h"

#include "ui/report/report.h"

#include <stdlib.h>
#include <string.h>

#define FOR_EACH_PART(each, joint) \
    for (struct joint_part *each = (joint)->parts; (each) < (joint)->parts + MAX_SUBNETS; (each)++)

FILE *joint_renew(struct joint *joint, const struct session *session)
{
    const size_t *incidents = session->view_state.shown.incidents;
    struct joint_part *part = &joint->parts[session->index];
    free(part->text);
    free(part->down_hosts.items);
    *part =
        (struct joint_part){.is_new = true, incidents[SEVERITY_ERROR], incidents[SEVERITY_WARNING]};
    down_hosts_add(&part->down_hosts, &session->view_state.shown, session->view_state.fabric);
    FILE *stream = open_memstream(&part->text, &part->size);
    if (!stream)
        abort(); /* as wherever else memory runs out */
    return stream;
}

bool joint_is_whole(const struct joint *joint, const struct session *any)
{
    FOR_EACH_SESSION (session, any)
        if (!joint->parts[session->index].is_new && !session->is_done &&
            session->fabric->phase != PHASE_LOST)
            return false;
    return true;
}

bool joint_has_news(const struct joint *joint)
{
    for (size_t i = 0; i < MAX_SUBNETS; i++)
        if (joint->parts[i].is_new)
            return true;
    return false;
}

static const char *line_after(const char *line)
{
    line += strcspn(line, "\n");
    return line + !!*line;
}

/* A metric's series must stand together. Every part has the same headings, in the same order. */
void joint_write_metrics(struct joint *joint, FILE *out)
{
    const char *at[MAX_SUBNETS];
    size_t count = 0;
    FOR_EACH_PART (part, joint) {
        part->is_new = false;
        if (part->text)
            at[count++] = part->text;
    }
    while (count && *at[0]) {
        for (size_t i = 0; i < count; i++) {
            const char *series = line_after(line_after(at[i])), *end = series;
            while (*end && *end != '#')
                end = line_after(end);
            const char *start = i ? series : at[i];
            fwrite(start, 1, end - start, out);
            at[i] = end;
        }
    }
}

void joint_write_verdict(struct joint *joint, const struct session *first, FILE *out)
{
    size_t errors = 0, warnings = 0, subnets = 0;
    down_host_list down_hosts = {0};
    FOR_EACH_PART (part, joint) {
        errors += part->errors;
        warnings += part->warnings;
        FOR_EACH (down_host, &part->down_hosts)
            VECTOR_ADD(&down_hosts, *down_host);
        subnets += part->text != NULL;
        part->is_new = false;
    }
    warnings -= down_hosts_repeated(&down_hosts);
    free(down_hosts.items);
    fprintf(out, "FABRIC %s: %s and %s on %s%s%s\n", check_word(joint->status),
            text_count(errors, "error").s, text_count(warnings, "warning").s,
            text_count(subnets, "subnet").s, first->open_errors.length ? "; not seen: " : "",
            first->open_errors.s);
    FOR_EACH_PART (part, joint)
        if (part->text)
            fputs(part->text, out);
}

void joint_release(struct joint *joint)
{
    FOR_EACH_PART (part, joint) {
        free(part->text);
        free(part->down_hosts.items);
    }
}
