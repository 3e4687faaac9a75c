#include "store/history/prune.h"

#include "store/history/schema.h"

/* Returns the start of a day after which so much has been watched, or 0 if there is none. */
static micros cutoff(struct database *database, micros now, micros length)
{
    micros found = 0, left = length;
    sqlite3_stmt *row =
        database_select(database, "SELECT since, until FROM watched ORDER BY since DESC", NULL, 0);
    while (database_next(database, row)) {
        micros until = column_time(row, 1), span = MAX(until - column_time(row, 0), 0);
        if (left > 0 && span >= left)
            found = until - left;
        left = MAX(left - span, 0);
    }
    return MAX(MIN(found, now - length), 0) / DAY * DAY;
}

#define OF_OLD_LINKS "link IN (SELECT id FROM links WHERE retired < ?1)"

void history_prune(struct database *database, micros now)
{
    static const char *const deletions[] = {
        "DELETE FROM errors WHERE since < ?1 AND until < ?1",
        "DELETE FROM outages WHERE since < ?1 AND until < ?1",
        "DELETE FROM episodes WHERE since < ?1 AND until < ?1",
        "DELETE FROM reboots WHERE since < ?1",
        "DELETE FROM passes WHERE time < ?1",
        "DELETE FROM counters WHERE time < ?1",
        "DELETE FROM daily WHERE day < ?1 / 86400000000",
        "DELETE FROM cables WHERE " OF_OLD_LINKS,
        "DELETE FROM cables WHERE EXISTS (SELECT 1 FROM cables AS next"
        " WHERE next.link = cables.link AND next.side = cables.side"
        " AND next.since > cables.since AND next.since < ?1)",
        "DELETE FROM ends WHERE " OF_OLD_LINKS,
        "DELETE FROM links WHERE retired < ?1",
        "DELETE FROM watched WHERE until < ?1"};
    micros oldest = cutoff(database, now, HISTORY_KEPT_FOR);
    database_run(database, "DELETE FROM hourly WHERE hour < ?1",
                 SQL_VALUES(SQL_INTEGER(cutoff(database, now, HOURS_KEPT_FOR) / HOUR)));
    for (size_t i = 0; oldest && i < COUNT_OF(deletions); i++)
        database_run(database, deletions[i], SQL_VALUES(SQL_INTEGER(oldest)));
}
