/* Keeps what to repair and what to drain in a run's metrics, and keeps that fresh. */
#pragma once

#include "app/monitor/monitor.h"

struct history_metrics;

/* It returns NULL unless the run writes metrics and has a history. The context must outlive it. */
struct history_metrics *history_metrics_open(const struct monitor_context *context);
/* It takes NULL. */
void history_metrics_close(struct history_metrics *metrics);
