/* The traces of a run: the one that --trace names, and a bundle's short one. */
#include "app/run/run.h"

#include "app/monitor/monitor_readings.h"

enum { BUNDLED_LINES_OF_A_KIND = 100 };

static void add_to_all(void *context, const struct traced_try *traced)
{
    struct run *run = context;
    trace_file_add(&run->trace, traced);
    trace_file_add(&run->bundled_trace, traced);
}

bool traces_open(struct run *run, struct text *error)
{
    const struct config *config = run->config;
    struct trace_request whole = {config->trace, LONGEST_TRACE},
                         bundled = {config->bundled_trace.s, LONGEST_TRACE,
                                    BUNDLED_LINES_OF_A_KIND};
    if (config->trace || config->bundle)
        run->context.trace = (struct mad_trace){add_to_all, run};
    return (!config->trace || trace_file_open(&run->trace, run->loop, &whole, error)) &&
           (!config->bundle || trace_file_open(&run->bundled_trace, run->loop, &bundled, error));
}

void traces_flush(struct monitor *monitor)
{
    struct trace_file *traces[] = {&run_of(monitor)->trace, &run_of(monitor)->bundled_trace};
    struct text warning;
    for (size_t i = 0; i < COUNT_OF(traces); i++)
        if (!trace_file_flush(traces[i], &warning))
            monitor_warn(monitor, warning.s);
}

void traces_close(struct run *run)
{
    struct trace_file *traces[] = {&run->trace, &run->bundled_trace};
    struct text warning;
    for (size_t i = 0; i < COUNT_OF(traces); i++) {
        if (trace_file_close(traces[i], &warning))
            continue;
        text_clean(warning.s, sizeof warning.s, warning.s);
        fprintf(stderr, "ibfabtop: %s\n", warning.s);
    }
}
