/* One report made of several subnets': their metrics, or their verdicts. */
#pragma once

#include "core/query/down_hosts.h"
#include "ui/report/plugin.h"
#include "ui/report/prometheus.h"

/* All zeros is empty. */
struct combined {
    struct combined_part {
        bool is_new;            /* it has yet to be written */
        struct metrics metrics; /* of the subnet's latest report, if that is metrics */
        char *verdict; /* or else its text, with the summary below; NULL if there is none */
        struct check_summary summary;
        bool is_unicode;
        down_host_list down_hosts;
    } parts[MAX_SUBNETS];
    int status; /* of the verdict on all */
};

/* The report takes the place of the subnet's last one. */
void combined_add(struct combined *combined, const struct subnet_view *subnet,
                  const struct report *report);
void combined_remove(struct combined *combined, size_t index);
/* Whether every subnet that is still monitored has a report that has not been written. */
bool combined_is_whole(const struct combined *combined, const struct display *display);
bool combined_has_news(const struct combined *combined);
void combined_write_metrics(struct combined *combined, FILE *out);
void combined_write_verdict(struct combined *combined, const struct display *display, FILE *out);
void combined_release(struct combined *combined);
