#include "server/grafana/request.h"

#include <libdeflate.h>
#include <math.h>

#include "decoder/base/error.h"
#include "decoder/base/text.h"
#include "server/grafana/json_mapping.h"
#include "server/grafana/selector.h"
#include "storage/series/block_index.h"

static bool gunzip(Cursor *bytes, uint8_t *out, GError **error) {
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    size_t size = 0;
    enum libdeflate_result result = libdeflate_gzip_decompress(
        inflater, bytes->at, cursor_left(bytes), out, MAX_QUERIER_REQUEST, &size);
    libdeflate_free_decompressor(inflater);
    *bytes = cursor_over(out, size, false);
    if (result == LIBDEFLATE_INSUFFICIENT_SPACE)
        return fail(error, ERROR_TOO_LARGE, "the request expands to more than %d bytes",
                    MAX_QUERIER_REQUEST);
    return result == LIBDEFLATE_SUCCESS ||
           fail(error, ERROR_BAD_PARAMETER, "the request is not gzip, as Content-Encoding says");
}

static json_t *load(const FieldSchema *schema, QuerierBody body, GError **error) {
    g_autofree uint8_t *expanded = body.is_gzipped ? g_malloc(MAX_QUERIER_REQUEST) : NULL;
    g_autoptr(GString) mapped = g_string_new(NULL);
    Cursor text = body.bytes;
    if (expanded && cursor_left(&text) && !gunzip(&text, expanded, error))
        return NULL;
    if (!body.is_json && !message_to_json(text, schema, mapped)) {
        error_set(error, ERROR_BAD_PARAMETER, "the request is not this method's protobuf message");
        return NULL;
    }
    text = body.is_json ? text : cursor_over(mapped->str, mapped->len, false);
    cursor_skip(&text, cursor_starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    json_error_t fault;
    g_autoptr(json_t) message = json_loadb((const char *)text.at, cursor_left(&text), 0, &fault);
    if (json_is_object(message))
        return g_steal_pointer(&message);
    error_set(error, ERROR_BAD_PARAMETER, "the request cannot be read: %s",
              message ? "it is not an object" : fault.text);
    return NULL;
}

/* JSON may also name a field as its schema does: "group_by" for "groupBy". */
static bool names_field(const char *key, const char *name) {
    for (; *key && (*key == '_' || g_ascii_tolower(*key) == g_ascii_tolower(*name)); key++)
        name += *key != '_';
    return !*key && !*name;
}

/* NULL if it is absent or null, or `object` is no object. */
static json_t *member(json_t *object, const char *name) {
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(object, key, value) {
        if (names_field(key, name) && !json_is_null(value))
            return value;
    }
    return NULL;
}

static bool must_be(const char *name, const char *what, GError **error) {
    return fail(error, ERROR_BAD_PARAMETER, "%s: must be %s", name, what);
}

static bool unimplemented(const char *name, GError **error) {
    return fail(error, ERROR_UNIMPLEMENTED, "%s: this server does not implement it", name);
}

/* A number may be a string, as those of 64 bits usually are. */
static bool read_number(json_t *message, const char *name, double *number, GError **error) {
    json_t *value = member(message, name);
    const char *text = json_string_value(value);
    char *end = NULL;
    *number = text ? g_ascii_strtod(text, &end) : json_number_value(value);
    return !value || (text ? end != text && !*end && !isnan(*number) : json_is_number(value)) ||
           must_be(name, "a number", error);
}

static bool read_integer(json_t *message, const char *name, int64_t *integer, GError **error) {
    double number = 0;
    bool is_read = read_number(message, name, &number, error);
    *integer = is_read ? (int64_t)CLAMP(number, -1, (double)END_OF_TIME) : 0;
    return is_read;
}

/* Appends a string, or each of a list. The strings are borrowed. */
static bool read_strings(json_t *message, const char *name, GPtrArray *strings, GError **error) {
    json_t *value = member(message, name);
    size_t count = json_is_array(value) ? json_array_size(value) : value != NULL;
    for (size_t i = 0; i < count; i++) {
        const char *text =
            json_string_value(json_is_array(value) ? json_array_get(value, i) : value);
        if (!text)
            return must_be(name, "text", error);
        g_ptr_array_add(strings, (char *)text);
    }
    return true;
}

static char **copy_strings(GPtrArray *strings) {
    g_ptr_array_add(strings, NULL);
    return g_strdupv((char **)strings->pdata);
}

/* Whether an enum has this value, by its name or its number. */
static bool is_value(const json_t *value, const char *name, json_int_t number) {
    return json_is_integer(value) ? json_integer_value(value) == number
                                  : g_strcmp0(json_string_value(value), name) == 0;
}

static bool read_enums(json_t *message, QuerierRequest *self, GError **error) {
    json_t *aggregation = member(message, "aggregation"), *format = member(message, "format");
    self->wants_average = is_value(aggregation, "TIME_SERIES_AGGREGATION_TYPE_AVERAGE", 1);
    if (aggregation && !self->wants_average &&
        !is_value(aggregation, "TIME_SERIES_AGGREGATION_TYPE_SUM", 0))
        return must_be("aggregation", "TIME_SERIES_AGGREGATION_TYPE_SUM or _AVERAGE", error);
    return !format || is_value(format, "PROFILE_FORMAT_UNSPECIFIED", 0) ||
           is_value(format, "PROFILE_FORMAT_FLAMEGRAPH", 1) ||
           fail(error, ERROR_UNIMPLEMENTED,
                "format: only PROFILE_FORMAT_FLAMEGRAPH is implemented");
}

/* Older data sources ask for labels without a range. */
static bool read_range(json_t *message, QuerierRequest *self, GError **error) {
    if (!read_integer(message, "start", &self->from, error) ||
        !read_integer(message, "end", &self->to, error))
        return false;
    if (!self->to) {
        self->to = g_get_real_time() / 1000 + 1;
        self->from = self->from ? self->from : self->to - DAY_MS;
    }
    self->from = MAX(self->from, 0);
    return self->from <= self->to || fail(error, ERROR_BAD_PARAMETER, "end: it is before `start`");
}

static bool read_profile_type(json_t *message, const FieldSchema *schema, QuerierRequest *self,
                              GError **error) {
    if (!g_str_equal(schema->name, "profileTypeID"))
        return true;
    self->profile_type = g_strdup(json_string_value(member(message, schema->name)));
    g_auto(GStrv) parts = g_strsplit(self->profile_type ? self->profile_type : "", ":", 6);
    return g_strv_length(parts) == 5 || must_be(schema->name,
                                                "one from ProfileTypes, such as "
                                                "process_cpu:cpu:nanoseconds:cpu:nanoseconds",
                                                error);
}

static bool read_selectors(json_t *message, QuerierRequest *self, GError **error) {
    g_autoptr(GPtrArray) selectors = g_ptr_array_new();
    bool is_read = read_strings(message, "labelSelector", selectors, error) &&
                   read_strings(message, "matchers", selectors, error);
    for (unsigned i = 0; is_read && i < selectors->len; i++)
        is_read = selector_parse(selectors->pdata[i], &self->matches, error);
    return is_read;
}

/* A list of ids becomes one matcher of the tag `key`. */
static bool read_ids(json_t *message, const char *name, const char *key, QuerierRequest *self,
                     GError **error) {
    g_autoptr(GPtrArray) ids = g_ptr_array_new();
    g_autoptr(GString) pattern = g_string_new("(?i)");
    if (!read_strings(message, name, ids, error))
        return false;
    for (unsigned i = 0; i < ids->len; i++) {
        const char *id = ids->pdata[i];
        if (!*id || id[strspn(id, G_CSET_DIGITS "abcdefABCDEF")])
            return must_be(name, "hexadecimal ids", error);
        g_string_append_printf(pattern, "%s%s", i ? "|" : "", id);
    }
    return !ids->len || selector_add(&self->matches, key, pattern->str, true, false, error);
}

static bool read_keys(json_t *message, QuerierRequest *self, GError **error) {
    g_autoptr(GPtrArray) keys = g_ptr_array_new();
    if (!read_strings(message, "name", keys, error) ||
        !read_strings(message, "labelNames", keys, error) ||
        !read_strings(message, "groupBy", keys, error))
        return false;
    self->keys = copy_strings(keys);
    return g_strv_length(self->keys) <= MAX_GROUP_KEYS ||
           fail(error, ERROR_BAD_PARAMETER, "the request names more than %d labels",
                MAX_GROUP_KEYS);
}

static bool read_stack_selector(json_t *message, QuerierRequest *self, GError **error) {
    json_t *selector = member(message, "stackTraceSelector"), *site = member(selector, "callSite");
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    if (member(selector, "goPgo") || member(selector, "frameFilter"))
        return unimplemented(member(selector, "goPgo") ? "goPgo" : "frameFilter", error);
    if ((selector && !json_is_object(selector)) || (site && !json_is_array(site)))
        return must_be("stackTraceSelector", "an object whose callSite is a list", error);
    for (size_t i = 0; i < json_array_size(site); i++) {
        const char *name = json_string_value(member(json_array_get(site, i), "name"));
        if (!name)
            return must_be("callSite", "a list of objects with a name", error);
        g_ptr_array_add(names, (char *)name);
    }
    self->call_site = names->len ? copy_strings(names) : NULL;
    return true;
}

bool querier_request_parse(QuerierRequest *self, const FieldSchema *schema, QuerierBody body,
                           GError **error) {
    g_autoptr(json_t) message = load(schema, body, error);
    if (json_array_size(member(message, "profileIdSelector")))
        return unimplemented("profileIdSelector", error);
    return message && read_profile_type(message, schema, self, error) &&
           read_selectors(message, self, error) &&
           read_ids(message, "spanSelector", "span_id", self, error) &&
           read_ids(message, "traceIdSelector", "trace_id", self, error) &&
           read_range(message, self, error) && read_keys(message, self, error) &&
           read_stack_selector(message, self, error) && read_enums(message, self, error) &&
           read_number(message, "step", &self->step, error) &&
           read_integer(message, "limit", &self->limit, error) &&
           read_integer(message, "maxNodes", &self->max_nodes, error);
}

void querier_request_clear(QuerierRequest *self) {
    g_free(self->profile_type);
    matches_clear(&self->matches);
    g_strfreev(self->keys);
    g_strfreev(self->call_site);
}
