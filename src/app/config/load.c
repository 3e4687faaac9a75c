#include "app/config/load.h"

#include "app/config/command_line.h"
#include "app/config/settings.h"
#include "app/monitor/recorded_subnets.h"
#include "probe/mad/umad_transport.h"

/* The settings file may name the adapter, and so may the ibdiag.conf that it names. */
static bool can_open_adapter(const struct config *config)
{
    struct config direct;
    struct text error;
    config_init(&direct);
    for (enum setting_source source = 0; source <= FROM_COMMAND_LINE; source++)
        FOR_EACH (setting, &config->settings)
            if (setting->source == source && setting->type->from_file)
                setting_apply(setting, &direct, &error);
    if (config_names_several(&direct))
        direct.adapter = NULL;
    struct transport *transport = config_read_ibdiag_conf(&direct, &error)
                                      ? umad_transport_open(&direct.wanted_port, &error)
                                      : NULL;
    if (transport)
        transport->close(transport);
    config_release(&direct);
    return transport;
}

/* The service's recording stands in for the adapter if the user only looks, and names no source. */
static const char *service_to_follow(const struct config *config)
{
    const char *folder = service_folder();
    bool names_source =
        !(settings_run_kinds(config) & RUN_FABRIC) || config->adapter || config->port != ANY_PORT;
    bool needs_adapter = config->show.command || config->record.file || config->record.folder ||
                         config->bundle || config->save_reference || config->probe.allow_writes ||
                         config->probe.check_routes || config->show.route || config->trace ||
                         config->verify;
    bool edits_silences = config->silence || config->unsilence;
    if (names_source || needs_adapter || edits_silences || !recorded_subnets_are_fresh(folder))
        return NULL;
    return can_open_adapter(config) ? NULL : folder;
}

bool config_load(struct config *config, int argc, char **argv, struct text *error)
{
    if (!command_line_parse(config, argc, argv, error))
        return false;
    /* The help must be there when the settings are wrong. */
    if (config->help || config->help_all || config->version)
        return config_validate(config, error);
    if (!settings_read_file(config, error))
        return false;
    const char *service = service_to_follow(config);
    if (!settings_apply(config, service ? RUN_FOLLOW : settings_run_kinds(config), error) ||
        !config_validate(config, error))
        return false;
    if (service) {
        config->follow = service;
        text_join(
            &config->warning, " ",
            text_of("The adapter cannot be opened, so this follows the recording in %s.", service)
                .s);
    }
    return true;
}
