#include "decoder/formats/json/stream.h"

#include <inttypes.h>
#include <math.h>
#include <yajl/yajl_parse.h>

#include "decoder/base/error.h"
#include "decoder/base/vec.h"
#include "decoder/formats/text/lines.h"

/* An object or array that has a rule, and has not ended yet. */
typedef struct {
    int field;
    const char *key;      /* its own, or that of the nearest member around it */
    const JsonRule *next; /* for its next value; NULL to skip that */
} Container;

typedef struct {
    const JsonHandler *handler; /* without `take`, it only looks for evidence */
    yajl_handle yajl;
    Vec(Container) open; /* the file, then the containers in it */
    uint32_t skipped_depth;
    bool saw_token, is_complete;
    const JsonRule *evidence;
    GError *error;
} Parser;

static Container *innermost(const Parser *self) {
    return &self->open.at[self->open.count - 1];
}

/* `key` is NULL for an element of an array. */
static const JsonRule *find_rule(const Parser *self, int parent, const Text *key) {
    for (const JsonRule *rule = self->handler->rules; rule->field; rule++)
        if (rule->parent == parent && (key ? rule->key && text_is(*key, rule->key) : !rule->key))
            return rule;
    return NULL;
}

/* The rule for the value that has just been met, or NULL. */
static const JsonRule *next_rule(Parser *self) {
    self->saw_token = true;
    return self->skipped_depth ? NULL : innermost(self)->next;
}

/* Like all that YAJL calls, the next three return whether to go on. */
static bool on_wrong_type(Parser *self, const JsonRule *rule) {
    static const char *const names[] = {"an object",     "an array", "a string",
                                        "true or false", "a number", "a whole number from 0",
                                        "an id"};
    return !self->handler->take ||
           fail(&self->error, ERROR_MALFORMED, "%s%s is not %s", rule->key ? "" : "a value in ",
                rule->key ? rule->key : innermost(self)->key, names[rule->type]);
}

static bool note_evidence(Parser *self, const JsonRule *rule) {
    if (rule->evidence)
        self->evidence = rule;
    return rule->evidence != STRONG_EVIDENCE;
}

static bool is_of_type(FieldType found, FieldType wanted) {
    return found == wanted || (found == FIELD_INDEX && wanted == FIELD_NUMBER) ||
           ((found == FIELD_INDEX || found == FIELD_STRING) && wanted == FIELD_ID);
}

static bool on_scalar(Parser *self, FieldType type, const JsonValue *value) {
    const JsonRule *rule = next_rule(self);
    if (!rule)
        return true;
    if (!is_of_type(type, rule->type))
        return on_wrong_type(self, rule);
    const JsonHandler *handler = self->handler;
    return handler->take ? handler->take(handler->context, rule->field, value, &self->error)
                         : note_evidence(self, rule);
}

static int on_null(void *context) {
    const JsonRule *rule = next_rule(context);
    return !rule || rule->key || on_wrong_type(context, rule);
}

static int on_boolean(void *context, int truth) {
    return on_scalar(context, FIELD_BOOLEAN, &(JsonValue){.number = truth});
}

static int on_string(void *context, const unsigned char *bytes, size_t size) {
    const char *text = (const char *)bytes;
    return on_scalar(context, FIELD_STRING, &(JsonValue){.text = {text, text + size}});
}

static int on_number(void *context, const char *digits, size_t size) {
    const JsonRule *rule = next_rule(context);
    if (!rule)
        return true;
    uint64_t whole = 0;
    Text text = {digits, digits + size};
    if (text_to_number(text, 10, &whole))
        return whole < UINT32_MAX ? on_scalar(context, FIELD_INDEX,
                                              &(JsonValue){text, (uint32_t)whole, (uint32_t)whole})
                                  : on_scalar(context, FIELD_NUMBER, &(JsonValue){.number = whole});
    g_autofree char *copy = g_strndup(digits, size);
    double number = g_ascii_strtod(copy, NULL);
    return isfinite(number) ? on_scalar(context, FIELD_NUMBER, &(JsonValue){.number = number})
                            : on_wrong_type(context, rule);
}

static int on_key(void *context, const unsigned char *bytes, size_t size) {
    Parser *self = context;
    Text key = {(const char *)bytes, (const char *)bytes + size};
    self->saw_token = true;
    if (!self->skipped_depth)
        innermost(self)->next = find_rule(self, innermost(self)->field, &key);
    return true;
}

static bool on_start(Parser *self, FieldType type) {
    const JsonRule *rule = next_rule(self);
    if (self->open.count + self->skipped_depth > MAX_JSON_DEPTH)
        return fail(&self->error, ERROR_TOO_LARGE, "it is nested more than %d levels deep",
                    MAX_JSON_DEPTH);
    if (!rule || rule->type != type) {
        self->skipped_depth++;
        return !rule || on_wrong_type(self, rule);
    }
    Container container = {rule->field, rule->key ? rule->key : innermost(self)->key,
                           type == FIELD_ARRAY ? find_rule(self, rule->field, NULL) : NULL};
    vec_push(&self->open, container);
    const JsonHandler *handler = self->handler;
    if (!handler->take)
        return note_evidence(self, rule);
    return !handler->begin || handler->begin(handler->context, rule->field, &self->error);
}

static int on_object(void *context) {
    return on_start(context, FIELD_OBJECT);
}

static int on_array(void *context) {
    return on_start(context, FIELD_ARRAY);
}

static int on_end(void *context) {
    Parser *self = context;
    const JsonHandler *handler = self->handler;
    self->saw_token = true;
    if (self->skipped_depth) {
        self->skipped_depth--;
    } else {
        int field = self->open.at[--self->open.count].field;
        if (handler->take && !handler->take(handler->context, field, &(JsonValue){0}, &self->error))
            return false;
    }
    self->is_complete = self->open.count == 1 && !self->skipped_depth;
    return !self->is_complete;
}

static void parser_init(Parser *self, const JsonHandler *handler) {
    static const yajl_callbacks callbacks = {.yajl_null = on_null,
                                             .yajl_boolean = on_boolean,
                                             .yajl_number = on_number,
                                             .yajl_string = on_string,
                                             .yajl_start_map = on_object,
                                             .yajl_map_key = on_key,
                                             .yajl_end_map = on_end,
                                             .yajl_start_array = on_array,
                                             .yajl_end_array = on_end};
    *self = (Parser){handler, yajl_alloc(&callbacks, NULL, self)};
    yajl_config(self->yajl, yajl_dont_validate_strings, 1); /* names are sanitised when interned */
    vec_push(&self->open, (Container){JSON_FILE, "the file", find_rule(self, JSON_FILE, NULL)});
}

static void parser_clear(Parser *self) {
    yajl_free(self->yajl);
    vec_clear(&self->open);
    g_clear_error(&self->error);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_clear)

static Text skip_space(Text text) {
    while (text_size(text) && g_ascii_isspace(*text.at))
        text.at++;
    return text;
}

/* Where an object or an array of objects starts, below any banner. NULL if nowhere. */
static const uint8_t *find_document(const uint8_t *at, const uint8_t *end) {
    Text rest = {(const char *)at, (const char *)end}, line;
    for (unsigned banner = 0; banner <= MAX_BANNER_LINES && text_take_line(&rest, &line);) {
        line = skip_space(line);
        if (text_starts(line, "{") ||
            (text_starts(line, "[") && text_starts(skip_space((Text){line.at + 1, rest.end}), "{")))
            return (const uint8_t *)line.at;
        banner += text_size(line) > 0;
    }
    return NULL;
}

int json_identify(Cursor head, const JsonRule *rules) {
    const uint8_t *start = find_document(head.at, head.end);
    if (!start)
        return JSON_FILE;
    const JsonHandler handler = {rules};
    g_auto(Parser) self;
    parser_init(&self, &handler);
    bool goes_on = yajl_parse(self.yajl, start, (size_t)(head.end - start)) == yajl_status_ok;
    return self.evidence && (goes_on || self.evidence->evidence == STRONG_EVIDENCE)
               ? self.evidence->field
               : JSON_FILE;
}

static void note_syntax_error(Parser *self) {
    unsigned char *reason = yajl_get_error(self->yajl, 0, NULL, 0);
    error_set(&self->error, ERROR_MALFORMED, "%s", g_strchomp((char *)reason));
    yajl_free_error(self->yajl, reason);
}

/* Stops at the end of the document or of the input, or just after a fault. */
static void parse_blocks(Parser *self, Window *input) {
    size_t token_size = 0;
    while (!self->is_complete && !self->error &&
           (window_has(input, WINDOW_MAX_PEEK) || window_size(input))) {
        size_t size = MIN(window_size(input), WINDOW_MAX_PEEK);
        self->saw_token = false;
        yajl_status status = yajl_parse(self->yajl, input->at, size);
        input->at +=
            status == yajl_status_ok ? size : MIN(size, yajl_get_bytes_consumed(self->yajl));
        token_size = self->saw_token ? 0 : token_size + size;
        if (status == yajl_status_error)
            note_syntax_error(self);
        else if (token_size >= MAX_JSON_TOKEN)
            error_set(&self->error, ERROR_TOO_LARGE, "one value is longer than %d MiB",
                      MAX_JSON_TOKEN >> 20);
    }
}

bool json_stream(Window *input, const JsonHandler *handler, bool *is_cut, GError **error) {
    window_has(input, WINDOW_MAX_PEEK);
    const uint8_t *start = find_document(input->at, input->end);
    if (!start)
        return window_check(input, error) && fail(error, ERROR_MALFORMED, "the input is not JSON");
    input->at += start - input->at;
    g_auto(Parser) self;
    parser_init(&self, handler);
    parse_blocks(&self, input);
    if (self.error) {
        g_propagate_prefixed_error(error, g_steal_pointer(&self.error),
                                   "the JSON cannot be read at byte %" PRIu64 ": ",
                                   window_offset(input));
        return false;
    }
    *is_cut = !self.is_complete;
    window_has(input, WINDOW_MAX_PEEK);
    if (find_document(input->at, input->end))
        return fail(error, ERROR_MALFORMED,
                    "the input holds more than one JSON document; upload them one at a time");
    window_consume(input, UINT64_MAX, NULL); /* a compressed stream ends in its checksum */
    return window_check(input, error);
}
