/* JSON as a stream, since a large fabric would make a very large tree. json-c escapes its text. */
#pragma once

#include "ui/report/buffer.h"
#include "ui/report/value.h"

enum { REPORT_SCHEMA = 1 };

struct json {
    struct buffer buffer;
    struct json_object *escaper; /* one string, which takes each text in turn */
    bool wants_comma;
};

struct json json_start(void);
/* Ends the line, writes what is left, and frees the rest. */
void json_finish(struct json *json, FILE *out);
/* Gives the text instead, with no end of line. The caller frees it. */
char *json_take_text(struct json *json);

/* A key is one of the program's own words, or NULL within a list and at the top. */
void json_put(struct json *json, const char *key, struct value value);
/* `written` is a value that is JSON already. */
void json_put_written(struct json *json, const char *key, const char *written);
void json_begin_object(struct json *json, const char *key);
void json_end_object(struct json *json);
void json_begin_list(struct json *json, const char *key);
void json_end_list(struct json *json);

/* The value alone, for a caller that has put the comma and the key in the buffer itself. */
void json_add_value(struct json *json, struct value value);
