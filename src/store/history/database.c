#include "store/history/database.h"

#include "store/history/schema.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 2000, MOST_SET_ASIDE = 1000 };

/* The log comes first, so that a kill cannot leave it beside a new database. */
static const char *const endings[] = {"-wal", "-shm", "-journal", ""};

struct path_name database_path(const char *folder)
{
    return path_name_of("%s/history.db", folder);
}

static bool fail(struct database *database, enum database_state state, const char *why)
{
    if (database->state != DATABASE_SOUND)
        return false;
    database->state = state;
    database->error =
        text_of("%s%s: %s", database->path.s, state == DATABASE_DAMAGED ? " is damaged" : "", why);
    text_clean(database->error.s, sizeof database->error.s, database->error.s);
    return false;
}

static bool check(struct database *database, int result)
{
    if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE)
        return true;
    /* Our own SQL is right, so a plain error means that the tables are not ours. */
    bool is_damaged = result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR;
    int cause = sqlite3_system_errno(database->connection);
    bool has_cause = cause && (result == SQLITE_CANTOPEN || result == SQLITE_IOERR);
    return fail(database, is_damaged ? DATABASE_DAMAGED : DATABASE_FAILED,
                has_cause ? strerror(cause) : sqlite3_errmsg(database->connection));
}

static bool execute(struct database *database, const char *sql)
{
    return database->state == DATABASE_SOUND &&
           check(database, sqlite3_exec(database->connection, sql, NULL, NULL, NULL));
}

static void bind(sqlite3_stmt *statement, int place, const struct sql_value *value)
{
    if (value->type == SQLITE_INTEGER)
        sqlite3_bind_int64(statement, place, value->integer);
    else if (value->type == SQLITE_FLOAT)
        sqlite3_bind_double(statement, place, value->real);
    else
        sqlite3_bind_text(statement, place, value->text, -1, SQLITE_TRANSIENT);
}

sqlite3_stmt *database_select(struct database *database, const char *sql,
                              const struct sql_value *values, size_t count)
{
    if (database->state != DATABASE_SOUND)
        return NULL;
    sqlite3_stmt *statement = u64_map_get(&database->statements, (uintptr_t)sql);
    if (!statement) {
        if (!check(database, sqlite3_prepare_v2(database->connection, sql, -1, &statement, NULL)))
            return NULL;
        u64_map_put(&database->statements, (uintptr_t)sql, statement);
    }
    assert((size_t)sqlite3_bind_parameter_count(statement) == count);
    for (size_t i = 0; i < count; i++)
        bind(statement, (int)i + 1, &values[i]);
    return statement;
}

bool database_next(struct database *database, sqlite3_stmt *statement)
{
    if (!statement)
        return false;
    int result = sqlite3_step(statement);
    if (result == SQLITE_ROW)
        return true;
    check(database, result);
    sqlite3_reset(statement);
    return false;
}

int64_t database_integer(struct database *database, const char *sql, const struct sql_value *values,
                         size_t count)
{
    int64_t value = 0;
    for (sqlite3_stmt *row = database_select(database, sql, values, count);
         database_next(database, row);)
        value = sqlite3_column_int64(row, 0);
    return value;
}

void database_run(struct database *database, const char *sql, const struct sql_value *values,
                  size_t count)
{
    database_integer(database, sql, values, count);
}

static bool open_as(struct database *database, const char *name, int flags)
{
    if (!check(database,
               sqlite3_open_v2(name, &database->connection, flags | SQLITE_OPEN_NOMUTEX, NULL)))
        return false;
    sqlite3_busy_timeout(database->connection, BUSY_MILLISECONDS);
    /* A reader without write access can open the database only while its log files exist. */
    sqlite3_file_control(database->connection, "main", SQLITE_FCNTL_PERSIST_WAL, &(int){1});
    database->version = (int)database_integer(database, "PRAGMA user_version", NULL, 0);
    if (database->version > HISTORY_VERSION)
        return fail(database, DATABASE_TOO_NEW,
                    text_of("a later ibfabtop made it (version %d, and this one knows %d)",
                            database->version, HISTORY_VERSION)
                        .s);
    if (database->version <= 0 &&
        (database->version ||
         database_integer(database, "SELECT count(*) FROM sqlite_master", NULL, 0)))
        return fail(database, DATABASE_DAMAGED, "its tables are not a history's");
    return database->state == DATABASE_SOUND;
}

/* Every byte is escaped, so that none has a meaning in the URI. The caller frees the result. */
static char *immutable_uri(const char *path)
{
    char *uri = allocate(3 * strlen(path) + sizeof "file:?immutable=1", 1);
    char *end = stpcpy(uri, "file:");
    for (; *path; path++)
        end += sprintf(end, "%%%02x", (unsigned char)*path);
    stpcpy(end, "?immutable=1");
    return uri;
}

/* SQLite may take a name that begins with "file:" for a URI. */
static struct path_name plain_name(const struct path_name *path)
{
    return path_name_of("%s%s", path->s[0] == '/' ? "" : "./", path->s);
}

bool database_open_to_read(struct database *database, const char *folder)
{
    *database = (struct database){.path = database_path(folder)};
    /* SQLite keeps the log beside the file itself, if the name is a symbolic link. */
    char target[PATH_MAX];
    if (!realpath(database->path.s, target) || access(target, R_OK) != 0)
        return fail(database, DATABASE_FAILED, strerror(errno));
    if (access(path_name_of("%s-wal", target).s, F_OK) == 0)
        return open_as(database, target, SQLITE_OPEN_READONLY);
    /* With no log, nobody is writing. SQLite would create one, which the recorder could not use. */
    char *uri = immutable_uri(target);
    bool is_open = open_as(database, uri, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
    free(uri);
    return is_open;
}

bool database_open_to_write(struct database *database, const char *folder)
{
    *database = (struct database){.path = database_path(folder)};
    if (!open_as(database, plain_name(&database->path).s,
                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE))
        return false;
    if (sqlite3_db_readonly(database->connection, "main"))
        return fail(database, DATABASE_FAILED, strerror(EACCES));
    return execute(database, "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;"
                             "PRAGMA journal_size_limit = 4194304; PRAGMA temp_store = MEMORY");
}

bool database_upgrade(struct database *database)
{
    for (; database->version < HISTORY_VERSION; database->version++)
        if (!execute(database, "BEGIN IMMEDIATE") ||
            !execute(database, schema_steps[database->version]) ||
            !execute(database,
                     text_of("PRAGMA user_version = %d; COMMIT", database->version + 1).s))
            return false;
    return database->state == DATABASE_SOUND;
}

bool database_check(struct database *database)
{
    for (sqlite3_stmt *row = database_select(database, "PRAGMA quick_check(1)", NULL, 0);
         database_next(database, row);)
        if (strcmp(column_text(row, 0), "ok") != 0)
            fail(database, DATABASE_DAMAGED, "some of its pages are not as they were written");
    return database->state != DATABASE_DAMAGED;
}

void database_close(struct database *database)
{
    for (size_t i = 0; i < database->statements.capacity; i++)
        sqlite3_finalize(database->statements.slots[i].value);
    u64_map_free(&database->statements);
    /* A database that is not in order is left just as it was found. */
    if (database->connection && database->state >= DATABASE_DAMAGED)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    sqlite3_close(database->connection);
    database->connection = NULL;
}

bool database_set_aside(struct database *database, struct text *message)
{
    struct path_name aside;
    int number = 0;
    database_close(database);
    do
        aside = path_name_of("%s.damaged-%d", database->path.s, ++number);
    while (access(aside.s, F_OK) == 0 && number < MOST_SET_ASIDE);
    errno = EEXIST;
    bool is_moved = number < MOST_SET_ASIDE;
    for (size_t i = 0; is_moved && i < COUNT_OF(endings); i++)
        is_moved = rename(path_name_of("%s%s", database->path.s, endings[i]).s,
                          path_name_of("%s%s", aside.s, endings[i]).s) == 0 ||
                   errno == ENOENT;
    if (!is_moved)
        return fail_with(message, "%s. It cannot be set aside: %s", database->error.s,
                         strerror(errno));
    *message =
        text_of("%s. It has been set aside as %s, and a new one is built from the recordings.",
                database->error.s, strrchr(aside.s, '/') + 1);
    return true;
}

void database_remove(const char *folder)
{
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        unlink(path_name_of("%s%s", database_path(folder).s, endings[i]).s);
}

micros column_time(sqlite3_stmt *row, int column)
{
    int64_t time = sqlite3_column_int64(row, column);
    return CLAMP(time, 0, (micros)LATEST_TIME);
}

micros column_until(sqlite3_stmt *row, int column)
{
    return sqlite3_column_type(row, column) == SQLITE_NULL ? NEVER : column_time(row, column);
}

float column_real(sqlite3_stmt *row, int column)
{
    double value = sqlite3_column_double(row, column);
    if (value == 0 && sqlite3_column_type(row, column) == SQLITE_NULL)
        return NAN;
    return fabs(value) < 1e9 ? (float)value : NAN;
}

const char *column_text(sqlite3_stmt *row, int column)
{
    const unsigned char *text = sqlite3_column_text(row, column);
    return text ? (const char *)text : "";
}

struct port_key column_key(sqlite3_stmt *row, int column)
{
    return (struct port_key){strtoull(column_text(row, column), NULL, 16),
                             (uint8_t)sqlite3_column_int(row, column + 1)};
}
