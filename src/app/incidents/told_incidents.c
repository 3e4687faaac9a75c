#include "app/incidents/told_incidents.h"

#include "base/clock.h"
#include "ui/report/incident_line.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct told_incident {
    uint64_t key;
    enum severity severity;
    char *finding; /* the JSON object that told of its beginning */
};

typedef VECTOR(struct told_incident) told_list;

struct told_incidents {
    struct incident_command *command;
    told_list open;
    struct path_name path; /* empty without a folder */
    bool is_unsaved;
};

/* One comparison of what was told with what holds. */
struct update {
    struct told_incidents *told;
    const struct fabric *fabric;
    const char *subnet;
    micros wall;
    struct buffer lines;
};

/* A line of the file is the key in hexadecimal, "warning" or "error", and the finding. */
static void load_line(struct told_incidents *told, char *line)
{
    char *rest = line;
    const char *key = strsep(&rest, " "), *severity = strsep(&rest, " ");
    const char *finding = strsep(&rest, "\n");
    struct told_incident incident = {.severity = SEVERITY_WARNING};
    if (!rest || !parse_hex(key, &incident.key) || !incident_finding_is_valid(finding))
        return;
    if (!strcmp(severity, severity_name(SEVERITY_ERROR)))
        incident.severity = SEVERITY_ERROR;
    incident.finding = duplicate(finding, strlen(finding) + 1);
    VECTOR_ADD(&told->open, incident);
}

static void load(struct told_incidents *told)
{
    FILE *file = fopen(told->path.s, "re");
    if (!file)
        return;
    char *line = NULL;
    size_t capacity = 0;
    while (getline(&line, &capacity, file) > 0)
        load_line(told, line);
    free(line);
    fclose(file);
}

static bool save(const struct told_incidents *told)
{
    struct path_name draft;
    if (!told->open.count)
        return unlink(told->path.s) == 0 || errno == ENOENT;
    FILE *file = draft_open(told->path.s, &draft);
    if (!file)
        return false;
    FOR_EACH (incident, &told->open)
        fprintf(file, "%016" PRIx64 " %s %s\n", incident->key, severity_name(incident->severity),
                incident->finding);
    bool is_complete = !ferror(file);
    return draft_finish(&draft, told->path.s, fclose(file) == 0 && is_complete);
}

struct told_incidents *told_incidents_open(struct incident_command *command, const char *folder)
{
    struct told_incidents *told = NEW(struct told_incidents);
    told->command = command;
    if (folder) {
        told->path = path_name_of("%s/incidents-told", folder);
        load(told);
    }
    return told;
}

/* An incident is as severe as the worst of its parts, as in a verdict. */
static enum severity incident_severity(const struct fabric *fabric, const struct finding *whole)
{
    enum severity severity = whole->severity;
    for (size_t i = 1; i <= finding_listed_parts(fabric, whole); i++)
        if (!whole[i].silenced && !whole[i].ended)
            severity = MAX(severity, whole[i].severity);
    return severity;
}

/* `now` is the same finding if it is still an alarm. This returns NULL if the incident goes on. */
static const char *cause_of_end(const struct fabric *fabric, const struct told_incident *incident,
                                const struct finding *now)
{
    /* A first sweep has no interval, so it misses what rests on rates. */
    if (!now)
        return fabric->sweeps > 1 ? "cleared" : NULL;
    if (now->silenced)
        return "silenced";
    if (now->part_of)
        return "merged";
    return incident_severity(fabric, now) > incident->severity ? "worsened" : NULL;
}

static void add_line(struct update *update, const struct told_incident *incident, const char *cause)
{
    struct incident_line line = {update->wall, update->subnet, incident->severity, cause,
                                 incident->finding};
    incident_line_add(&update->lines, &line);
}

/* A finding that still holds is told as it is now, which shows what it has become part of. */
static void tell_end(struct update *update, struct told_incident *incident, const char *cause,
                     const struct finding *now)
{
    if (now && !finding_is_incident(now)) {
        free(incident->finding);
        incident->finding = incident_finding_json(update->fabric, now);
    }
    add_line(update, incident, cause);
    free(incident->finding);
}

static void tell_ends(struct update *update)
{
    told_list *open = &update->told->open;
    struct u64_map alarms = {0};
    size_t kept = 0;
    FOR_EACH (finding, &update->fabric->findings)
        if (finding->severity > SEVERITY_INFO && !finding->ended)
            u64_map_put(&alarms, finding->key, finding);
    FOR_EACH (incident, open) {
        const struct finding *now = u64_map_get(&alarms, incident->key);
        const char *cause = cause_of_end(update->fabric, incident, now);
        if (cause)
            tell_end(update, incident, cause, now);
        else
            open->items[kept++] = *incident;
    }
    open->count = kept;
    u64_map_free(&alarms);
}

static void tell_beginnings(struct update *update)
{
    const struct fabric *fabric = update->fabric;
    told_list *open = &update->told->open;
    struct u64_map known = {0};
    FOR_EACH (incident, open)
        u64_map_put(&known, incident->key, open);
    FOR_EACH (finding, &fabric->findings) {
        if (!finding_is_incident(finding) || finding->ended || u64_map_get(&known, finding->key))
            continue;
        struct told_incident incident = {finding->key, incident_severity(fabric, finding),
                                         incident_finding_json(fabric, finding)};
        add_line(update, &incident, NULL);
        VECTOR_ADD(open, incident);
    }
    u64_map_free(&known);
}

/* The lines are saved first, so a crash in between repeats them and does not lose them. */
static void commit(struct update *update)
{
    struct told_incidents *told = update->told;
    if (update->lines.length)
        incident_command_add(told->command, update->lines.bytes, update->lines.length);
    if (told->path.length && (update->lines.length || told->is_unsaved))
        told->is_unsaved = !save(told);
    free(update->lines.bytes);
}

/* Like a report, this waits for an interval, unless none is to come. */
static bool is_judged(const struct fabric *fabric)
{
    bool has_no_more = fabric->phase == PHASE_LOST || source_traits(fabric)->is_imported;
    return fabric->sweeps > 1 || (fabric->sweeps && has_no_more);
}

void told_incidents_update(struct told_incidents *told, const struct fabric *fabric,
                           const char *subnet)
{
    if (!is_judged(fabric) || !incident_command_has_room(told->command))
        return;
    struct update update = {told, fabric, subnet, fabric_wall(fabric, fabric->now)};
    tell_ends(&update);
    tell_beginnings(&update);
    commit(&update);
}

void told_incidents_withdraw(struct told_incidents *told, const char *subnet)
{
    struct update update = {told, NULL, subnet, clock_wall()};
    FOR_EACH (incident, &told->open)
        tell_end(&update, incident, "unwatched", NULL);
    told->open.count = 0;
    commit(&update);
}

void told_incidents_close(struct told_incidents *told)
{
    if (!told)
        return;
    FOR_EACH (incident, &told->open)
        free(incident->finding);
    free(told->open.items);
    free(told);
}
