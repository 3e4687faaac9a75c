#include "app/config/config.h"

#include "probe/demo/scenarios.h"

#include <stdlib.h>
#include <string.h>

void config_init(struct config *config)
{
    *config = (struct config){.port = ANY_PORT,
                              .probe = {.engine = ENGINE_DEFAULTS,
                                        .delay = SECOND,
                                        .health = HEALTH_LINKS,
                                        .vendor_keys = &config->sm_cache.keys.vendor_keys},
                              .policy = policy_default()};
}

const struct setting *config_setting(const struct config *config, const char *name,
                                     enum setting_source source)
{
    const struct setting *last = NULL;
    FOR_EACH (setting, &config->settings)
        if (setting->source == source && !strcmp(setting->name, name))
            last = setting;
    return last;
}

bool config_is_given(const struct config *config, const char *name)
{
    return config_setting(config, name, FROM_COMMAND_LINE);
}

bool config_reads_files(const struct config *config)
{
    return config->replay || config->follow || config->loads.count;
}

bool config_names_several(const struct config *config)
{
    return config->adapter && !config->local && !config->demo && !config->loads.count &&
           (!strcmp(config->adapter, "all") || strchr(config->adapter, ','));
}

/* A recorder's folder keeps the counters already, and another tree's counters are not this host's.
 */
bool config_remembers_checks(const struct config *config)
{
    return config->local && (config->show.gives_verdict || config->forget) &&
           !config->record.folder && (config->state || !config->sysfs);
}

bool config_has_made_up_week(const struct config *config)
{
    return config->demo && !strcmp(config->demo, DEMO_WEEK_NAME);
}

const char *service_folder(void)
{
    const char *folder = getenv("IBFABTOP_FOLDER");
    return folder ? folder : SERVICE_FOLDER;
}

void config_release(struct config *config)
{
    FOR_EACH (setting, &config->settings)
        free(setting->value);
    free(config->settings.items);
    free(config->loads.items);
    sm_cache_release(&config->sm_cache);
    policy_release(&config->policy);
    selection_release(&config->selection);
}

struct config config_without_recording(const struct config *config)
{
    struct config variant = *config;
    variant.record = (struct archive_writer_request){0};
    return variant;
}

struct config config_for_local_ports(const struct config *config)
{
    struct config variant = config_without_recording(config);
    variant.local = true;
    variant.selection.hosts = (hostlist){0};
    variant.demo = variant.adapter = variant.reference = variant.job = variant.trace = NULL;
    variant.show.link = variant.show.route = NULL;
    return variant;
}
