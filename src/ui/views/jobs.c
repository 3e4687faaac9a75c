/* Slurm's jobs side by side, the one in most trouble first. A row's item is its `job_summary`. */
#include "core/query/jobs.h"
#include "ui/ui_state.h"
#include "ui/views/port_columns.h"
#include "ui/views/views.h"

#include <curses.h>
#include <inttypes.h>
#include <string.h>

enum { LONGEST_HOST_LIST = 60 };

static const struct job_summary *job_of(const struct row *row)
{
    return row->item;
}

/* A filter keeps the jobs that it names, and those with a host that it matches. */
static bool passes_filter(const struct view_state *view_state, const struct job_summary *job)
{
    const char *filter = view_state->selection.filter;
    if (!*filter || strstr(job_text(job->name.id, job->name.user).s + strlen("job "), filter))
        return true;
    FOR_EACH (host, &view_state->hosts.hosts)
        if (host_has_job(host->host, job->name.id))
            return true;
    return false;
}

static void collect(const struct view_state *view_state, struct table *table)
{
    job_summary_list jobs = jobs_summarise(view_state->fabric, view_state->scope);
    table->scratch = jobs.items;
    FOR_EACH (job, &jobs)
        if (passes_filter(view_state, job))
            table_add(table, (struct row){.item = job});
}

static uint64_t identify(const struct row *row)
{
    return job_of(row)->name.id;
}

static double id(const struct view_state *view_state, const struct row *row)
{
    return (double)job_of(row)->name.id;
}

static void print_id(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    cell->text = text_of("%" PRIu64, job_of(row)->name.id);
    if (job_of(row)->name.id == view_state->fabric->policy->job)
        cell->style = STYLE_STRONG;
}

/* The first letters of a name are enough to sort by. */
static double user(const struct view_state *view_state, const struct row *row)
{
    enum { LETTERS = 6 };
    const char *name = job_of(row)->name.user;
    double rank = 0;
    for (int i = 0; i < LETTERS; i++)
        rank = 256 * rank + (*name ? (unsigned char)*name++ : 0);
    return rank;
}

static void print_user(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = text_of("%s", job_of(row)->name.user);
}

static double hosts(const struct view_state *view_state, const struct row *row)
{
    return (double)job_of(row)->hosts;
}

static void print_hosts(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    cell->text = text_of("%zu", job_of(row)->hosts);
}

static double tx(const struct view_state *view_state, const struct row *row)
{
    return job_traffic_sent(&job_of(row)->traffic);
}

static void print_tx(const struct view_state *view_state, const struct row *row, struct cell *cell)
{
    double rate = tx(view_state, row);
    cell->text =
        text_of("%s%s", rate > 0 && job_of(row)->traffic.unread ? ">" : "", format_gbps(rate).s);
    cell->style = rate > 0 ? STYLE_PLAIN : STYLE_DIM;
}

static double sent(const struct view_state *view_state, const struct row *row)
{
    return job_of(row)->traffic.tx_bytes;
}

static void print_sent(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    cell->text = format_bytes(sent(view_state, row));
}

static double stall(const struct view_state *view_state, const struct row *row)
{
    return job_traffic_stall(&job_of(row)->traffic);
}

static void print_stall(const struct view_state *view_state, const struct row *row,
                        struct cell *cell)
{
    /* It is of the job's adapters, whose tick is assumed. */
    double share = stall(view_state, row);
    cell->text = text_of("%s%s", format_percent(share).s, share > 0 ? "?" : "");
    cell->style = share >= LEAST_SHOWN_STALL ? STYLE_PLAIN : STYLE_DIM;
}

static double faults(const struct view_state *view_state, const struct row *row)
{
    return (double)job_of(row)->faults;
}

static void print_faults(const struct view_state *view_state, const struct row *row,
                         struct cell *cell)
{
    const struct finding *worst = job_of(row)->worst_fault;
    cell->text = text_of("%zu", job_of(row)->faults);
    cell->style = worst ? severity_style(worst->severity) : STYLE_DIM;
}

/* The job that --job names comes first, and among equals the one that waits most. */
static double trouble(const struct view_state *view_state, const struct row *row)
{
    const struct job_summary *job = job_of(row);
    return 16 * (job->name.id == view_state->fabric->policy->job) +
           8 * (job->state == JOB_STOPPED) + 4 * (job->faults > 0) + 2 * (job->shared_trunks > 0) +
           fmax(stall(view_state, row), 0);
}

static struct text quiet_time(const struct job_summary *job)
{
    return format_age((micros)(job->quiet * SECOND));
}

static void print_note(const struct view_state *view_state, const struct row *row,
                       struct cell *cell)
{
    const struct job_summary *job = job_of(row);
    cell->style = STYLE_DIM;
    if (job->state == JOB_STOPPED) {
        cell->text = text_of("STOPPED %s ago", quiet_time(job).s);
        cell->style = STYLE_WARNING;
        if (job->first_to_stop)
            text_add(&cell->text, ", %s first", host_name(job->first_to_stop).s);
    } else if (job->shared_trunks) {
        cell->text = text_of("%s %s with %s", job_sharing_verb(job),
                             text_count(job->shared_trunks, "trunk").s, job_neighbours_text(job).s);
        cell->style = STYLE_ACCENT;
    } else if (job->worst_fault) {
        struct explanation words = finding_explain(view_state->fabric, job->worst_fault);
        cell->text = text_of("%s: %s", finding_types[job->worst_fault->kind].title, words.where.s);
        cell->style = severity_style(job->worst_fault->severity);
    } else if (job->full_trunks) {
        cell->text = text_of("fills %s alone", text_count(job->full_trunks, "trunk").s);
    } else if (job->state == JOB_PAUSED) {
        cell->text = text_of("quiet for %s", quiet_time(job).s);
    }
}

static void describe_pause(const struct job_summary *job, struct text *text)
{
    if (job->state == JOB_STOPPED)
        text_add(text, " It still holds them, but its traffic stopped %s ago.", quiet_time(job).s);
    else
        text_add(text, " It has sent nothing for %s, which may be a pause.", quiet_time(job).s);
    if (job->first_to_stop)
        text_add(text, " %s stopped first, by about %s.", host_name(job->first_to_stop).s,
                 format_age((micros)((job->lead + 0.5) * SECOND)).s);
    else if (job->state == JOB_STOPPED)
        text_add(text, " The counters cannot tell which host stopped first.");
}

static struct text describe(const struct view_state *view_state, const struct row *row)
{
    const struct job_summary *job = job_of(row);
    hostlist names = {0};
    job_add_hosts(view_state->fabric, job->name.id, &names);
    struct text text = text_of("J%s runs on %s.", job_text(job->name.id, job->name.user).s + 1,
                               hostlist_text(&names, LONGEST_HOST_LIST).s);
    hostlist_release(&names);
    if (job->state >= JOB_PAUSED)
        describe_pause(job, &text);
    if (job->shared_trunks)
        text_add(&text, " It %s %s with %s.", job_sharing_verb(job),
                 text_count(job->shared_trunks, "full trunk").s, job_neighbours_text(job).s);
    else if (job->full_trunks)
        text_add(&text, " It fills %s by itself.", text_count(job->full_trunks, "trunk").s);
    if (job->worst_fault) {
        struct explanation words = finding_explain(view_state->fabric, job->worst_fault);
        text_add(&text, " Its %sfault is at %s: %s.", job->faults > 1 ? "worst " : "",
                 words.where.s, words.brief.s);
    }
    return text;
}

static const struct finding *finding_of(const struct row *row)
{
    return job_of(row)->worst_fault;
}

// clang-format off
static const struct column
    id_column         = {"JOB",     8,  10, ALIGN_LEFT,  false, 0,           id,      print_id},
    user_column       = {"USER",    8,  14, ALIGN_LEFT,  false, 0,           user,    print_user},
    hosts_column      = {"HOSTS",   5,  0,  ALIGN_RIGHT, true,  0,           hosts,   print_hosts},
    job_tx_column     = {"TX Gb/s", 7,  0,  ALIGN_RIGHT, true,  RATE_SCOPES, tx,      print_tx},
    job_sent_column   = {"SENT",    7,  0,  ALIGN_RIGHT, true,  ~IN_SCOPE(SCOPE_INTERVAL),
                         sent, print_sent},
    job_stall_column  = {"STALL",   5,  0,  ALIGN_RIGHT, true,  RATE_SCOPES, stall,   print_stall},
    faults_column     = {"FAULTS",  6,  0,  ALIGN_RIGHT, true,  0,           faults,  print_faults},
    note_column       = {"NOTE",    33, 60, ALIGN_LEFT,  true,  0,           trouble, print_note};
// clang-format on

static void open_row(struct ui_state *ui, int unused)
{
    const struct row *row = ui_take_row(ui);
    if (!row)
        return;
    ui->view_state->opened_job = job_of(row)->name;
    ui_show(ui, ui->tables.items[VIEW_job_links].view);
    ui->table->anchored = false;
}

static bool has_jobs(const struct view_state *view_state)
{
    return view_state->fabric->has_jobs;
}

static const char *when_empty(const struct view_state *view_state)
{
    return has_jobs(view_state) ? "squeue lists no running job on these hosts."
                                : "No job is known. Jobs come from Slurm's squeue, once a minute.";
}

static const struct binding bindings[] = {{ENTER_KEYS, open_row, 0, TABLES}, {{0}}};

const struct view jobs_view = {
    .title = "Jobs",
    .help = "Slurm jobs: their stalls, faults and full trunks, and which have stopped",
    .key = 'J',
    .columns = {{&id_column},
                {&user_column, 1},
                {&hosts_column},
                {&job_tx_column},
                {&job_sent_column, 2},
                {&job_stall_column},
                {&faults_column},
                {&note_column}},
    .order = &note_column,
    .collect = collect,
    .when_empty = when_empty,
    .identify = identify,
    .finding_of = finding_of,
    .describe = describe,
    .needs_full_width = true,
    .bindings = bindings,
    .parent = &map_view,
    .earns_tab = has_jobs,
};
