#include "decoder/formats/pprof/tables.h"

#include "decoder/base/error.h"
#include "decoder/base/hash.h"
#include "decoder/base/varint.h"
#include "decoder/model/index_code.h"

enum {
    MAX_FIELD_SIZE = 64 << 20,
    MAX_RECORD_SIZE = 256, /* of a function or mapping, which is a few numbers and is read often */
    ID_FIELD = 1
};

/* A field of the profile itself. There are thousands, and a Field is much slower to copy. */
typedef struct {
    uint64_t number, value;
    const uint8_t *bytes; /* `value` of them; NULL for a number */
} TopField;

static uint32_t messages_add(Messages *messages, const void *message, size_t size) {
    if (!messages->bytes)
        messages->bytes = g_string_new(NULL);
    g_string_append_len(messages->bytes, message, (gssize)size);
    return vec_push(&messages->ends, messages->bytes->len);
}

static void add_by_id(Messages *messages, const void *message, size_t size) {
    uint64_t id = wire_number(cursor_over(message, size, false), ID_FIELD);
    uint32_t index = messages_add(messages, message, size);
    if (index == messages->in_order && id == index + 1)
        messages->in_order++;
    else
        index_map_intern(&messages->by_id, id, 0, index);
}

void pprof_tables_clear(PprofTables *tables) {
    Messages *all[] = {&tables->types,     &tables->mappings, &tables->locations,
                       &tables->functions, &tables->strings,  &tables->label_sets};
    for (size_t i = 0; i < G_N_ELEMENTS(all); i++) {
        if (all[i]->bytes)
            g_string_free(all[i]->bytes, TRUE);
        vec_clear(&all[i]->ends);
        index_map_clear(&all[i]->by_id);
    }
    vec_clear(&tables->paths);
    vec_clear(&tables->rows);
    vec_clear(&tables->values);
    index_map_clear(&tables->path_index);
    index_map_clear(&tables->row_index);
}

typedef Vec(uint64_t) Numbers;

/* One sample, reused for the next. */
typedef struct {
    Numbers locations, values;
    GString *labels; /* pairs of varints: the indices of a key and of its text */
} Parsed;

/* A repeated number may be packed or not. */
static inline void add_numbers(Numbers *numbers, Field field, uint32_t most) {
    if (field.type == WIRE_VARINT && numbers->count < most)
        vec_push(numbers, field.value);
    while (cursor_left(&field.bytes) && numbers->count < most)
        vec_push(numbers, cursor_branchless_varint(&field.bytes));
}

static bool parse_sample(Cursor in, Parsed *sample) {
    sample->locations.count = sample->values.count = 0;
    g_string_truncate(sample->labels, 0);
    for (Field field; wire_next(&in, &field);) {
        if (field.number == PPROF_SAMPLE_LOCATIONS)
            add_numbers(&sample->locations, field, MAX_STACK_DEPTH);
        if (field.number == PPROF_SAMPLE_VALUES)
            add_numbers(&sample->values, field, MAX_EVENTS);
        if (field.number == PPROF_SAMPLE_LABEL && wire_number(field.bytes, LABEL_TEXT)) {
            varint_append(sample->labels, wire_number(field.bytes, LABEL_KEY));
            varint_append(sample->labels, wire_number(field.bytes, LABEL_TEXT));
        }
    }
    if (sample->locations.count == MAX_STACK_DEPTH)
        sample->locations.at[MAX_STACK_DEPTH - 1] = CUT_LOCATION;
    return !in.failed;
}

/* As in profile_stack, a node that directly follows its parent stays out of the index. */
static uint32_t intern_path(PprofTables *tables, PathNode node) {
    uint32_t fresh = tables->paths.count, path = node.parent + 1;
    const PathNode *next = &tables->paths.at[path];
    if (path != fresh && (next->parent != node.parent || next->location != node.location))
        path = index_map_intern(&tables->path_index, node.location, node.parent, fresh);
    return path == fresh ? vec_push(&tables->paths, node) : path;
}

static uint32_t row_of(PprofTables *tables, const Parsed *sample) {
    uint32_t path = 0;
    for (uint32_t i = sample->locations.count; i-- > 0;)
        path = intern_path(tables, (PathNode){path, sample->locations.at[i]});
    Messages *sets = &tables->label_sets;
    Hash128 hash = hash_bytes_128(sample->labels->str, sample->labels->len);
    uint32_t labels =
        index_map_intern(&sets->by_id, hash.low, (uint32_t)hash.high, sets->ends.count);
    if (labels == sets->ends.count)
        messages_add(sets, sample->labels->str, sample->labels->len);
    uint32_t row = index_map_intern(&tables->row_index, path, labels, tables->rows.count);
    if (row == tables->rows.count) {
        vec_push(&tables->rows, (SampleRow){.path = path, .labels = labels});
        for (uint32_t i = 0; i < tables->width; i++)
            vec_push(&tables->values, 0);
    }
    return row;
}

static bool add_sample(PprofTables *tables, Cursor message, Parsed *sample, GError **error) {
    bool parsed = parse_sample(message, sample);
    if (!tables->rows.count)
        tables->width = sample->values.count;
    if (!parsed || sample->values.count != tables->width)
        return fail(
            error, ERROR_MALFORMED,
            "the pprof profile has a damaged sample, or one with too few or too many values");
    uint32_t row = row_of(tables, sample);
    tables->rows.at[row].records++;
    for (uint32_t i = 0; i < sample->values.count; i++) {
        uint64_t value = sample->values.at[i],
                 *sum = &tables->values.at[(size_t)row * tables->width + i];
        if (value > INT64_MAX)
            tables->has_negative[i] = true;
        else if (*sum <= INT64_MAX) /* past that it stays, and is refused later */
            *sum += value;
    }
    return true;
}

static void keep_field(PprofTables *tables, TopField field) {
    if (!field.bytes) {
        if (field.number < PPROF_FIELD_COUNT)
            tables->scalars[field.number] = field.value;
    } else if (field.number == PPROF_SAMPLE_TYPE || field.number == PPROF_STRING) {
        messages_add(field.number == PPROF_STRING ? &tables->strings : &tables->types, field.bytes,
                     field.value);
    } else if (field.number == PPROF_PERIOD_TYPE) {
        Cursor type = cursor_over(field.bytes, field.value, false);
        tables->period_type = wire_number(type, VALUE_TYPE_TYPE);
        tables->period_unit = wire_number(type, VALUE_TYPE_UNIT);
    } else if (field.number == PPROF_LOCATION) {
        add_by_id(&tables->locations, field.bytes, field.value);
    } else if (field.number == PPROF_FUNCTION || field.number == PPROF_MAPPING) {
        add_by_id(field.number == PPROF_FUNCTION ? &tables->functions : &tables->mappings,
                  field.bytes, MIN(field.value, MAX_RECORD_SIZE));
    }
}

/* The field's bytes stay in the window, or if they go beyond it are copied to `body`. */
static bool read_field(Window *input, TopField *field, GString *body, GError **error) {
    uint64_t offset = window_offset(input);
    window_has(input, 2 * VARINT_MAX_SIZE);
    Cursor in = cursor_over(input->at, window_size(input), false);
    Field head = wire_head(&in);
    input->at += in.at - input->at;
    *field = (TopField){head.number, head.value, head.type == WIRE_BYTES ? input->at : NULL};
    uint64_t size = field->bytes ? field->value : 0;
    if (!in.failed && size <= window_size(input)) {
        input->at += size;
        return true;
    }
    bool whole = !in.failed && size <= MAX_FIELD_SIZE &&
                 window_consume(input, size, g_string_truncate(body, 0));
    field->bytes = (const uint8_t *)body->str;
    return window_check(input, error) &&
           (whole || fail(error, ERROR_MALFORMED,
                          "the pprof profile is cut short or damaged at byte %" G_GUINT64_FORMAT
                          "; its names come last, so no part of it can be used",
                          offset));
}

bool pprof_tables_read(PprofTables *tables, Window *input, uint64_t *progress, GError **error) {
    g_autoptr(GString) body = g_string_new(NULL);
    g_autoptr(GString) labels = g_string_new(NULL);
    Parsed sample = {.labels = labels};
    vec_push(&tables->paths, (PathNode){0});
    bool sound = true;
    for (TopField field;
         sound && window_has(input, 1) && (sound = read_field(input, &field, body, error));) {
        if (field.number != PPROF_SAMPLE || !field.bytes) {
            keep_field(tables, field);
            continue;
        }
        sound = add_sample(tables, cursor_over(field.bytes, field.value, false), &sample, error);
        if (progress)
            ++*progress;
    }
    vec_clear(&sample.locations);
    vec_clear(&sample.values);
    return sound && window_check(input, error);
}
