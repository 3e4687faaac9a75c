/* It keeps to what json-c 0.13 has, as RHEL 8 ships that. */
#include "ui/report/json_writer.h"

#include <json.h>

enum { REAL_DIGITS = 10, MICROSECOND_DECIMALS = 6 };

struct json json_start(void)
{
    struct json json = {.escaper = json_object_new_string("")};
    assert(json.escaper);
    return json;
}

void json_finish(struct json *json, FILE *out)
{
    buffer_add_char(&json->buffer, '\n');
    buffer_finish(&json->buffer, out);
    json_object_put(json->escaper);
}

char *json_take_text(struct json *json)
{
    buffer_add_char(&json->buffer, '\0');
    json_object_put(json->escaper);
    return json->buffer.bytes;
}

static void add_word(struct json *json, const char *word)
{
    buffer_add_char(&json->buffer, '"');
    buffer_add(&json->buffer, word);
    buffer_add_char(&json->buffer, '"');
}

static void add_text(struct json *json, const char *text)
{
    /* Some releases of json-c lose a string's memory when it is set to be empty. */
    if (!*text) {
        add_word(json, "");
        return;
    }
    size_t length = 0;
    bool is_set = json_object_set_string(json->escaper, text);
    const char *escaped =
        json_object_to_json_string_length(json->escaper, JSON_C_TO_STRING_NOSLASHESCAPE, &length);
    assert(is_set && escaped);
    buffer_add_bytes(&json->buffer, escaped, length);
}

static void add_list(struct json *json, struct value list)
{
    buffer_add_char(&json->buffer, '[');
    for (uint32_t i = 0; i < list.count; i++) {
        if (i)
            buffer_add_char(&json->buffer, ',');
        json_add_value(json, list.items[i]);
    }
    buffer_add_char(&json->buffer, ']');
}

void json_add_value(struct json *json, struct value value)
{
    switch (value.type) {
    case VALUE_ABSENT:
    case VALUE_NULL:
        buffer_add(&json->buffer, "null");
        break;
    case VALUE_BOOL:
        buffer_add(&json->buffer, value.whole ? "true" : "false");
        break;
    case VALUE_WHOLE:
        buffer_add_whole(&json->buffer, value.whole);
        break;
    case VALUE_REAL:
        buffer_add_significant(&json->buffer, value.real, REAL_DIGITS);
        break;
    case VALUE_SECONDS:
        buffer_add_fixed(&json->buffer, value.real, MICROSECOND_DECIMALS);
        break;
    case VALUE_WORD:
        add_word(json, value.text);
        break;
    case VALUE_TEXT:
        add_text(json, value.text);
        break;
    case VALUE_LIST:
        add_list(json, value);
        break;
    }
}

static void add_key(struct json *json, const char *key)
{
    if (json->wants_comma)
        buffer_add_char(&json->buffer, ',');
    if (key) {
        add_word(json, key);
        buffer_add_char(&json->buffer, ':');
    }
}

void json_put(struct json *json, const char *key, struct value value)
{
    if (value.type == VALUE_ABSENT)
        return;
    add_key(json, key);
    json_add_value(json, value);
    json->wants_comma = true;
}

void json_put_written(struct json *json, const char *key, const char *written)
{
    add_key(json, key);
    buffer_add(&json->buffer, written);
    json->wants_comma = true;
}

static void begin(struct json *json, const char *key, char bracket)
{
    add_key(json, key);
    buffer_add_char(&json->buffer, bracket);
    json->wants_comma = false;
}

static void end(struct json *json, char bracket)
{
    buffer_add_char(&json->buffer, bracket);
    json->wants_comma = true;
}

void json_begin_object(struct json *json, const char *key)
{
    begin(json, key, '{');
}

void json_end_object(struct json *json)
{
    end(json, '}');
}

void json_begin_list(struct json *json, const char *key)
{
    begin(json, key, '[');
}

void json_end_list(struct json *json)
{
    end(json, ']');
}
