/*
 * Random stories on small fabrics: independent faults come and go among noise and restarts. Each
 * must be one incident in its place, which keeps its ID and its `since`, and nothing else may
 * alarm.
 *
 * STORIES=N runs that many. STORY=N runs that one alone, and prints what happens in it.
 */
#include "support/rig.h"
#include "support/unit.h"

#include <stdio.h>

#define MIDNIGHT (1798070400 * SECOND)

/* All times here are whole seconds from the story's beginning. */
enum { USUAL_STORIES = 40, MOST_FAULTS = 3, MOST_RAILS = 3, UPLINK = 21, FOR_GOOD = 1000000 };
enum { FLAP_PERIOD = 15, FLAP_LENGTH = 3, SWEEPS_TO_RESUME = 3, DISCOVERY = 6 };

enum extent { ANY_LINK, HOST_LINK, WHOLE_HOST, WHOLE_LEAF };

struct planted_fault {
    const struct fault_type *type;
    int start, end;
    struct model_port *link;              /* a switch's end */
    struct model_node *nodes[MOST_RAILS]; /* of a whole host or leaf */
    struct text identity;                 /* its incident's ID and `since`, once it has settled */
};

struct fault_type {
    const char *name;
    enum extent extent;
    enum finding_kind kind;
    /* This is called every second from the start, and once more with an `age` of -1 to repair. */
    void (*act)(struct planted_fault *fault, int age);
    int shows_within;
    int lingers; /* after a repair; FOR_GOOD if it is never repaired */
};

struct story {
    uint64_t seed;
    struct rig *rig;
    struct text folder;
    int rails; /* 0 for a tree whose hosts have one adapter */
    int delay, now, length;
    struct planted_fault faults[MOST_FAULTS];
    int fault_count;
    int clear_at, new_lids_at, stop_at, resume_at; /* -1 for never */
    bool reboots, is_told;
    struct text mistake;
};

static int between(struct story *story, int least, int most)
{
    return least + (int)random_below(&story->seed, most - least + 1);
}

static bool one_in(struct story *story, int odds)
{
    return between(story, 1, odds) == 1;
}

static void send_as_usual(struct model_port *link)
{
    model_send(link, 0.25, 1);
    model_send(link->peer, 0.25, 1);
}

static void plug(struct model_port *link, bool is_plugged)
{
    model_plug(link, is_plugged);
    send_as_usual(link);
}

static void count_errors(struct planted_fault *fault, int age)
{
    if (age >= 0)
        fault->link->errors[SYMBOL_ERRORS] += 20;
}

static void wear_cable(struct planted_fault *fault, int age)
{
    if (age == 0)
        fault->link->cable_fault =
            (struct cable_fault){fault->link->node->model->now, 2e-9F, 5e-11F};
}

static void narrow_link(struct planted_fault *fault, int age)
{
    if (age != 0)
        return;
    model_limit(fault->link, WIDTH_2X, SPEED_HDR);
    send_as_usual(fault->link);
}

static void flap(struct planted_fault *fault, int age)
{
    if (age < 5 * FLAP_PERIOD)
        plug(fault->link, age % FLAP_PERIOD >= FLAP_LENGTH);
}

static void cut_link(struct planted_fault *fault, int age)
{
    plug(fault->link, age < 0);
}

static void power_off(struct planted_fault *fault, int age)
{
    for (int i = 0; i < MOST_RAILS && fault->nodes[i]; i++)
        for (int number = 1; number <= fault->nodes[i]->identity.info.port_count; number++)
            if (fault->nodes[i]->ports[number].peer)
                plug(&fault->nodes[i]->ports[number], age < 0);
}

static void hang(struct planted_fault *fault, int age)
{
    for (int i = 0; i < MOST_RAILS && fault->nodes[i]; i++)
        fault->nodes[i]->faults = age < 0 ? 0 : IS_HUNG;
}

static void receive_slowly(struct planted_fault *fault, int age)
{
    if (age < 0)
        send_as_usual(fault->link);
    else
        model_send(fault->link, 0.1, model_ratio(0.1, 0.8));
}

static const struct fault_type fault_types[] = {
    {"bad cable", ANY_LINK, FINDING_PHYSICAL_ERRORS, count_errors, 5, 70},
    {"bit errors", ANY_LINK, FINDING_BIT_ERRORS, wear_cable, 60, FOR_GOOD},
    {"narrow link", ANY_LINK, FINDING_DEGRADED_WIDTH, narrow_link, 15, FOR_GOOD},
    {"flap", ANY_LINK, FINDING_LINK_FLAP, flap, 5 * FLAP_PERIOD, FOR_GOOD},
    {"dead link", ANY_LINK, FINDING_LINK_DOWN, cut_link, 10, 620},
    {"dead host", WHOLE_HOST, FINDING_HOST_DOWN, power_off, 10, 750},
    {"hung host", WHOLE_HOST, FINDING_UNRESPONSIVE, hang, 15, 20},
    {"dead leaf", WHOLE_LEAF, FINDING_SWITCH_LOST, power_off, 15, 750},
    {"hung leaf", WHOLE_LEAF, FINDING_UNRESPONSIVE, hang, 15, 20},
    {"slow receiver", HOST_LINK, FINDING_SLOW_RECEIVER, receive_slowly, 10, 20},
};

/* Faults are independent because each has a leaf, or on rails a host, of its own. */
static bool place_fault(struct story *story, struct planted_fault *fault, int own)
{
    enum extent extent = fault->type->extent;
    if (story->rails) {
        for (int rail = 0; extent == WHOLE_HOST && rail < story->rails; rail++)
            fault->nodes[rail] = rig_node(story->rig, text_of("gpu%d mlx5_%d", own, rail).s);
        int rail = between(story, 0, story->rails - 1);
        fault->link = rig_port(story->rig, text_of("rail%d", rail).s, own);
        return extent != WHOLE_LEAF;
    }
    struct model_node *leaf = rig_node(story->rig, text_of("leaf%d", own).s);
    fault->link = &leaf->ports[between(story, 1, 2)];
    if (extent == ANY_LINK && one_in(story, 2))
        fault->link = &leaf->ports[UPLINK + own - 2];
    if (extent == WHOLE_LEAF)
        fault->nodes[0] = leaf;
    if (extent == WHOLE_HOST)
        fault->nodes[0] = fault->link->peer->node;
    /* A host with one adapter cannot be told from its link. */
    return fault->type->kind != FINDING_HOST_DOWN;
}

static void draw_fault(struct story *story, int index)
{
    struct planted_fault *fault = &story->faults[index];
    do
        *fault = (struct planted_fault){&fault_types[between(story, 0, COUNT_OF(fault_types) - 1)]};
    while (!place_fault(story, fault, index + 2));
    fault->start = between(story, 10, 50);
    fault->end = FOR_GOOD;
    if (fault->type->lingers < FOR_GOOD && one_in(story, 2))
        fault->end = fault->start + between(story, 20, 60);
    if (story->is_told)
        printf("%s at %s/%d from %d to %d\n", fault->type->name, fault->link->node->description,
               fault->link->number, fault->start, fault->end);
}

/* Noise does most harm just when a fault begins. */
static int draw_moment(struct story *story)
{
    if (one_in(story, 2))
        return -1;
    if (one_in(story, 2))
        return story->faults[0].start + between(story, -2, 4);
    return between(story, 8, 110);
}

static struct model_node *draw_node(struct story *story)
{
    const struct model *model = story->rig->model;
    return model->nodes.items[between(story, 1, (int)model->nodes.count - 1)];
}

static void draw(struct story *story)
{
    static const int gaps[] = {1, 5, 40, 900};
    int size = between(story, 4, 5);
    story->rails = one_in(story, 3) ? between(story, 2, MOST_RAILS) : 0;
    if (story->rails)
        story->rig = rig_rails(size + 2, story->rails);
    else
        story->rig = rig_tree(size, between(story, 2, 3), MOST_FAULTS);
    story->delay = between(story, 1, 2);
    story->rig->config.delay = story->delay * SECOND;
    story->rig->config.health = HEALTH_LINKS;
    story->fault_count = between(story, 1, MOST_FAULTS);
    for (int i = 0; i < story->fault_count; i++)
        draw_fault(story, i);

    if (one_in(story, 3))
        story->rig->model->loss = 0.01;
    if (one_in(story, 3)) {
        struct model_node *slow = draw_node(story);
        slow->slowness = between(story, 1, 20) * MILLISECOND;
    }
    story->clear_at = draw_moment(story);
    story->new_lids_at = draw_moment(story);
    story->stop_at = story->resume_at = draw_moment(story);
    if (story->stop_at >= 0)
        story->resume_at += gaps[between(story, 0, COUNT_OF(gaps) - 1)];
    story->reboots = one_in(story, 2);
    story->length = 170 + story->resume_at - story->stop_at;
    if (story->is_told)
        printf("rails %d, delay %d, loss %g, clear at %d, new LIDs at %d, stopped from %d to %d\n",
               story->rails, story->delay, story->rig->model->loss, story->clear_at,
               story->new_lids_at, story->stop_at, story->resume_at);
}

static void clear_counters(struct model *model)
{
    FOR_EACH (node, &model->nodes)
        for (int number = 1; number <= (*node)->identity.info.port_count; number++)
            if ((*node)->ports[number].peer)
                model_clear(&(*node)->ports[number], NARROW_COUNTERS, ALL_COUNTERS);
}

static void exchange_lids(struct story *story)
{
    struct model_port *a = model_base_port(&draw_node(story)->ports[1]);
    struct model_port *b = model_base_port(&draw_node(story)->ports[1]);
    unsigned lid_of_a = a->lid, lid_of_b = b->lid;
    model_set_lid(a, 0);
    model_set_lid(b, lid_of_a);
    model_set_lid(a, lid_of_b);
}

static void act(struct story *story)
{
    struct rig *rig = story->rig;
    for (struct planted_fault *fault = story->faults; fault < story->faults + story->fault_count;
         fault++) {
        if (story->now == fault->end)
            fault->type->act(fault, -1);
        else if (story->now >= fault->start && story->now < fault->end)
            fault->type->act(fault, story->now - fault->start);
    }
    if (story->now == story->clear_at)
        clear_counters(rig->model);
    if (story->now == story->new_lids_at)
        exchange_lids(story);
    if (story->now == story->stop_at)
        rig_stop_recorder(rig);
    if (story->now == story->resume_at && story->reboots)
        rig->booted = rig->clock - SECOND;
    if (story->now == 0 || story->now == story->resume_at)
        rig_start_recorder(rig, story->folder.s, MIDNIGHT + rig->clock);
}

static bool is_at(const struct planted_fault *fault, const struct port *port)
{
    if (!port)
        return false;
    for (int i = 0; i < MOST_RAILS && fault->nodes[i]; i++)
        if (fault->nodes[i]->identity.guid == port->node->guid)
            return true;
    return port->node->guid == fault->link->node->identity.guid &&
           port->number == fault->link->number;
}

static bool explains(const struct story *story, const struct planted_fault *fault,
                     const struct finding *finding)
{
    return story->now >= fault->start && finding->port &&
           (is_at(fault, finding->port) || is_at(fault, finding->port->peer));
}

static void note_mistake(struct story *story, const char *subject, const char *what)
{
    if (!story->mistake.length)
        story->mistake = text_of("at %d s, %s: %s", story->now, subject, what);
}

/* What happens while nobody watches is learnt when the recorder is back. */
static int seen_at(const struct story *story, int time)
{
    bool is_missed = time >= story->stop_at - story->delay && time < story->resume_at;
    return is_missed ? story->resume_at + DISCOVERY : time;
}

/* A flap that is seen only as the growth of a counter leaves no trace if that is cleared. */
static bool may_be_hidden(const struct story *story, const struct planted_fault *fault)
{
    return fault->type->kind == FINDING_LINK_FLAP && story->stop_at >= 0 && story->clear_at >= 0;
}

static void judge_fault(struct story *story, struct planted_fault *fault)
{
    const struct fabric *fabric = story->rig->fabric;
    const struct fault_type *type = fault->type;
    const struct finding *incident = NULL;
    int count = 0;
    FOR_EACH (finding, &fabric->findings) {
        if (finding_is_incident(finding) && !finding->ended && explains(story, fault, finding)) {
            incident = finding;
            count++;
        }
    }
    int settled = seen_at(story, fault->start + type->shows_within);
    if (fault->start < story->resume_at && settled >= story->stop_at)
        settled = MAX(settled, story->resume_at + DISCOVERY + type->shows_within);
    /* The errors of a gap are dated at its end. */
    int repaired = seen_at(story, fault->end);
    if (count && story->now > repaired + type->lingers)
        note_mistake(story, type->name, "it outlasts its repair");
    if (story->now < settled || story->now >= fault->end || may_be_hidden(story, fault))
        return;
    if (count != 1 || incident->kind != type->kind) {
        note_mistake(story, type->name,
                     text_of("the incidents are '%s'", incident_names(fabric).s).s);
        return;
    }
    struct text identity = text_of("%s since %lld", finding_id(incident).s,
                                   (long long)finding_since_wall(fabric, incident));
    if (fault->identity.length && strcmp(identity.s, fault->identity.s) != 0)
        note_mistake(story, type->name, text_of("%s became %s", fault->identity.s, identity.s).s);
    fault->identity = identity;
}

static void judge(struct story *story)
{
    const struct fabric *fabric = story->rig->fabric;
    if (fabric->sweeps < 2) {
        if (story->now > MAX(story->resume_at, 0) + DISCOVERY + SWEEPS_TO_RESUME * story->delay)
            note_mistake(story, "the recorder", "it has no report");
        return;
    }
    FOR_EACH (finding, &fabric->findings) {
        bool is_explained = false;
        for (int i = 0; i < story->fault_count; i++)
            is_explained |= explains(story, &story->faults[i], finding);
        if (finding_is_incident(finding) && !finding->ended && !is_explained)
            note_mistake(story, "a false alarm", finding_explain(fabric, finding).what.s);
    }
    for (int i = 0; i < story->fault_count; i++)
        judge_fault(story, &story->faults[i]);
}

static void tell(const struct story *story, struct text *told)
{
    struct text names = incident_names(story->rig->fabric);
    if (strcmp(names.s, told->s) != 0)
        printf("%4d s: %s\n", story->now, names.s);
    *told = names;
}

/* Returns the first mistake, or nothing. */
static struct text play(int number, bool is_told)
{
    struct story story = {0x9E3779B97F4A7C15U * (number + 1), .is_told = is_told};
    struct text told = {0};
    story.folder = scratch_folder();
    draw(&story);
    for (; story.now < story.length; story.now++) {
        act(&story);
        if (!story.rig->resumer) {
            rig_wait(story.rig, 1);
            continue;
        }
        rig_run(story.rig, 1);
        judge(&story);
        if (is_told)
            tell(&story, &told);
    }
    rig_free(story.rig);
    scratch_folder_remove(story.folder.s);
    return story.mistake;
}

static int number_from(const char *variable, int otherwise)
{
    const char *text = getenv(variable);
    uint64_t number;
    if (!text)
        return otherwise;
    if (!parse_unsigned(text, &number) || number > FOR_GOOD)
        fail_msg("%s is no number up to %d", variable, FOR_GOOD);
    return (int)number;
}

TEST(each_fault_is_one_lasting_incident_and_nothing_else_alarms)
{
    int alone = number_from("STORY", -1), wrong = 0;
    int end = alone >= 0 ? alone + 1 : number_from("STORIES", USUAL_STORIES);
    for (int number = MAX(alone, 0); number < end; number++) {
        struct text mistake = play(number, alone >= 0);
        if (mistake.length)
            print_error("STORY=%d: %s\n", number, mistake.s);
        wrong += mistake.length > 0;
    }
    assert_int_equal(wrong, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_fault_is_one_lasting_incident_and_nothing_else_alarms),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
