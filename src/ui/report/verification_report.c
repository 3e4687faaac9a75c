#include "ui/report/verification_report.h"

#include "core/model/health.h"
#include "core/model/names.h"
#include "ui/report/json_ports.h"

static const struct {
    const char *name, *title;
} results[] = {[VERIFICATION_PASSED] = {"passed", "PASSED"},
               [VERIFICATION_FAILED] = {"failed", "FAILED"},
               [VERIFICATION_UNKNOWN] = {"unknown", "CANNOT TELL"}};

static const struct port *port_of(const struct verification_report *report)
{
    return fabric_port(report->fabric, report->verification->port);
}

static struct verification_progress progress_of(const struct verification_report *report)
{
    return verification_progress(report->verification, report->fabric);
}

struct text verification_opening_text(const struct verification_report *report)
{
    return text_of("Verifying %s at %s. That takes about %s.", cable_label(port_of(report)).s,
                   link_rate_text(port_of(report)).s, text_duration(progress_of(report).left).s);
}

static struct text errors_text(uint64_t errors)
{
    return errors ? text_count(errors, "error") : text_of("no errors");
}

struct text verification_progress_text(const struct verification_report *report)
{
    struct verification_progress progress = progress_of(report);
    if (!report->verification->began)
        return text_of("Waiting for the link to be Active, and for both ends to answer.");
    if (isnan(progress.ratio_bound))
        return text_of("Waiting for the counters of both ends.");
    return text_of("%2d%%  %s with no drop and %s; BER under %s; %s to go",
                   (int)(100 * progress.watched / (progress.watched + progress.left + 1)),
                   text_duration(progress.watched).s, errors_text(progress.errors).s,
                   text_ratio(progress.ratio_bound).s, text_duration(MAX(progress.left, SECOND)).s);
}

static struct text result_text(const struct verification_report *report)
{
    const struct verification *verification = report->verification;
    struct verification_progress progress = progress_of(report);
    struct text text = verification->reason;
    if (verification->result == VERIFICATION_UNKNOWN && !isnan(progress.ratio_bound))
        text_add(&text, " Until then it had held for %s, with %s.",
                 text_duration(progress.watched).s, errors_text(progress.errors).s);
    if (verification->result != VERIFICATION_PASSED)
        return text;
    text = text_of("It held at %s for %s, with no drop and %s in %s bits each way. Its BER "
                   "is under %s, at 95%% confidence.",
                   link_rate_text(port_of(report)).s, text_duration(progress.watched).s,
                   errors_text(progress.errors).s, text_ratio(progress.bits).s,
                   text_ratio(progress.limit).s);
    if (!progress.has_vendor_counters)
        text_add(&text, " An end has only the standard counters, which miss the errors that "
                        "retransmission hides.");
    return text;
}

void verification_print(const struct verification_report *report, FILE *out)
{
    fprintf(out, "%s: %s. %s\n", results[report->verification->result].title,
            cable_label(port_of(report)).s, result_text(report).s);
    if (report->note.length)
        fprintf(out, "%s\n", report->note.s);
}

void verification_print_json(const struct verification_report *report, FILE *out)
{
    const struct port *port = port_of(report);
    struct verification_progress progress = progress_of(report);
    struct json json = json_start();
    json_begin_object(&json, NULL);
    json_put(&json, "result", value_word(results[report->verification->result].name));
    json_put(&json, "text", value_text(result_text(report).s));
    json_put_port_name(&json, port);
    json_put_port(&json, "peer", port->peer);
    json_put(&json, "rate", cable_first_up(port) ? value_word(link_rate_text(port).s) : NULL_VALUE);
    json_put(&json, "seconds", value_real(to_seconds(progress.watched)));
    json_put(&json, "bits", value_real(progress.bits));
    json_put(&json, "errors", value_whole(progress.errors));
    json_put(&json, "ratio_bound", value_real(progress.ratio_bound));
    json_put(&json, "ratio_limit", value_real(progress.limit));
    json_put(&json, "vendor_counters", value_bool(progress.has_vendor_counters));
    json_put(&json, "noted", value_bool(report->is_noted));
    json_end_object(&json);
    json_finish(&json, out);
}
