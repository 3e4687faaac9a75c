/* Each possible cause has a function that answers if it applies. The first that does is right. */
#include "core/query/job_answer.h"

#include "core/model/names.h"
#include "core/query/job_faults.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A cause that held for less of the run than this does not explain it. */
#define LEAST_OF_RUN 0.1
/* Hosts that wait for less of their time than this have not been slowed to speak of. */
#define LEAST_STALL 0.05
/* With less of the run watched than this, the fabric cannot be cleared. */
#define LEAST_WATCHED 0.5
/* A job that sends this much of all that the hosts send can only wait for itself. */
#define NEARLY_ALL 0.9

enum { MOST_NAMED = 2 };

struct inquiry {
    struct job_question asked;
    struct job_answer answer;
    struct text job; /* "job 100", or "the run" */
    struct job_faults faults;
    const struct rival *rival; /* the one that interfered longest, or NULL */
    double stall;
};

static double share_of_run(const struct inquiry *inquiry, micros time)
{
    micros watched = inquiry->asked.contention->watched;
    return watched ? (double)time / (double)watched : 0;
}

static struct text how_long(const struct inquiry *inquiry, micros time)
{
    const struct job_question *asked = &inquiry->asked;
    if (!asked->length)
        return text_of("in this interval");
    bool has_gaps = (double)asked->contention->watched < 0.95 * (double)asked->length;
    const char *run = has_gaps ? "the time that was watched" : "the run";
    double percent = 100 * share_of_run(inquiry, time);
    return percent < 1 ? text_of("for under 1%% of %s", run)
                       : text_of("for %.0f%% of %s", percent, run);
}

PRINTF_LIKE(3)
static bool say(struct inquiry *inquiry, enum job_cause cause, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    text_add_list(&inquiry->answer.clause, format, arguments);
    va_end(arguments);
    inquiry->answer.cause = cause;
    return true;
}

static struct text link_name(const struct inquiry *inquiry, const struct full_link *link)
{
    const struct port *port = fabric_port(inquiry->asked.fabric, link->key);
    if (!port)
        return text_of("%s/%d", text_guid(link->key.guid).s, link->key.port);
    if (port_is_trunk(port) || !port->peer)
        return port_label(port);
    return text_of("the link of %s", port_label(port->peer).s);
}

/* Some full trunks, of which the first few are named. */
struct places {
    const struct full_link *named[MOST_NAMED];
    micros times[MOST_NAMED];
    size_t count;
    micros rough, estimated;
};

static void places_add(struct places *places, const struct full_link *link, micros time)
{
    if (!time)
        return;
    places->count++;
    places->rough += link->rough;
    places->estimated += link->estimated;
    for (size_t i = 0; i < MOST_NAMED && link; i++) {
        if (time <= places->times[i])
            continue;
        const struct full_link *displaced = places->named[i];
        micros displaced_time = places->times[i];
        places->named[i] = link;
        places->times[i] = time;
        link = displaced;
        time = displaced_time;
    }
}

/* "the full trunk leaf01/21", or "the full trunks leaf01/21, leaf01/22 and 3 more". */
static struct text places_text(const struct inquiry *inquiry, const struct places *places,
                               const char *adjective)
{
    if (!places->named[0])
        return text_of("%strunks", adjective);
    struct text first = link_name(inquiry, places->named[0]);
    if (!places->named[1])
        return text_of("the %strunk %s", adjective, first.s);
    struct text second = link_name(inquiry, places->named[1]);
    if (places->count == 2)
        return text_of("the %strunks %s and %s", adjective, first.s, second.s);
    return text_of("the %strunks %s, %s and %zu more", adjective, first.s, second.s,
                   places->count - MOST_NAMED);
}

static const char *roughness(const struct places *places)
{
    return 2 * places->rough > places->estimated
               ? ", by a rough estimate without the forwarding tables"
               : "";
}

static struct text fault_text(const struct inquiry *inquiry)
{
    struct explanation words = finding_explain(inquiry->asked.fabric, inquiry->faults.worst);
    struct text text = text_of("%s (%s", words.where.s, words.brief.s);
    if (inquiry->faults.worst->ended)
        text_add(&text, ", for part of the run");
    text_add(&text, ")");
    if (inquiry->faults.count > 1)
        text_add(&text, " and %s", text_count(inquiry->faults.count - 1, "more fault").s);
    return text;
}

static bool blame_fault(struct inquiry *inquiry)
{
    static const char *const wordings[] = {
        [FAULT_HAS_ROOM] = "ran into full trunks, and there is a fault between its hosts",
        [FAULT_BETWEEN] = "may have been held up by a fault between its hosts",
        [FAULT_FURTHER] = "was held up by a fault downstream of its hosts",
        [FAULT_ON_HOSTS] = "was held up by a fault on its hosts' links"};
    inquiry->answer.fault = inquiry->faults.worst;
    return say(inquiry, CAUSE_BROKEN, "%s %s: %s", inquiry->job.s, wordings[inquiry->faults.place],
               fault_text(inquiry).s);
}

/* A fault that has passed explains less than a trunk that was shared for most of the run. */
static bool try_sure_fault(struct inquiry *inquiry)
{
    bool is_outweighed = share_of_run(inquiry, inquiry->asked.contention->shared) > 0.5;
    return inquiry->faults.place >= FAULT_FURTHER &&
           !(inquiry->faults.worst->ended && is_outweighed) && blame_fault(inquiry);
}

static const struct feeder *find_feeder(const struct full_link *link,
                                        const struct trunk_sender *sender)
{
    FOR_EACH (feeder, &link->feeders)
        if (sender_equal(&feeder->sender, sender))
            return feeder;
    return NULL;
}

static const char *others_called(const struct trunk_sender *sender)
{
    return sender->kind == SHARE_OF_JOB ? "another job" : "other traffic";
}

/* Whether the rival's share or the job's own could mostly not be told where they seemed to meet. */
static bool is_rival_in_doubt(const struct inquiry *inquiry)
{
    micros interfered = 0, doubted = 0;
    FOR_EACH (link, &inquiry->asked.contention->links) {
        const struct feeder *feeder = find_feeder(*link, &inquiry->rival->sender);
        if (!feeder)
            continue;
        interfered += feeder->interfered;
        doubted += MIN(MAX(feeder->uncertain, (*link)->doubted), feeder->interfered);
    }
    return 2 * doubted >= interfered;
}

static const char *was(bool is_in_doubt)
{
    return is_in_doubt ? "may have been" : "was";
}

/* Several may have taken turns, so that none of them alone explains the run. */
static void add_further_rivals(struct inquiry *inquiry, bool is_in_doubt)
{
    const struct contention *contention = inquiry->asked.contention;
    if (contention->rivals.count < 2)
        return;
    text_add(&inquiry->answer.clause, "; with %s, others %s its full trunks %s",
             text_count(contention->rivals.count - 1, "more sender").s,
             is_in_doubt ? "may have shared" : "shared", how_long(inquiry, contention->shared).s);
}

static bool try_other_job(struct inquiry *inquiry)
{
    const struct contention *contention = inquiry->asked.contention;
    const struct rival *rival = inquiry->rival;
    if (!rival || share_of_run(inquiry, contention->shared) < LEAST_OF_RUN ||
        contention->shared < contention->alone)
        return false;
    struct places places = {0};
    double part_seconds = 0;
    micros interfered = 0, uncertain = 0;
    FOR_EACH (link, &contention->links) {
        const struct feeder *feeder = find_feeder(*link, &rival->sender);
        if (!feeder || !feeder->interfered)
            continue;
        places_add(&places, *link, feeder->interfered);
        part_seconds += feeder->interfering_part_seconds;
        interfered += feeder->interfered;
        uncertain += feeder->uncertain;
    }
    bool is_in_doubt = is_rival_in_doubt(inquiry);
    struct text part = text_of("%s some", is_in_doubt ? "may have sent" : "sent");
    if (2 * uncertain < interfered)
        part = text_of("sent about %.0f%%", rounded_percent(part_seconds / to_seconds(interfered)));
    inquiry->answer.sender = &rival->sender;
    inquiry->answer.share_of_run = share_of_run(inquiry, rival->interfered);
    say(inquiry, CAUSE_OTHER_JOB, "%s %s held up by %s: %s %s of the traffic on %s %s%s",
        inquiry->job.s, was(is_in_doubt), others_called(&rival->sender),
        sender_text(inquiry->asked.fabric, &rival->sender, true).s, part.s,
        places_text(inquiry, &places, "full ").s, how_long(inquiry, rival->interfered).s,
        roughness(&places));
    add_further_rivals(inquiry, is_in_doubt);
    return true;
}

static bool try_fault_between(struct inquiry *inquiry)
{
    const struct contention *contention = inquiry->asked.contention;
    bool lacked_room =
        share_of_run(inquiry, contention->alone + contention->shared) >= LEAST_OF_RUN;
    bool has_sent = inquiry->answer.traffic.sending || inquiry->answer.traffic.blind;
    return ((inquiry->faults.place == FAULT_BETWEEN && has_sent) ||
            (inquiry->faults.place == FAULT_HAS_ROOM && lacked_room)) &&
           blame_fault(inquiry);
}

static bool try_own_trunks(struct inquiry *inquiry)
{
    const struct contention *contention = inquiry->asked.contention;
    struct places places = {0};
    if (share_of_run(inquiry, contention->alone) < LEAST_OF_RUN)
        return false;
    micros alone = 0, doubted = 0;
    FOR_EACH (link, &contention->links) {
        places_add(&places, *link, (*link)->alone);
        alone += (*link)->alone;
        doubted += MIN((*link)->doubted, (*link)->alone);
    }
    inquiry->answer.share_of_run = share_of_run(inquiry, contention->alone);
    return say(inquiry, CAUSE_OWN_TRAFFIC, "%s %s limited by its own traffic: it filled %s %s%s",
               inquiry->job.s, was(2 * doubted >= alone), places_text(inquiry, &places, "").s,
               how_long(inquiry, contention->alone).s, roughness(&places));
}

static bool try_waiting(struct inquiry *inquiry)
{
    const struct full_link *link = NULL;

    FOR_EACH (each, &inquiry->asked.contention->links)
        if (!link || (*each)->waited_for > link->waited_for)
            link = *each;
    if (!link || share_of_run(inquiry, link->waited_for) < LEAST_OF_RUN)
        return false;
    const struct feeder *heaviest = heaviest_feeder(link);
    struct text name = link_name(inquiry, link), time = how_long(inquiry, link->waited_for);
    inquiry->answer.share_of_run = share_of_run(inquiry, link->waited_for);
    if (!heaviest)
        return say(inquiry, CAUSE_UNKNOWN,
                   "%s waited for %s %s, which was full, but who filled it is not known",
                   inquiry->job.s, name.s, time.s);
    bool is_in_doubt = isnan(feeder_part(link, heaviest));
    const char *filled = is_in_doubt ? "may have filled" : "filled";
    if (heaviest->sender.is_own)
        return say(inquiry, CAUSE_OWN_TRAFFIC, "%s %s limited by its own traffic: it %s %s %s",
                   inquiry->job.s, was(is_in_doubt), filled, name.s, time.s);
    inquiry->answer.sender = &heaviest->sender;
    return say(inquiry, CAUSE_OTHER_JOB,
               "%s %s held up by %s: %s %s %s, and its hosts waited behind that %s", inquiry->job.s,
               was(is_in_doubt), others_called(&heaviest->sender),
               sender_text(inquiry->asked.fabric, &heaviest->sender, true).s, filled, name.s,
               time.s);
}

static bool try_own_links(struct inquiry *inquiry)
{
    const struct job_traffic *traffic = &inquiry->answer.traffic;
    if (traffic->fullest_load < FULL_TRUNK_LOAD)
        return false;
    const struct host *host = traffic->fullest->node->host;
    struct text name = port_label(traffic->fullest);
    if (host && strchr(host_jobs(host).s, ' '))
        return say(inquiry, CAUSE_UNKNOWN,
                   "the link of %s was %.0f%% full, but the counters cannot tell %s from the other "
                   "jobs on that host",
                   name.s, 100 * traffic->fullest_load, inquiry->job.s);
    return say(inquiry, CAUSE_OWN_TRAFFIC,
               "%s was limited by its own traffic: the link of %s was %.0f%% full", inquiry->job.s,
               name.s, 100 * traffic->fullest_load);
}

static bool try_unexplained_stall(struct inquiry *inquiry)
{
    const struct fabric *fabric = inquiry->asked.fabric;
    struct job_traffic all = {0};
    if (!(inquiry->stall >= LEAST_STALL))
        return false;
    FOR_EACH_PORT_IN (link, &fabric->host_ports)
        job_traffic_add(&all, fabric, link, inquiry->asked.scope);
    if (!source_traits(fabric)->sees_own_host && !all.unread &&
        inquiry->answer.traffic.tx >= NEARLY_ALL * all.tx)
        return say(inquiry, CAUSE_OWN_TRAFFIC,
                   "%s was limited by its own traffic: its hosts waited about %.0f%% of the time, "
                   "and hardly any other host sent",
                   inquiry->job.s, 100 * inquiry->stall);
    return say(inquiry, CAUSE_UNKNOWN,
               "the hosts of %s waited for the fabric about %.0f%% of the time, but the counters "
               "point to no link and no job",
               inquiry->job.s, 100 * inquiry->stall);
}

static struct text unread_trunks_text(const struct job_question *asked)
{
    size_t unread = 0;
    FOR_EACH_PORT_IN (port, &asked->fabric->linked_ports) {
        if (!selection_is_between(asked->selection, port) || !port_has_link(port))
            continue;
        const struct full_link *link = contention_link(asked->contention, port);
        if (link && 2 * link->estimated < link->full &&
            (double)link->full >= LEAST_OF_RUN * (double)asked->contention->watched)
            return text_of("%s was full, and who fed it is not known", port_label(port).s);
        unread += port->is_primary_end && isnan(link_traffic(asked->fabric, port, asked->scope));
    }
    return unread ? text_of("%s between its hosts gave no counters", text_count(unread, "trunk").s)
                  : (struct text){0};
}

/* The text is empty if enough was seen to clear the fabric. */
static struct text what_is_missing(const struct inquiry *inquiry)
{
    const struct job_question *asked = &inquiry->asked;
    const struct job_traffic *traffic = &inquiry->answer.traffic;
    if (!traffic->links)
        return text_of("none of its hosts is on this subnet");
    if (source_traits(asked->fabric)->sees_own_host)
        return text_of("only this host's own ports were read");
    if (traffic->unread)
        return text_of("%zu of its %s gave no counters", traffic->unread,
                       text_count(traffic->links, "link").s);
    if (traffic->blind)
        return text_of("%zu of its %s gave no PortXmitWait", traffic->blind,
                       text_count(traffic->links, "link").s);
    if (asked->selection->unmatched.count)
        return text_of("not all its hosts are on the fabric (%s)",
                       selection_unmatched_text(asked->selection).s);
    if ((double)asked->contention->watched < LEAST_WATCHED * (double)asked->length)
        return text_of("only %.0f%% of the run was watched",
                       floor(100 * (double)asked->contention->watched / (double)asked->length));
    return unread_trunks_text(asked);
}

static bool try_missing_data(struct inquiry *inquiry)
{
    struct text missing = what_is_missing(inquiry);
    return missing.length &&
           say(inquiry, CAUSE_UNKNOWN, "it is not known whether the fabric held up %s: %s",
               inquiry->job.s, missing.s);
}

/* Each of several subnets has its own report, which must not speak for the others. */
static bool clear_fabric(struct inquiry *inquiry)
{
    const struct job_traffic *traffic = &inquiry->answer.traffic;
    bool has_other_subnets = policy_subnet_after(inquiry->asked.fabric->policy, NULL);
    struct text waited = text_of("hardly waited");
    if (inquiry->stall >= 0.005)
        waited = text_of("waited about %.0f%% of the time", 100 * inquiry->stall);
    struct text grounds = text_of("its hosts hardly used it");
    if (traffic->sending)
        grounds = text_of("its hosts %s, and their busiest link was %.0f%% full", waited.s,
                          100 * traffic->fullest_load);
    return say(inquiry, CAUSE_NOT_FABRIC, "%s was not held up by %s: %s", inquiry->job.s,
               has_other_subnets ? "this subnet" : "the fabric", grounds.s);
}

/* The causes that were not chosen as the answer are still worth a few words. */
static void add_lesser_causes(struct inquiry *inquiry)
{
    struct job_answer *answer = &inquiry->answer;
    if (inquiry->rival && !answer->sender)
        text_add(&answer->clause, "; it %s a full trunk with %s %s",
                 is_rival_in_doubt(inquiry) ? "may also have shared" : "also shared",
                 sender_text(inquiry->asked.fabric, &inquiry->rival->sender, true).s,
                 how_long(inquiry, inquiry->rival->interfered).s);
    if (inquiry->faults.worst && !answer->fault)
        text_add(&answer->clause, "; there is also a fault %s: %s",
                 inquiry->faults.place >= FAULT_FURTHER ? "that affected it" : "between its hosts",
                 fault_text(inquiry).s);
}

struct job_answer job_answer_find(const struct job_question *question)
{
    static bool (*const attempts[])(struct inquiry *) = {
        try_sure_fault, try_other_job,         try_fault_between, try_own_trunks, try_waiting,
        try_own_links,  try_unexplained_stall, try_missing_data,  clear_fabric};
    const struct fabric *fabric = question->fabric;
    uint64_t job = fabric->policy->job;
    struct inquiry inquiry = {*question,
                              {.share_of_run = NAN},
                              job ? job_text(job, "") : text_of("the job"),
                              job_faults_find(fabric, question->selection, question->length)};
    FOR_EACH_PORT_IN (link, &fabric->host_ports)
        if (selection_has_host(question->selection, link))
            job_traffic_add(&inquiry.answer.traffic, fabric, link, question->scope);
    inquiry.stall = job_traffic_stall(&inquiry.answer.traffic);
    FOR_EACH (rival, &question->contention->rivals)
        if (!inquiry.rival || (*rival)->interfered > inquiry.rival->interfered ||
            ((*rival)->interfered == inquiry.rival->interfered &&
             (*rival)->part_seconds > inquiry.rival->part_seconds))
            inquiry.rival = *rival;
    for (size_t i = 0; !attempts[i](&inquiry); i++)
        assert(i + 1 < COUNT_OF(attempts));
    add_lesser_causes(&inquiry);
    return inquiry.answer;
}

struct text job_answer_sentence(const struct job_answer *answer)
{
    struct text sentence = text_of("%s.", answer->clause.s);
    sentence.s[0] = (char)toupper(sentence.s[0]);
    return sentence;
}

const char *job_cause_name(enum job_cause cause)
{
    static const char *const names[] = {[CAUSE_NOT_FABRIC] = "not_the_fabric",
                                        [CAUSE_UNKNOWN] = "unknown",
                                        [CAUSE_OWN_TRAFFIC] = "own_traffic",
                                        [CAUSE_OTHER_JOB] = "other_job",
                                        [CAUSE_BROKEN] = "broken_part"};
    return names[cause];
}
