/* Gives a subnet's screen its history, as of the moment shown, and keeps that fresh. */
#pragma once

#include "app/monitor/monitor.h"

struct screen_history;

/* It returns NULL if this source can have no history. The monitor must outlive it. */
struct screen_history *screen_history_open(struct monitor *monitor);
/* It takes NULL. */
void screen_history_close(struct screen_history *history);
