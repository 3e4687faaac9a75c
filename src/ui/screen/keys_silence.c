/* The dialogue that silences an incident: where, for how long, and why. */
#include "core/findings/silencing.h"
#include "ui/screen/commands.h"
#include "ui/silence_text.h"
#include "ui/views/views.h"

#include <string.h>

static struct text done_text(const struct display *display, const struct silence_request *request)
{
    const char *file = display->show->ignore_file;
    if (request->in_file && request->span == NEVER)
        return text_of("Silenced in %s, with no end. %c lists the silences.", file,
                       silences_view.key);
    if (request->in_file)
        return text_of("Silenced in %s for %s. %c lists the silences.", file,
                       format_age(request->span).s, silences_view.key);
    struct text text = text_of("Silenced for this run; i undoes that.");
    if (!file)
        text_add(&text, " For a silence that lasts, with an end and a reason, give --ignore FILE, "
                        "or set ignore in the settings file.");
    return text;
}

/* The fabric has moved on since the question was asked, and the screen may be frozen. */
static void silence(struct ui_state *ui, const struct silence_request *request)
{
    struct display *display = ui->subnet->display;
    struct text error;
    ui_unfreeze(ui);
    FOR_EACH (finding, &ui->subnet->fabric->findings) {
        if (finding->key != ui->asked_about)
            continue;
        if (display->commands->silence(display, finding_primary(finding), request, &error))
            ui->message = done_text(display, request);
        else
            ui->message = text_of("Not silenced: %s.", error.s);
        return;
    }
    ui->message = text_of("The incident has already ended.");
}

static void take_reason(struct ui_state *ui, const char *reason)
{
    silence(ui, &(struct silence_request){true, ui->silence_span, reason});
}

static void take_span(struct ui_state *ui, const char *answer);

static void ask_span(struct ui_state *ui)
{
    ui->prompt = (struct prompt){text_of("For how long? 90m, 12h, 30d or never (Enter for %dd):",
                                         (int)(USUAL_SILENCE / DAY)),
                                 .accepted = take_span};
}

/* A number alone would be seconds, which nobody means here. */
static void take_span(struct ui_state *ui, const char *answer)
{
    struct text span = {0};
    for (const char *letter = answer; *letter; letter++)
        if (*letter != ' ')
            text_add(&span, "%c", *letter);
    bool has_unit = span.s[strspn(span.s, "0123456789.")];
    ui->silence_span = USUAL_SILENCE;
    if (!span.length || (has_unit && silence_span_parse(span.s, &ui->silence_span))) {
        ui->prompt = (struct prompt){text_of("Reason:"), .accepted = take_reason};
        return;
    }
    text_clean(span.s, sizeof span.s, answer);
    ui->message = text_of("'%s' is not a duration with a unit: s, m, h, d or w.", span.s);
    ask_span(ui);
}

static void take_choice(struct ui_state *ui, const char *choice)
{
    if (*choice == 'r')
        silence(ui, &(struct silence_request){false, NEVER, ""});
    else if (*choice == 'f')
        ask_span(ui);
}

static void lift_incident(struct ui_state *ui, const struct finding *whole)
{
    const struct fabric *fabric = ui->view_state->fabric;
    ui->lifting.count = 0;
    FOR_EACH (each, fabric->policy->silences)
        for (const struct finding *member = whole; member <= whole + whole->parts; member++)
            if (silence_hides(fabric, each, member))
                ui_choose_to_lift(ui, each);
    ui_lift_chosen(ui);
}

void ask_silence(struct ui_state *ui, int unused)
{
    const struct finding *finding = ui_finding(ui),
                         *whole = finding ? finding_primary(finding) : NULL;
    const char *file = ui->subnet->display->show->ignore_file;
    if (!whole || whole->severity == SEVERITY_INFO || whole->ended) {
        ui->message = text_of("Put the cursor on one incident first.");
        return;
    }
    struct explanation explanation = finding_explain(ui->view_state->fabric, whole);
    ui->asked_about = whole->key;
    if (whole->silenced)
        lift_incident(ui, whole);
    else if (!file)
        take_choice(ui, "r");
    else
        ui->prompt = (struct prompt){text_of("Silence %s, %s: for this (r)un, or in the (f)ile %s?",
                                             explanation.where.s, explanation.brief.s, file),
                                     .one_key = true, .accepted = take_choice};
}
