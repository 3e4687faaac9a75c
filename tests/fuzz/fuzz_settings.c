/* Every file of settings, and host lists. */
#include "app/config/settings.h"
#include "app/modes/modes.h"
#include "core/base/hostlist.h"
#include "fuzz/exercise.h"
#include "store/ignore_file.h"
#include "store/tool_files.h"

#include <stdlib.h>

/* What is shown of a sound file must be a sound file. */
static void read_settings_file(const char *path, bool was_shown)
{
    struct config config;
    struct text error;
    char *shown = NULL;
    size_t size = 0;
    config_init(&config);
    config.local = true; /* so that no ibdiag.conf is read */
    setenv("IBFABTOP_SETTINGS", path, true);
    bool is_sound = settings_read_file(&config, &error) && settings_apply(&config, ~0U, &error);
    assert(is_sound || !was_shown || strstr(error.s, "limit") ||
           strstr(error.s, "others can write"));
    if (is_sound && !was_shown) {
        FILE *out = open_memstream(&shown, &size);
        show_settings(&config, out, &error);
        fclose(out);
        read_settings_file(input_file(1, (const uint8_t *)shown, size).s, true);
    }
    free(shown);
    config_release(&config);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static policy_reader *const readers[] = {read_name_map, read_thresholds, read_opensm_conf,
                                             read_partitions, read_locations};
    struct text path = input_file(0, bytes, size), error;
    struct policy policy = policy_default();
    silence_list silences = {0};
    hostlist hosts = {0};
    struct u64_map keys = {0};
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        readers[i](path.s, &policy, &error);
    read_settings_file(path.s, false);
    read_ibdiag_conf(path.s, &(struct ibdiag_conf){0}, &error);
    ignore_file_read(path.s, 0, &silences, &error);
    silence_list_release(&silences);
    struct silence silence;
    ignore_subject_parse("--silence", text_of("%.*s", (int)size, size ? (const char *)bytes : "").s,
                         &silence, &error);
    silence_release(&silence);
    read_port_keys(path.s, &keys, &error);
    read_neighbors(path.s, &keys, &error);
    u64_map_free_with_values(&keys);
    hostlist_parse(&hosts, text_of("%.*s", (int)size, size ? (const char *)bytes : "").s, &error);
    hostlist_release(&hosts);
    policy_release(&policy);
    return 0;
}
