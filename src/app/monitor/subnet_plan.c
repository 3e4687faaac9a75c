#include "app/monitor/subnet_plan.h"

#include "app/monitor/recorded_subnets.h"
#include "probe/demo/scenarios.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static struct path_name entry_of(const char *folder, const struct subnet_plan *plan,
                                 const char *suffix)
{
    if (!folder || !plan->is_one_of_several)
        return path_name_of("%s", folder ? folder : "");
    const char *recorded = strrchr(plan->recording.s, '/');
    if (recorded)
        return path_name_of("%s%.*s%s", folder, (int)strcspn(recorded, "."), recorded, suffix);
    return plan->demo.length ? path_name_of("%s/subnet-%s%s", folder, plan->demo.s, suffix)
                             : path_name_of("%s/subnet-%s-%d%s", folder, plan->port.name,
                                            plan->port.number, suffix);
}

/* A site with several subnets has a folder of references, and -C may choose one of the subnets. */
static struct path_name reference_of(const struct config *config, const struct subnet_plan *plan)
{
    struct path_name path = entry_of(config->reference, plan, ".cache");
    adapter_port_list ports = {0};
    if (!config->reference || plan->is_one_of_several || config->demo || !config->adapter)
        return path;
    if (adapter_list(&plan->port, &ports, &(struct text){0}) && ports.count == 1) {
        struct subnet_plan one = {*ports.items, .is_one_of_several = true};
        struct path_name entry = entry_of(config->reference, &one, ".cache");
        if (access(entry.s, F_OK) == 0)
            path = entry;
    }
    free(ports.items);
    return path;
}

bool plans_may_grow(const struct config *config)
{
    const struct show_options *show = &config->show;
    /* A command's report needs a baseline from before the command began. */
    if (show->command || config->save_reference || config->verify || show->link || show->route)
        return false;
    if (show->count == 1 || (show->check && !show->whole_run) || config->replay)
        return false;
    return config->follow ? !config->at : config_names_several(config);
}

/* A port that is down is left out, unless it has a reference, or none of these is up. */
static bool add_ports(const struct config *config, const char *name, plan_list *plans,
                      struct text *error)
{
    struct adapter_port wanted = config->wanted_port;
    adapter_port_list ports;
    size_t before = plans->count;
    text_copy(wanted.name, sizeof wanted.name, name);
    struct text why;
    if (!adapter_list(&wanted, &ports, &why)) {
        if (!*name || !plans_may_grow(config) || adapter_is_present(name))
            return fail_with(error, "%s", why.s);
        VECTOR_ADD(plans, (struct subnet_plan){wanted, .absence = why, .is_one_of_several = true});
        return true;
    }
    FOR_EACH (port, &ports) {
        struct subnet_plan plan = {*port, .is_one_of_several = true};
        if (port->has_link || access(entry_of(config->reference, &plan, ".cache").s, F_OK) == 0)
            VECTOR_ADD(plans, plan);
    }
    if (plans->count == before)
        VECTOR_ADD(plans, (struct subnet_plan){*ports.items, .is_one_of_several = true});
    free(ports.items);
    return true;
}

static bool add_listed_ports(const struct config *config, plan_list *plans, struct text *error)
{
    struct text names = text_of("%s", config->adapter);
    if (!strcmp(names.s, "all"))
        return add_ports(config, "", plans, error);
    for (char *rest = names.s, *name; (name = strsep(&rest, ", \t"));)
        if (*name && !add_ports(config, name, plans, error))
            return false;
    return true;
}

/* A subnet whose recording lacks the job that is asked for is left out. */
static bool add_recordings(const struct config *config, plan_list *plans, struct text *error)
{
    struct text at, absence = {0};
    recorded_subnet_list subnets = recorded_subnets_choose(config, &at);
    FOR_EACH (subnet, &subnets) {
        struct subnet_plan plan = {
            .at = at, .recording = subnet->path, .is_one_of_several = subnet->is_entry};
        if (config->replay && config->job &&
            !recording_find_job(subnet->path.s, config->job_ids[0], &plan.job, &absence))
            continue;
        /* The folder's own files and an entry may have been recorded through the same port. */
        if (subnet->is_entry != subnets.items->is_entry) {
            plan.label = text_of("%s", subnet->is_entry ? basename(subnet->path.s) : "top level");
            text_clean(plan.label.s, sizeof plan.label.s, plan.label.s);
        }
        VECTOR_ADD(plans, plan);
    }
    free(subnets.items);
    return plans->count || fail_with(error, "%s", absence.s);
}

static bool add_subnets(const struct config *config, plan_list *plans, struct text *error)
{
    const char *second_subnet =
        config->demo && !config->bundle ? scenario_second_subnet(config->demo) : NULL;
    if (config->replay || config->follow) {
        if (!add_recordings(config, plans, error))
            return false;
    } else if (second_subnet) {
        VECTOR_ADD(plans, (struct subnet_plan){.demo = text_of("%s", config->demo),
                                               .is_one_of_several = true});
        VECTOR_ADD(plans, (struct subnet_plan){.demo = text_of("%s", second_subnet),
                                               .is_one_of_several = true});
    } else if (config_names_several(config)) {
        return add_listed_ports(config, plans, error);
    } else {
        VECTOR_ADD(plans, (struct subnet_plan){config->wanted_port,
                                               text_of("%s", config->demo ? config->demo : "")});
    }
    return true;
}

/* "compute,storage" names them in turn. One name for several goes before each one's own. */
static void give_labels(const char *labels, plan_list *plans)
{
    bool is_list = plans->count > 1 && strchr(labels, ',');
    FOR_EACH (plan, plans) {
        if (is_list)
            labels += strspn(labels, " \t");
        int length = (int)(is_list ? strcspn(labels, ",") : strlen(labels));
        plan->label = text_of("%.*s", MIN(length, DESCRIPTION_SIZE), labels);
        if (is_list)
            labels += length + (labels[length] == ',');
        else if (plan->is_one_of_several && plan->port.name[0])
            text_add(&plan->label, ":%s", adapter_label(&plan->port).s);
        else if (plan->is_one_of_several)
            text_add(&plan->label, ":%zu", (size_t)(plan - plans->items) + 1);
        text_clean(plan->label.s, sizeof plan->label.s, plan->label.s);
    }
}

static bool make_folders(const struct config *config, struct text *error)
{
    const char *folders[] = {config->record.file, config->record.folder, config->save_reference};
    struct stat status;
    for (size_t i = 0; i < COUNT_OF(folders); i++)
        if (folders[i] && mkdir(folders[i], 0777) != 0 &&
            (errno != EEXIST || stat(folders[i], &status) != 0 || !S_ISDIR(status.st_mode)))
            return fail_with(error, "with several subnets, %s must be a folder: %s", folders[i],
                             strerror(errno));
    return true;
}

bool plans_make(const struct config *config, plan_list *plans, struct text *error)
{
    if (!add_subnets(config, plans, error))
        return false;
    if (!plans->count || plans->count > MAX_SUBNETS)
        return fail_with(error, "-C must name at least 1 port and at most %d", MAX_SUBNETS);
    if (plans->count > 1 && (config->show.link || config->show.route))
        return fail_with(error, "--link and --route need one subnet; choose it with -C");
    if (config->label)
        give_labels(config->label, plans);
    FOR_EACH (plan, plans) {
        plan->record = entry_of(config->record.file, plan, ".ibrec");
        plan->record_folder = entry_of(config->record.folder, plan, "");
        plan->reference = reference_of(config, plan);
        plan->save_reference = entry_of(config->save_reference, plan, ".cache");
    }
    return !plans->items->is_one_of_several || make_folders(config, error);
}
