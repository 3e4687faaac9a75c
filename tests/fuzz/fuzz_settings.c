/* Every file of settings, and host lists. */
#include "core/base/hostlist.h"
#include "fuzz/exercise.h"
#include "store/ignore_file.h"
#include "store/settings.h"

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
