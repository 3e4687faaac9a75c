#include "store/history/schema.h"

#include <string.h>

#define GAUGE_DECLARATIONS                                    \
    "  raw REAL, effective REAL, symbol REAL,\n"              \
    "  rx1 INTEGER, rx2 INTEGER, rx3 INTEGER, rx4 INTEGER,\n" \
    "  tx1 INTEGER, tx2 INTEGER, tx3 INTEGER, tx4 INTEGER, temperature INTEGER,\n"

/* Keys begin with the time, so that what is written together lies together on the disk. */
const char *const schema_steps[HISTORY_VERSION] = {
    "CREATE TABLE links (\n"
    "  id INTEGER PRIMARY KEY, ends TEXT NOT NULL UNIQUE,\n"
    "  first_seen INTEGER, described INTEGER, retired INTEGER);\n"
    "CREATE TABLE ends (\n"
    "  link INTEGER REFERENCES links, side INTEGER, guid TEXT, port INTEGER,\n"
    "  label TEXT, node TEXT, host TEXT, panel TEXT, rack TEXT,\n"
    "  effective_limit REAL, symbol_limit REAL, rx_low REAL, rx_high REAL,\n"
    "  tx_low REAL, tx_high REAL, temperature_low REAL, temperature_high REAL,\n"
    "  PRIMARY KEY (link, side)) WITHOUT ROWID;\n"
    "CREATE TABLE cables (\n"
    "  link INTEGER REFERENCES links, side INTEGER, since INTEGER, serial TEXT NOT NULL,\n"
    "  PRIMARY KEY (link, side, since)) WITHOUT ROWID;\n"
    "CREATE TABLE errors (\n"
    "  since INTEGER, link INTEGER REFERENCES links, side INTEGER,\n"
    "  until INTEGER NOT NULL, count INTEGER NOT NULL,\n"
    "  PRIMARY KEY (since, link, side)) WITHOUT ROWID;\n"
    "CREATE TABLE outages (\n"
    "  since INTEGER, link INTEGER REFERENCES links,\n"
    "  until INTEGER, count INTEGER NOT NULL, cause TEXT NOT NULL,\n"
    "  PRIMARY KEY (since, link)) WITHOUT ROWID;\n"
    "CREATE TABLE episodes (\n"
    "  since INTEGER, link INTEGER REFERENCES links, side INTEGER, kind TEXT,\n"
    "  until INTEGER, severity TEXT NOT NULL,\n"
    "  PRIMARY KEY (since, link, side, kind)) WITHOUT ROWID;\n"
    "CREATE TABLE passes (\n"
    "  time INTEGER, link INTEGER REFERENCES links, PRIMARY KEY (time, link)) WITHOUT ROWID;\n"
    "CREATE TABLE reboots (\n"
    "  since INTEGER, host TEXT, until INTEGER NOT NULL,\n"
    "  PRIMARY KEY (since, host)) WITHOUT ROWID;\n"
    "CREATE TABLE watched (since INTEGER PRIMARY KEY, until INTEGER NOT NULL);\n"
    "CREATE TABLE hourly (\n"
    "  hour INTEGER, link INTEGER REFERENCES links, side INTEGER,\n" GAUGE_DECLARATIONS
    "  PRIMARY KEY (hour, link, side)) WITHOUT ROWID;\n"
    "CREATE TABLE daily (\n"
    "  day INTEGER, link INTEGER REFERENCES links, side INTEGER,\n" GAUGE_DECLARATIONS
    "  PRIMARY KEY (day, link, side)) WITHOUT ROWID;\n"
    "CREATE TABLE counters (\n"
    "  guid TEXT, port INTEGER, uncounted_drops INTEGER,\n"
    "  symbol_errors INTEGER, link_recoveries INTEGER, link_downs INTEGER,\n"
    "  receive_errors INTEGER, link_integrity_errors INTEGER, buffer_overruns INTEGER,\n"
    "  transmit_words INTEGER, time INTEGER, PRIMARY KEY (guid, port)) WITHOUT ROWID;\n",
};

static const char *const cause_words[] = {[OUTAGE_DROP] = "drop",
                                          [OUTAGE_REBOOT] = "reboot",
                                          [OUTAGE_MEANT] = "meant",
                                          [OUTAGE_RECABLED] = "recabled"};

const char *outage_cause_word(enum outage_cause cause)
{
    assert(cause < COUNT_OF(cause_words));
    return cause_words[cause];
}

enum outage_cause outage_cause_of_word(const char *word)
{
    for (size_t cause = 0; cause < COUNT_OF(cause_words); cause++)
        if (!strcmp(word, cause_words[cause]))
            return cause;
    return OUTAGE_DROP;
}
