/* Loads the configuration, launches what it asks for, and tells how that ended. */
#include "app/config/command_line.h"
#include "app/config/load.h"
#include "app/launch.h"
#include "app/modes/modes.h"
#include "ui/report/plugin.h"

#include <locale.h>

static struct run_outcome load_and_launch(struct config *config, int argc, char **argv)
{
    struct run_outcome outcome = {EXIT_CANNOT_RUN};
    if (!config_load(config, argc, argv, &outcome.error))
        return outcome;
    if (config->help || config->help_all) {
        command_line_print_help(stdout, config->help_all);
        return (struct run_outcome){0};
    }
    if (config->version) {
        puts("ibfabtop " IBFABTOP_VERSION);
        return (struct run_outcome){0};
    }
    if (config->shows_settings) {
        outcome.status = show_settings(config, stdout, &outcome.error) ? 0 : EXIT_CANNOT_RUN;
        return outcome;
    }
    if (config_read_files(config, &outcome.error))
        outcome = launch(config);
    if (config->keep_going && !outcome.has_run_command)
        return launch_unwatched(config->show.command, &outcome.error);
    return outcome;
}

int main(int argc, char **argv)
{
    /* Only the character set is the user's, so that numbers keep their point in every country. */
    setlocale(LC_CTYPE, "");
    /* A closed pipe or a file that may grow no more is an error to report, not a reason to die. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    struct config config;
    config_init(&config);
    struct run_outcome outcome = load_and_launch(&config, argc, argv);
    bool wants_json = config.show.format == FORMAT_JSON || command_line_has_json(argv);
    config_release(&config);

    struct text *error = &outcome.error;
    if (error->length) {
        text_clean(error->s, sizeof error->s, error->s);
        if (outcome.status == EXIT_CANNOT_RUN && !outcome.gave_verdict &&
            command_line_has_check(argv))
            plugin_print_unknown(error->s, wants_json, stdout);
        fprintf(stderr, "ibfabtop: %s\n", error->s);
    }
    return outcome.status;
}
