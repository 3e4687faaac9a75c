#include "ui/report/json_ports.h"

#include "ui/report/fields.h"

#include <stdlib.h>

enum { KEY_SIZE = 48 };

/* The table's paths as a tree, made once for all the ports of a report. */
struct member {
    char key[KEY_SIZE]; /* in quotes, with its colon */
    size_t key_length;
    const struct field *field; /* NULL for an object that has no row of its own */
    VECTOR(struct member) members;
};

/* Adds it, if the object has none of that name. */
static struct member *member_named(struct member *object, const char *name, int length)
{
    struct member added = {0};
    added.key_length = snprintf(added.key, KEY_SIZE, "\"%.*s\":", length, name);
    assert(added.key_length < KEY_SIZE);
    FOR_EACH (member, &object->members)
        if (!strcmp(member->key, added.key))
            return member;
    VECTOR_ADD(&object->members, added);
    return &object->members.items[object->members.count - 1];
}

static void place_field(struct member *object, const char *path, const struct field *field)
{
    int length = (int)strcspn(path, ".");
    struct member *member = member_named(object, path, length);
    if (path[length]) {
        place_field(member, path + length + 1, field);
        return;
    }
    assert(!member->field);
    member->field = field;
}

static void release_members(struct member *object)
{
    FOR_EACH (member, &object->members)
        release_members(member);
    free(object->members.items);
}

static bool add_members(struct json *json, const struct member *object, struct port_row *row);

/* False if it came out as null. */
static bool add_object(struct json *json, const struct member *object, struct port_row *row)
{
    size_t start = json->buffer.length;
    buffer_add_char(&json->buffer, '{');
    if (add_members(json, object, row) || object->field) {
        buffer_add_char(&json->buffer, '}');
        return true;
    }
    json->buffer.length = start;
    json_add_value(json, NULL_VALUE);
    return false;
}

/* Whether any of them is known. */
static bool add_members(struct json *json, const struct member *object, struct port_row *row)
{
    struct buffer *buffer = &json->buffer;
    size_t start = buffer->length;
    bool any_known = false;
    FOR_EACH (member, &object->members) {
        struct value value = member->field ? field_value(member->field, row) : value_bool(true);
        if (value.type == VALUE_ABSENT)
            continue;
        if (buffer->length > start)
            buffer_add_char(buffer, ',');
        /* A copy of a fixed size needs no call. */
        memcpy(buffer_room(buffer, KEY_SIZE), member->key, KEY_SIZE);
        buffer->length += member->key_length;
        if (member->members.count && value_is_known(value)) {
            any_known |= add_object(json, member, row);
        } else {
            json_add_value(json, value);
            any_known |= value_is_known(value);
        }
    }
    return any_known;
}

void json_put_ports(struct json *json, const char *key, const struct report *report, FILE *out)
{
    struct member shape = {0};
    FOR_EACH (field, &port_fields)
        if (field->json)
            place_field(&shape, field->json, field);

    sort_list ports = report_ports(report);
    struct port_row row = port_row_of(report);
    json_begin_list(json, key);
    for (size_t at = 0; port_row_set_in_pass(&row, &ports, at); at++) {
        json_begin_object(json, NULL);
        add_members(json, &shape, &row);
        json_end_object(json);
        buffer_spill(&json->buffer, out);
    }
    json_end_list(json);
    free(ports.items);
    release_members(&shape);
}

void json_put_port_key(struct json *json, const struct port *port)
{
    json_put(json, "guid", port ? value_word(text_guid(port->node->guid).s) : NULL_VALUE);
    json_put(json, "port", port ? value_whole(port->number) : NULL_VALUE);
}

void json_put_port_name(struct json *json, const struct port *port)
{
    json_put_port_key(json, port);
    json_put(json, "node", value_text(port->node->name));
}

void json_put_port(struct json *json, const char *key, const struct port *port)
{
    if (!port) {
        json_put(json, key, NULL_VALUE);
        return;
    }
    json_begin_object(json, key);
    json_put_port_name(json, port);
    json_end_object(json);
}
