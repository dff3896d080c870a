/* The series that there are, and their labels and events. Only the index is read. */
#include "decoder/base/error.h"
#include "server/api/api.h"
#include "server/api/common/selection.h"
#include "server/base/time_json.h"
#include "storage/series/label_set.h"

enum {
    DEFAULT_LIMIT = 1000,
    MAX_LIMIT = 10000
};

/* The series of one set of labels, which lie together in a selection. */
typedef struct {
    const Series *series;
    uint32_t count;
    int64_t first, last;
} Sender;

typedef Vec(Sender) Senders;

static int by_last(const void *left, const void *right) {
    const Sender *a = left, *b = right;
    return a->last != b->last ? ORDER(b->last, a->last) : ORDER(a->series, b->series);
}

static Senders senders_of(const SeriesList *list) {
    Senders senders = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        const Series *series = &list->at[i];
        if (!i || series->label_set != series[-1].label_set)
            vec_push(&senders, (Sender){series, 0, series->first, series->last});
        Sender *sender = &senders.at[senders.count - 1];
        sender->count++;
        sender->first = MIN(sender->first, series->first);
        sender->last = MAX(sender->last, series->last);
    }
    vec_sort(&senders, by_last);
    return senders;
}

static json_t *event_to_json(const Series *series) {
    return json_pack("{ss ss sb}", "name", series->event, "unit", series->unit, "average",
                     series->is_level);
}

static json_t *sender_to_json(const Sender *sender) {
    json_t *labels = json_object(), *events = json_array();
    LabelText label;
    for (const char *rest = sender->series->labels; label_set_next(&rest, &label);) {
        g_autofree char *key = g_strndup(label.key, label.key_size);
        json_object_set_new(labels, key, json_stringn(label.value, label.value_size));
    }
    for (uint32_t i = 0; i < sender->count; i++)
        json_array_append_new(events, event_to_json(&sender->series[i]));
    return json_pack("{so so so so}", "labels", labels, "events", events, "first",
                     time_to_json(sender->first / SECOND_MS), "last",
                     time_to_json(sender->last / SECOND_MS));
}

bool api_list_series(Request *request, GError **error) {
    const char *source = "series"; /* it may be given, so that one selection serves every route */
    unsigned limit = DEFAULT_LIMIT;
    if (!request_text(request, "source", &source, error) ||
        !request_number(request, "limit", 1, MAX_LIMIT, &limit, error))
        return false;
    if (!g_str_equal(source, "series"))
        return fail(error, ERROR_BAD_PARAMETER, "source: %s lists only series", request->path);
    g_autoptr(Selected) selected = select_every_series(request, error);
    if (!selected)
        return false;
    Senders senders = senders_of(&selected->series->matching);
    json_t *list = json_array();
    for (uint32_t i = 0; i < MIN(senders.count, limit); i++)
        json_array_append_new(list, sender_to_json(&senders.at[i]));
    json_t *reply = json_pack("{si so}", "count", senders.count, "series", list);
    vec_clear(&senders);
    return reply_json(request, MHD_HTTP_OK, reply);
}

typedef struct {
    const char *key, *value;
} LabelPair;

static int by_key_and_value(const void *left, const void *right) {
    const LabelPair *a = left, *b = right;
    return a->key != b->key ? strcmp(a->key, b->key) : strcmp(a->value, b->value);
}

/* An object with an array of values for each key. */
static json_t *labels_to_json(const SeriesList *list) {
    Names names;
    names_init(&names);
    IndexMap seen = {0};
    Vec(LabelPair) pairs = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        if (i && list->at[i].label_set == list->at[i - 1].label_set)
            continue;
        LabelText label;
        for (const char *rest = list->at[i].labels; label_set_next(&rest, &label);) {
            Name key = names_add(&names, label.key, label.key_size);
            Name value = names_add(&names, label.value, label.value_size);
            if (index_map_intern(&seen, key, value, pairs.count) == pairs.count)
                vec_push(&pairs, (LabelPair){names_text(&names, key), names_text(&names, value)});
        }
    }
    vec_sort(&pairs, by_key_and_value);
    json_t *object = json_object(), *values = NULL;
    for (uint32_t i = 0; i < pairs.count; i++) {
        if (!i || pairs.at[i].key != pairs.at[i - 1].key)
            json_object_set_new(object, pairs.at[i].key, values = json_array());
        json_array_append_new(values, json_string(pairs.at[i].value));
    }
    vec_clear(&pairs);
    index_map_clear(&seen);
    names_clear(&names);
    return object;
}

typedef struct {
    const Series *example;
    uint32_t count;
} EventUse;

static int by_count(const void *left, const void *right) {
    const EventUse *a = left, *b = right;
    int order = ORDER(b->count, a->count);
    if (!order)
        order = strcmp(a->example->event, b->example->event);
    return order ? order : strcmp(a->example->unit, b->example->unit);
}

static json_t *events_to_json(const SeriesList *list) {
    IndexMap index = {0};
    Vec(EventUse) uses = {0};
    for (uint32_t i = 0; i < list->count; i++) {
        uint32_t place = index_map_intern(&index, list->at[i].event_key, 0, uses.count);
        if (place < uses.count)
            uses.at[place].count++;
        else
            vec_push(&uses, (EventUse){&list->at[i], 1});
    }
    vec_sort(&uses, by_count);
    json_t *events = json_array();
    for (uint32_t i = 0; i < uses.count; i++) {
        json_t *event = event_to_json(uses.at[i].example);
        json_object_set_new(event, "profiles", json_integer(uses.at[i].count));
        json_array_append_new(events, event);
    }
    vec_clear(&uses);
    index_map_clear(&index);
    return events;
}

bool api_series_labels(Request *request, GError **error) {
    g_autoptr(Selected) selected = select_every_series(request, error);
    if (!selected)
        return false;
    const SeriesList *list = &selected->series->matching;
    return reply_json(
        request, MHD_HTTP_OK,
        json_pack("{so so}", "labels", labels_to_json(list), "events", events_to_json(list)));
}
