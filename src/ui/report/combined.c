#include "ui/report/combined.h"
#include "ui/report/check.h"

#include <stdlib.h>

#define FOR_EACH_PART(each, combined)                                                              \
    for (struct combined_part *each = (combined)->parts; (each) < (combined)->parts + MAX_SUBNETS; \
         (each)++)

void combined_remove(struct combined *combined, size_t index)
{
    struct combined_part *part = &combined->parts[index];
    metrics_release(&part->metrics);
    free(part->verdict);
    free(part->down_hosts.items);
    *part = (struct combined_part){0};
}

static void keep_verdict(struct combined_part *part, const struct report *report)
{
    const struct view_state *view_state = report->view_state;
    size_t size;
    part->summary = check_summary_of(view_state);
    part->is_unicode = report->unicode;
    down_hosts_add(&part->down_hosts, &view_state->shown, view_state->fabric);
    FILE *stream = open_memstream(&part->verdict, &size);
    if (!stream)
        abort(); /* as wherever else memory runs out */
    report_check(report, stream);
    fclose(stream);
}

void combined_add(struct combined *combined, const struct subnet_view *subnet,
                  const struct report *report)
{
    struct combined_part *part = &combined->parts[subnet->index];
    combined_remove(combined, subnet->index);
    part->is_new = true;
    if (subnet->display->show->format == FORMAT_PROMETHEUS)
        metrics_collect(&part->metrics, report);
    else
        keep_verdict(part, report);
}

bool combined_is_whole(const struct combined *combined, const struct display *display)
{
    FOR_EACH_SUBNET (subnet, display)
        if (!combined->parts[subnet->index].is_new && !subnet->is_done &&
            subnet->fabric->phase != PHASE_LOST)
            return false;
    return true;
}

bool combined_has_news(const struct combined *combined)
{
    for (size_t i = 0; i < MAX_SUBNETS; i++)
        if (combined->parts[i].is_new)
            return true;
    return false;
}

void combined_write_metrics(struct combined *combined, FILE *out)
{
    const struct metrics *subnets[MAX_SUBNETS];
    size_t count = 0;
    FOR_EACH_PART (part, combined) {
        part->is_new = false;
        if (part->metrics.families.count)
            subnets[count++] = &part->metrics;
    }
    metrics_write(subnets, count, out);
}

static void add_summary(struct check_summary *all, const struct check_summary *one)
{
    if (!all->worst.length || (one->errors && !all->errors))
        all->worst = one->worst;
    all->errors += one->errors;
    all->warnings += one->warnings;
    all->ports += one->ports;
    all->unread += one->unread;
    all->silenced += one->silenced;
}

void combined_write_verdict(struct combined *combined, const struct display *display, FILE *out)
{
    struct check_summary all = {0};
    struct page page = {.width = UNBOUNDED_WIDTH};
    size_t subnets = 0;
    down_host_list down_hosts = {0};
    FOR_EACH_PART (part, combined) {
        add_summary(&all, &part->summary);
        FOR_EACH (down_host, &part->down_hosts)
            VECTOR_ADD(&down_hosts, *down_host);
        subnets += part->verdict != NULL;
        page.unicode |= part->is_unicode;
        part->is_new = false;
    }
    all.warnings -= down_hosts_repeated(&down_hosts);
    free(down_hosts.items);
    page_put(&page, STYLE_PLAIN, "FABRIC %s: %s and %s on %s", plugin_word(combined->status),
             text_count(all.errors, "error").s, text_count(all.warnings, "warning").s,
             text_count(subnets, "subnet").s);
    if (all.worst.length)
        page_put(&page, STYLE_PLAIN, "; worst: %s", all.worst.s);
    if (display->open_errors.length)
        page_put(&page, STYLE_PLAIN, "; not seen: %s", display->open_errors.s);
    plugin_print(&page, &all, out);
    page_release(&page);
    FOR_EACH_PART (part, combined)
        if (part->verdict)
            fputs(part->verdict, out);
}

void combined_release(struct combined *combined)
{
    for (size_t i = 0; i < MAX_SUBNETS; i++)
        combined_remove(combined, i);
}
