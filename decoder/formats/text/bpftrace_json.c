#include "decoder/formats/text/bpftrace_json.h"

static bool take_char(Text *rest, const char *character) {
    while (text_size(*rest) && is_blank(*rest->at))
        rest->at++;
    return text_drop_prefix(rest, character);
}

static json_t *take_value(Text *rest) {
    json_error_t status;
    json_t *value =
        json_loadb(rest->at, text_size(*rest), JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, &status);
    rest->at += value ? MIN((size_t)status.position, text_size(*rest)) : 0;
    return value;
}

static json_t *take_key(Text *rest) {
    g_autoptr(json_t) key = take_value(rest);
    return json_is_string(key) && take_char(rest, ":") ? g_steal_pointer(&key) : NULL;
}

/* Consumes everything before the object of maps. avg() maps have the type "stats". */
static bool take_start(Text *rest) {
    if (text_drop_prefix(rest, "{\"data\":")) /* with its keys sorted, as by `jq -S` */
        return take_char(rest, "{") && text_starts(text_trim(*rest), "\"@");
    if (!text_drop_prefix(rest, "{\"type\":") || !take_char(rest, "\""))
        return false;
    return (text_drop_prefix(rest, "map\"") || text_drop_prefix(rest, "stats\"") ||
            text_drop_prefix(rest, "hist\"")) &&
           take_char(rest, ",") && take_char(rest, "\"data\"") && take_char(rest, ":") &&
           take_char(rest, "{");
}

bool bpftrace_json_has_map(Text line) {
    return take_start(&line);
}

/* Where char is signed, bpftrace writes the byte 0xc3 as "\uffffffc3". */
static void restore_bytes(GString *key) {
    static const char mark[] = "\xef\xbf\xbf"
                               "ff";
    char *to = strstr(key->str, mark);
    if (!to)
        return;
    for (Text rest = {to, key->str + key->len}; text_size(rest);) {
        Text digits = rest;
        uint64_t byte = 0;
        if (text_drop_prefix(&digits, mark) && text_size(digits) >= 2 &&
            text_to_number((Text){digits.at, digits.at + 2}, 16, &byte)) {
            *to++ = (char)byte;
            rest.at = digits.at + 2;
        } else {
            *to++ = *rest.at++;
        }
    }
    g_string_truncate(key, (size_t)(to - key->str));
}

static bool read_entries(Text *rest, Text map, JsonEntrySink *take, void *context) {
    g_autoptr(GString) text = g_string_new(NULL);
    for (bool ended = take_char(rest, "}"); !ended;) {
        g_autoptr(json_t) key = take_key(rest);
        g_autoptr(json_t) value = key ? take_value(rest) : NULL;
        ended = take_char(rest, "}");
        /* Without a delimiter, a number may be truncated. */
        if (!value || !(ended || take_char(rest, ",")))
            return false;
        restore_bytes(g_string_assign(text, json_string_value(key)));
        take(context, map, (Text){text->str, text->str + text->len}, value);
    }
    return true;
}

bool bpftrace_json_read(Text line, JsonEntrySink *take, void *context) {
    if (!take_start(&line))
        return text_ends(text_trim(line), "}");
    do {
        g_autoptr(json_t) map = take_key(&line);
        if (!map)
            return take_char(&line, "}");
        if (take_char(&line, "{")) {
            if (!read_entries(&line, text_of(json_string_value(map)), take, context))
                return false;
        } else {
            json_decref(take_value(&line)); /* a map without keys */
        }
    } while (take_char(&line, ","));
    return take_char(&line, "}") && text_ends(text_trim(line), "}");
}
