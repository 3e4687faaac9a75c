/* Keeps the fabrics in step with the silences, and tells of rules that match nothing. */
#include "app/run/run.h"

#include "app/monitor/monitor_readings.h"
#include "base/clock.h"
#include "base/user_name.h"
#include "core/findings/silencing.h"

#include <string.h>

#define LOOK_SECONDS 1.0
#define SETTLE_SECONDS 0.2
/* A run that goes on judges rules for this long at a time, and the rest after later sweeps. */
#define JUDGING_TIME (SECOND / 100)

enum { MOST_NOTICES = 10 };

static void apply_silences(struct run *run)
{
    FOR_EACH (monitor, &run->monitors)
        monitor_apply_silences(*monitor);
    silences_judge_rules(run);
}

static void warn(struct run *run, const char *text)
{
    monitor_warn(monitor_of(display_first(&run->display)), text);
}

/* Returns false while a subnet has yet to show what it has. */
static bool find_scope(const struct run *run, const struct fabric **fabrics,
                       struct rule_scope *scope)
{
    const struct display *display = &run->display;
    *scope = (struct rule_scope){fabrics, .lacks_subnets = display->open_errors.length};
    FOR_EACH_SUBNET (subnet, display) {
        const struct fabric *fabric = subnet->fabric;
        bool is_awaited = !fabric->sweeps && fabric->phase != PHASE_LOST;
        if (is_awaited || subnet->source->is_seeking || monitor_of(subnet)->reference_reader)
            return false;
        scope->lacks_subnets |= !fabric->sweeps || subnet->view_state.unmonitored_ports.length;
        if (fabric->sweeps)
            fabrics[scope->count++] = fabric;
    }
    return scope->count;
}

/* A report in text or JSON names such rules itself, and a notice would only repeat it. */
static bool wants_notices(const struct run *run)
{
    const struct show_options *show = &run->config->show;
    return run->context.on_screen || run->config->log || show->is_unattended ||
           (show->format != FORMAT_TEXT && show->format != FORMAT_JSON);
}

void silences_judge_rules(struct run *run)
{
    const struct fabric *fabrics[MAX_SUBNETS];
    const struct rule_match_note *note;
    rule_match_list *notes = &run->display.rule_matches;
    struct rule_scope scope;
    size_t *next = &run->silence_watch.next_rule, news = 0;
    if (!find_scope(run, fabrics, &scope))
        return;
    bool has_deadline = run->context.on_screen || run->config->show.is_unattended;
    micros deadline = has_deadline ? clock_steady() + JUDGING_TIME : NEVER;
    rule_matches_prune(notes, fabrics[0]);
    for (bool is_news; (note = rule_matches_step(notes, &scope, next, &is_news));) {
        if (is_news && wants_notices(run) && ++news <= MOST_NOTICES)
            warn(run, rule_unmatched_text(note).s);
        if (clock_steady() > deadline)
            break;
    }
    if (!note)
        *next = 0;
    if (news > MOST_NOTICES)
        warn(run,
             text_of("The same holds for %s.", text_count(news - MOST_NOTICES, "more rule").s).s);
}

/* A notice is too short for the list of kinds, which follows the cause's first sentence. */
static struct text unreadable_text(const struct text *error)
{
    const char *list = strstr(error->s, KINDS_FOLLOW);
    int length = list ? (int)(list - error->s) : (int)error->length;
    return text_of("%.*s. The rules stay as they were.", length, error->s);
}

static void on_look(struct ev_loop *loop, ev_timer *timer, int events)
{
    struct run *run = timer->data;
    struct text error;
    enum silences_change change = silence_store_refresh(run->silences, clock_wall(), &error);
    timer->repeat = change == SILENCES_SETTLING ? SETTLE_SECONDS : LOOK_SECONDS;
    ev_timer_again(loop, timer);
    if (change == SILENCES_UNCHANGED || change == SILENCES_SETTLING)
        return;
    if (change == SILENCES_REMOVED)
        warn(run, text_of("%s was removed, so its rules no longer apply.", run->silences->path).s);
    if (change == SILENCES_UNREADABLE)
        warn(run, unreadable_text(&error).s);
    else
        apply_silences(run);
    FOR_EACH_SUBNET (subnet, &run->display)
        monitor_publish(monitor_of(subnet));
}

void silences_start(struct run *run)
{
    struct silence_watch *watch = &run->silence_watch;
    /* The name is looked up now, since that may take long and a key must not wait. */
    if (run->context.on_screen)
        watch->user = user_name();
    ev_timer_init(&watch->look, on_look, LOOK_SECONDS, LOOK_SECONDS);
    watch->look.data = run;
    if (run->silences->path)
        ev_timer_start(run->loop, &watch->look);
    /* Files have said all that they have by now. */
    silences_judge_rules(run);
}

void silences_stop(struct run *run)
{
    ev_timer_stop(run->loop, &run->silence_watch.look);
}

bool silences_add(struct display *display, const struct finding *incident,
                  const struct silence_request *request, struct text *error)
{
    struct run *run = display->owner;
    micros now = clock_wall();
    struct silence_terms terms = {now, silence_end_after(now, request->span), request->reason,
                                  run->silence_watch.user.s};
    if (!request->in_file)
        silence_store_add(run->silences, incident, &terms);
    else if (!silence_store_append(run->silences, incident, &terms, error))
        return false;
    apply_silences(run);
    return true;
}

bool silences_lift(struct display *display, const uint64_t *ids, size_t count, struct text *error)
{
    struct run *run = display->owner;
    size_t lifted = 0;
    while (lifted < count && silence_store_lift(run->silences, ids[lifted], clock_wall(), error))
        lifted++;
    if (lifted)
        apply_silences(run);
    return lifted == count;
}
