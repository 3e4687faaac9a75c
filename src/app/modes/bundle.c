#include "app/modes/bundle.h"

#include "store/export.h"
#include "store/redact.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* It is read once more at the end, when a pipe would give nothing. */
static bool check_original(const char *path, struct text *error)
{
    struct stat status;
    if (!path || (strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode)))
        return true;
    return fail_with(error, "--bundle cannot copy %s, which is no plain file", path);
}

/* Only an empty one may be there already, so that nothing is overwritten. */
bool bundle_make_folder(const struct config *config, struct text *error)
{
    if (!check_original(config->opensm_conf, error) || !check_original(config->partitions, error))
        return false;
    return mkdir(config->bundle, 0777) == 0 ||
           (errno == EEXIST && rmdir(config->bundle) == 0 && mkdir(config->bundle, 0777) == 0) ||
           fail_with(error, "cannot make the folder %s: %s", config->bundle, strerror(errno));
}

static void export_versions(const struct fabric *fabric, FILE *out)
{
    struct utsname system = {0};
    uname(&system);
    fprintf(out, "ibfabtop " IBFABTOP_VERSION "\n%s %s %s\n\nFirmware, as far as it was read:\n",
            system.sysname, system.release, system.machine);
    FOR_EACH (node, &fabric->nodes) {
        struct text firmware = attributes_text(&(*node)->attributes, FIRMWARE);
        if (firmware.length)
            fprintf(out, "%s %s %s %s\n", text_guid((*node)->guid).s, firmware.s,
                    attributes_text(&(*node)->attributes, PSID).s, (*node)->name);
    }
}

bool bundle_finish(const struct config *config, const struct fabric *fabric, struct text *error)
{
    const struct {
        const char *name;
        void (*export)(const struct fabric *fabric, FILE *out);
        const char *original;
        redactor *redact;
    } files[] = {{"topology.txt", export_topology},
                 {"forwarding.txt", export_forwarding},
                 {"versions.txt", export_versions},
                 {"opensm.conf", NULL, config->opensm_conf, redact_opensm_conf},
                 {"partitions.conf", NULL, config->partitions, redact_partitions}};
    for (size_t i = 0; i < COUNT_OF(files); i++) {
        if (!files[i].export && !files[i].original)
            continue;
        struct path_name path = path_name_of("%s/%s", config->bundle, files[i].name);
        FILE *out = fopen(path.s, "we");
        if (!out)
            return fail_with(error, "cannot write %s: %s", path.s, strerror(errno));
        if (files[i].export)
            files[i].export(fabric, out);
        bool is_copied = files[i].export || files[i].redact(files[i].original, fabric, out, error);
        if (fclose(out) != 0)
            return fail_with(error, "cannot write %s: %s", path.s, strerror(errno));
        if (!is_copied)
            return false;
    }
    printf("The bundle is in %s. It opens with --load.\n", config->bundle);
    return true;
}
