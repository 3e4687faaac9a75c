/* A link's throughput in both directions, its congestion ratio and its errors, over time. */
#pragma once

#include "core/model/fabric.h"
#include "ui/page.h"

enum { STRIPS_HEIGHT = 5 }; /* with their rule */

/* Four charts in about `height` lines. A column is a sweep, or 0.1 s if the link is watched. */
void charts_print(const struct fabric *fabric, const struct port *port, struct page *page,
                  int height);
/* The same in one line each. */
void charts_print_strips(const struct fabric *fabric, const struct port *port, struct page *page);
/* Whichever suits the height, under a rule; nothing where there is no history. */
void charts_print_fitting(const struct fabric *fabric, const struct port *port, struct page *page,
                          int height);
