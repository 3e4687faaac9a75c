/* The kinds of file that --load reads, one row each. docs/files.md describes them. */
#pragma once

#include "probe/import/import.h"

/*
 * A kind called x is `x_file`, and has a sample in tests/fixtures/kinds, from which it gets its
 * fuzz target and its tests of mail and prefixes. Of two kinds that know a line, the first has it.
 */
// clang-format off
#define FILE_KIND_TABLE(ROW) \
/*  name       as a message lists it */ \
ROW(ibdiagnet, "ibdiagnet2.db_csv") \
ROW(pm,        "ibdiagnet2.pm") \
ROW(cables,    "ibdiagnet2.cables") \
ROW(topology,  "ibnetdiscover") \
ROW(iblinkinfo, "iblinkinfo") \
ROW(ibqueryerrors, "ibqueryerrors") \
ROW(portinfo,  "smpquery portinfo, ibportstate") \
ROW(perfquery, "perfquery") \
ROW(adapters,  "ibstat, ibstatus, ibv_devinfo") \
ROW(mlxlink,   "mlxlink") \
ROW(opensm_log, "opensm.log") \
ROW(ufm,       "UFM counters")
// clang-format on

#define DECLARE_FILE_KIND(name, title) extern const struct file_kind name##_file;
#define FILE_KIND_ENUMERATOR(name, title) FILE_KIND_OF_##name,

FILE_KIND_TABLE(DECLARE_FILE_KIND)

enum { FILE_KIND_TABLE(FILE_KIND_ENUMERATOR) FILE_KIND_COUNT };

extern const struct file_kind *const file_kinds[FILE_KIND_COUNT];

typedef uint32_t kind_set; /* a bit for each place in `file_kinds` */

_Static_assert(FILE_KIND_COUNT <= 32, "a kind_set has a bit for each kind");

/* The first kind that knows the line, or NULL. No kind knows a prompt. */
const struct file_kind *kind_of_line(char *line, long number);
/* These search the file from its start, and leave it anywhere. The first may give NULL. */
const struct file_kind *kind_of_file(struct text_file *file);
/* Hosts print mostly the same lines, so the caller keeps a map of them, and frees its values. */
kind_set printed_kinds_of_file(struct text_file *file, struct u64_map *known_lines);
