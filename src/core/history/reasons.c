/* Why a link has its action, and what to do about it. */
#include "core/history/calendar.h"
#include "core/history/link_analysis.h"
#include "core/history/wording.h"

#include <math.h>

/* Each follows the name of a link. */
static const struct fault_words {
    enum finding_kind kind;
    const char *now, *past, *advice;
} fault_words[] = {
    {FINDING_UNRESPONSIVE, "does not answer", "did not answer",
     "Check that node's console and driver."},
    {FINDING_BIT_ERRORS, "has a BER over the limit", "had a BER over the limit"},
    {FINDING_PHYSICAL_ERRORS, "has errors", "had errors"},
    {FINDING_DEGRADED_WIDTH, "runs at reduced width", "ran at reduced width"},
    {FINDING_DEGRADED_SPEED, "runs at reduced speed", "ran at reduced speed"},
    {FINDING_RETRANSMISSIONS, "retransmits heavily", "retransmitted heavily"},
    {FINDING_CABLE_ALARM, "has a module outside its limits", "had a module outside its limits"},
    {FINDING_PCIE_DEGRADED, "has a degraded PCIe link", "had a degraded PCIe link",
     "Reseat the adapter."},
    {FINDING_LINK_DOWN, "has just dropped", "was down"},
};

static const struct fault_words *words_of(enum finding_kind kind)
{
    size_t i = 0;
    while (fault_words[i].kind != kind) {
        i++;
        assert(i < COUNT_OF(fault_words));
    }
    return &fault_words[i];
}

static struct text times_text(uint64_t count)
{
    if (count <= 2)
        return text_of(count == 1 ? "once" : "twice");
    return text_of("%s times", text_grouped(count).s);
}

/* "dropped 3 times and had errors", "had errors in 28 episodes". */
static struct text faults_text(const struct fault_sum *sum)
{
    struct text text = {0};
    if (sum->drops)
        text = text_of("dropped %s", times_text(sum->drops).s);
    for (size_t i = 0; i < COUNT_OF(fault_words); i++) {
        bool is_told = fault_words[i].kind == FINDING_LINK_DOWN && sum->drops;
        if (sum->kinds & FINDING_BIT(fault_words[i].kind) && !is_told)
            text_join(&text, " and ", fault_words[i].past);
    }
    if (sum->times > sum->drops + 1)
        text_add(&text, " in %s episodes", text_grouped(sum->times - sum->drops).s);
    return text;
}

struct text link_past_text(const struct link_analysis *analysis)
{
    struct text text = faults_text(&analysis->all);
    if (!analysis->present.last)
        text_add(&text, " with its former cable");
    return text;
}

/* Only a cable with planes can be both down and narrow. */
static bool is_partly_down(const struct link_analysis *analysis)
{
    FOR_EACH (fault, &analysis->faults)
        if (fault->lasts && fault->kind == FINDING_DEGRADED_WIDTH)
            return true;
    return false;
}

struct text link_brief(const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    const struct fault_sum *present = &analysis->present;
    bool is_near_limit = row->forecast.series && row->forecast.days <= REPAIR_DAYS;
    if (row->is_down)
        return text_of("has %s down for %s", is_partly_down(analysis) ? "had a plane" : "been",
                       span_text(analysis->now - last_outage(row->link)->since).s);
    if (present->lasting && present->lasting->kind != FINDING_LINK_DOWN)
        return text_of("%s", words_of(present->lasting->kind)->now);
    if (row->forecast.series && (is_near_limit || !present->last))
        return text_of("%s %s, by extrapolation", series_name(row->forecast.series).s,
                       limit_text(row->forecast.days).s);
    if (present->last)
        return faults_text(present);
    if (row->symbol_ratio > WATCH_RATIO)
        return text_of("has a symbol BER of %s", text_ratio(row->symbol_ratio).s);
    if (analysis->all.last)
        return link_past_text(analysis);
    return text_of("had no fault");
}

static void add_sentence(struct text *text, struct text sentence)
{
    text_join(text, " ", sentence.s);
}

static struct text when(const struct link_analysis *analysis, micros time)
{
    return when_text(analysis->query, time);
}

static void add_present_state(struct text *text, const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    const struct fault *lasting = analysis->present.lasting;
    if (row->link->retired)
        add_sentence(text, text_of("These ports were last cabled together %s.",
                                   when(analysis, row->link->retired).s));
    else if (row->is_down)
        add_sentence(text, text_of("%s %s %s and is still down.",
                                   is_partly_down(analysis) ? "A plane of it" : "It",
                                   last_outage(row->link)->cause == OUTAGE_MEANT ? "was disabled"
                                                                                 : "went down",
                                   when(analysis, last_outage(row->link)->since).s));
    else if (lasting && lasting->kind != FINDING_LINK_DOWN)
        add_sentence(text, text_of("It %s now; this episode began %s.",
                                   words_of(lasting->kind)->now, when(analysis, lasting->since).s));
}

static void add_faults(struct text *text, const struct link_analysis *analysis)
{
    const struct fault_sum *present = &analysis->present;
    bool is_told = present->lasting && present->times == 1 &&
                   (analysis->row.is_down || present->lasting->kind != FINDING_LINK_DOWN);
    if (!present->last || is_told)
        return;
    bool had_more = analysis->all.times > present->times && analysis->row.replaced;
    struct text sentence =
        text_of("%s %s", had_more ? "With this cable it" : "It", faults_text(present).s);
    if (!present->last->lasts || (present->last->drops && !analysis->row.is_down))
        text_add(&sentence, ", %s%s", present->times > 1 || !present->drops ? "last " : "",
                 when(analysis, present->last->until).s);
    if (analysis->row.trend == TREND_QUIET && !analysis->row.link->retired)
        text_add(&sentence, ", and has been quiet since");
    add_sentence(text, text_of("%s.", sentence.s));
    if (analysis->comes_more_often)
        add_sentence(text, text_of("The faults are getting more frequent%s.",
                                   analysis->grows_heavier ? " and worse" : ""));
    else if (analysis->grows_heavier)
        add_sentence(text, text_of("The faults are getting worse."));
}

static struct text reading_text(const struct gauge_series *series, float value)
{
    return gauge_is_ratio(series->gauge) ? text_ratio(value) : text_of("%.1f dBm", value);
}

static void add_gauges(struct text *text, const struct link_row *row)
{
    const struct forecast *forecast = &row->forecast;
    const struct gauge_series *series = forecast->series;
    if (row->symbol_ratio > WATCH_RATIO)
        add_sentence(text, text_of("Its symbol BER is %s (limit %s).",
                                   text_ratio(row->symbol_ratio).s, text_ratio(REPAIR_RATIO).s));
    if (!series)
        return;
    add_sentence(text, text_of("%s: %s %s from %s to %s in %s (limit %s).",
                               row->link->ends[series->end].label, series_name(series).s,
                               forecast->last < forecast->first ? "fell" : "rose",
                               reading_text(series, forecast->first).s,
                               reading_text(series, forecast->last).s,
                               span_text(forecast->until - forecast->since).s,
                               reading_text(series, forecast->limit).s));
    add_sentence(text, text_of("By extrapolation it %s.", limit_text(forecast->days).s));
}

/* Gives the port that the link shares with one from before a move, or NULL. */
static const struct link_end *kept_end(const struct link_analysis *analysis,
                                       const struct link_analysis *before)
{
    const struct link_end *ends = analysis->row.link->ends, *former = before->row.link->ends;
    for (int end = 0; end < 2; end++)
        if (key_equal(ends[end].key, former[0].key) || key_equal(ends[end].key, former[1].key))
            return &ends[end];
    return NULL;
}

static void add_cable(struct text *text, const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    if (row->suspect == SUSPECT_CABLE) {
        const struct link_end *kept = kept_end(analysis, analysis->origin);
        add_sentence(text, text_of("The trouble followed the cable here from %s, so the cable is "
                                   "the suspect: replace it.",
                                   link_ends_text(&analysis->origin->row).s));
        if (kept)
            add_sentence(text, text_of("If that does not help, suspect %s.", kept->label));
    } else if (row->suspect == SUSPECT_PORT && analysis->former) {
        add_sentence(text, text_of("The trouble stayed after a move from %s with another cable, so "
                                   "the port is the suspect: %s.",
                                   link_ends_text(&analysis->former->row).s,
                                   kept_end(analysis, analysis->former)->label));
    } else if (row->suspect == SUSPECT_PORT) {
        add_sentence(text, text_of("The trouble stayed after the cable was replaced %s, so the "
                                   "port is the suspect: %s, or else %s. Try a spare port.",
                                   when(analysis, row->replaced).s, row->near->label,
                                   row->far->key.guid ? row->far->label : "its peer"));
    } else if (row->replaced >= analysis->query->since && row->replaced) {
        bool is_clean = !analysis->present.last && !row->has_incident;
        add_sentence(text, text_of("The cable was replaced %s%s.", when(analysis, row->replaced).s,
                                   is_clean ? ", and it has been clean since" : ""));
    }
    if (analysis->origin && row->suspect != SUSPECT_CABLE)
        add_sentence(text, text_of("This cable had faults at %s before it was moved here.",
                                   link_ends_text(&analysis->origin->row).s));
}

static void add_harmless(struct text *text, const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    uint64_t by_cause[OUTAGE_RECABLED + 1] = {0};
    if (analysis->all.last)
        return;
    FOR_EACH (outage, &row->link->outages)
        by_cause[outage->cause] += outage->until >= analysis->query->since;
    if (by_cause[OUTAGE_REBOOT])
        add_sentence(
            text, text_of("It went down %s, for a reboot.", times_text(by_cause[OUTAGE_REBOOT]).s));
    if (by_cause[OUTAGE_MEANT])
        add_sentence(text, text_of("It was taken down %s, on purpose.",
                                   times_text(by_cause[OUTAGE_MEANT]).s));
    if (row->errors > 1 &&
        by_cause[OUTAGE_REBOOT] + by_cause[OUTAGE_MEANT] + by_cause[OUTAGE_RECABLED])
        add_sentence(text, text_of("Its %s came from link training, or were too few to matter.",
                                   text_count(row->errors, "error").s));
    else if (row->errors)
        add_sentence(text,
                     text_of("It had %s, too few to matter.", text_count(row->errors, "error").s));
}

static void add_advice(struct text *text, const struct link_analysis *analysis)
{
    const struct link_row *row = &analysis->row;
    const struct fault *last =
        analysis->present.lasting ? analysis->present.lasting : analysis->present.last;
    bool has_passed = row->verified && row->verified > row->last_fault;
    if (has_passed)
        add_sentence(text, text_of("It passed --verify %s.", when(analysis, row->verified).s));
    /* Where there is a suspect, `add_cable` has given the advice for the cable and its ports. */
    bool is_of_node = last && FINDING_BIT(last->kind) & NODE_FAULTS;
    if (row->action != LINK_REPAIR || (row->suspect != SUSPECT_UNKNOWN && !is_of_node))
        return;
    const char *advice = "Clean and reseat both ends; if that does not help, replace the cable.";
    if (row->is_down && analysis->present.times < REPAIR_TIMES)
        advice = "Check that both ends are powered and enabled, and then the cable.";
    else if (last && words_of(last->kind)->advice)
        advice = words_of(last->kind)->advice;
    else if (row->forecast.series && row->forecast.series->gauge == GAUGE_TX_POWER)
        advice = "Replace that module.";
    else if (has_passed && !row->forecast.series)
        advice = "It leaves this list once it has stayed quiet for a day, and for twice its usual "
                 "time between faults.";
    text_join(text, " ", advice);
}

struct text link_reason(const struct link_analysis *analysis)
{
    struct text text = {0};
    add_present_state(&text, analysis);
    if (analysis->all.last && !analysis->present.last)
        add_sentence(&text, text_of("It %s.", link_past_text(analysis).s));
    add_faults(&text, analysis);
    add_gauges(&text, &analysis->row);
    add_harmless(&text, analysis);
    add_cable(&text, analysis);
    add_advice(&text, analysis);
    return text;
}
