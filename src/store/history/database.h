/*
 * An open history.db. After a failure every statement does nothing, so a caller runs a series of
 * them and looks once at the end.
 */
#pragma once

#include "base/path_name.h"
#include "core/base/u64_map.h"
#include "core/history/entries.h"

#include <sqlite3.h>

enum database_state {
    DATABASE_SOUND,
    DATABASE_FAILED, /* A full disk, say, which may pass. */
    DATABASE_DAMAGED,
    DATABASE_TOO_NEW,
};

struct database {
    sqlite3 *connection;
    struct path_name path;
    int version;               /* 0 while it has no tables */
    struct u64_map statements; /* by the address of their SQL */
    enum database_state state;
    struct text error;
};

struct sql_value {
    int type; /* SQLITE_INTEGER and so on */
    union {
        int64_t integer;
        double real; /* NaN is stored as NULL. */
        const char *text;
    };
};

#define SQL_INTEGER(value) ((struct sql_value){SQLITE_INTEGER, .integer = (int64_t)(value)})
#define SQL_REAL(value) ((struct sql_value){SQLITE_FLOAT, .real = (value)})
#define SQL_TEXT(value) ((struct sql_value){SQLITE_TEXT, .text = (value)})
/* This gives the last two arguments of `database_select` and `database_run`. */
#define SQL_VALUES(...) \
    (struct sql_value[]){__VA_ARGS__}, COUNT_OF(((struct sql_value[]){__VA_ARGS__}))

struct path_name database_path(const char *folder);

/* The caller closes the database even if these fail. Reading creates and changes no file. */
bool database_open_to_read(struct database *database, const char *folder);
bool database_open_to_write(struct database *database, const char *folder);
void database_close(struct database *database);
/* Brings the tables up to HISTORY_VERSION. */
bool database_upgrade(struct database *database);
/* Reads every page. It returns false if the database is damaged. */
bool database_check(struct database *database);
/* Closes a damaged database and renames its files. It returns false if that fails. */
bool database_set_aside(struct database *database, struct text *message);
/* Deletes the files of a database that is closed. */
void database_remove(const char *folder);

/* The SQL must be a constant, since its prepared form is kept. */
sqlite3_stmt *database_select(struct database *database, const char *sql,
                              const struct sql_value *values, size_t count);
/* Goes to the next row, and returns false after the last. The statement may be NULL. */
bool database_next(struct database *database, sqlite3_stmt *statement);
void database_run(struct database *database, const char *sql, const struct sql_value *values,
                  size_t count);
/* Gives the first value of the last row, or 0 if there is none. */
int64_t database_integer(struct database *database, const char *sql, const struct sql_value *values,
                         size_t count);

/* Anybody may have edited the file, so these keep a value within what the program can take. */
micros column_time(sqlite3_stmt *row, int column);
/* It is NEVER for NULL. */
micros column_until(sqlite3_stmt *row, int column);
/* It is NaN for NULL. */
float column_real(sqlite3_stmt *row, int column);
const char *column_text(sqlite3_stmt *row, int column);
/* This takes a GUID, and the port's number from the column after it. */
struct port_key column_key(sqlite3_stmt *row, int column);
