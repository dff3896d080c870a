/* A gzipped perftools.profiles.Profile, written a field at a time. A pprof location is a real frame
 * with those inlined into it, which in our tree is a run of nodes. */
#include <zlib.h>

#include "decoder/base/protobuf.h"
#include "decoder/base/varint.h"
#include "decoder/formats/pprof/format.h"
#include "server/export/format.h"

typedef struct {
    uint32_t outer; /* the location without its innermost frame, or 0 */
    uint32_t call;
    bool written;
} PprofLocation;

typedef struct {
    const CallTree *tree;
    FILE *out; /* NULL leaves the whole message in `pending` */
    z_stream gzip;
    GString *pending, *message, *part;
    uint64_t extra_strings; /* they follow the tree's names, whose indices are used as they are */
    uint64_t comm_key, first_tag_string;
    bool with_counts;

    Vec(PprofLocation) locations; /* by id, from 1 */
    uint32_t *location_of_node;
    IndexMap location_ids, function_ids, mapping_ids;
} Writer;

static void compress_pending(Writer *self, int flush) {
    Bytef buffer[1 << 16];
    self->gzip.next_in = (Bytef *)self->pending->str;
    self->gzip.avail_in = (uInt)self->pending->len;
    do {
        self->gzip.next_out = buffer;
        self->gzip.avail_out = sizeof buffer;
        deflate(&self->gzip, flush);
        fwrite_unlocked(buffer, 1, sizeof buffer - self->gzip.avail_out, self->out);
    } while (self->gzip.avail_out == 0);
    g_string_truncate(self->pending, 0);
}

static void emit(Writer *self, unsigned field) {
    wire_put_message(self->pending, field, self->message);
    if (self->out && self->pending->len > 1 << 16)
        compress_pending(self, Z_NO_FLUSH);
}

static uint64_t emit_string(Writer *self, const char *text) {
    wire_put_bytes(self->pending, PPROF_STRING, text, strlen(text));
    return self->tree->names.entries.count + self->extra_strings++;
}

static void emit_type(Writer *self, unsigned field, const char *name, const char *unit) {
    wire_put_number(self->message, VALUE_TYPE_TYPE, emit_string(self, name));
    wire_put_number(self->message, VALUE_TYPE_UNIT, emit_string(self, unit));
    emit(self, field);
}

static uint32_t function_id(Writer *self, const Call *call) {
    uint32_t fresh = (uint32_t)self->function_ids.count + 1;
    uint32_t id = index_map_intern(&self->function_ids, call->name, call->file, fresh);
    if (id == fresh) {
        wire_put_number(self->part, FUNCTION_ID, id);
        wire_put_number(self->part, FUNCTION_NAME, call->name);
        wire_put_number(self->part, FUNCTION_FILE, call->file);
        wire_put_message(self->pending, PPROF_FUNCTION, self->part);
    }
    return id;
}

/* Its flags say that it is symbolised, or pprof would try again. */
static uint32_t mapping_id(Writer *self, Name module) {
    uint32_t fresh = (uint32_t)self->mapping_ids.count + 1;
    uint32_t id = index_map_intern(&self->mapping_ids, module, 0, fresh);
    if (id == fresh) {
        wire_put_number(self->part, MAPPING_ID, id);
        wire_put_number(self->part, MAPPING_FILE, module);
        for (unsigned flag = MAPPING_HAS_FUNCTIONS; flag <= MAPPING_HAS_INLINES; flag++)
            wire_put_number(self->part, flag, true);
        wire_put_message(self->pending, PPROF_MAPPING, self->part);
    }
    return id;
}

/* pprof takes the first mapping for the program, and names the profile after it. */
static void emit_main_mapping(Writer *self) {
    for (uint32_t i = 0; i < self->tree->calls.count && !self->mapping_ids.count; i++) {
        const Call *call = &self->tree->calls.at[i];
        const char *module = names_text(&self->tree->names, call->module);
        if (call->kind == CALL_USER && *module && *module != '[' && !strstr(module, ".so"))
            mapping_id(self, call->module);
    }
}

static void emit_location(Writer *self, uint32_t id) {
    const Call *calls = self->tree->calls.at;
    self->locations.at[id].written = true;
    wire_put_number(self->message, LOCATION_ID, id);
    wire_put_number(self->message, LOCATION_MAPPING,
                    mapping_id(self, calls[self->locations.at[id].call].module));
    for (; id; id = self->locations.at[id].outer) {
        const Call *call = &calls[self->locations.at[id].call];
        uint32_t function = function_id(self, call);
        wire_put_number(self->part, LINE_FUNCTION, function);
        wire_put_number(self->part, LINE_NUMBER, call->line);
        wire_put_message(self->message, LOCATION_LINE, self->part);
    }
    emit(self, PPROF_LOCATION);
}

static void find_locations(Writer *self) {
    const CallTree *tree = self->tree;
    vec_push(&self->locations, (PprofLocation){0});
    for (uint32_t i = 1; i < tree->nodes.count; i++) {
        const Node *node = &tree->nodes.at[i];
        const Call *call = &tree->calls.at[node->call];
        if (call->kind == CALL_THREAD)
            continue;
        PprofLocation location = {.outer = call->inlined ? self->location_of_node[node->parent] : 0,
                                  .call = node->call};
        self->location_of_node[i] = index_map_intern(&self->location_ids, location.outer,
                                                     location.call, self->locations.count);
        if (self->location_of_node[i] == self->locations.count)
            vec_push(&self->locations, location);
    }
}

static void put_label(Writer *self, uint64_t key, uint64_t text) {
    wire_put_number(self->part, LABEL_KEY, key);
    wire_put_number(self->part, LABEL_TEXT, text);
    wire_put_message(self->message, PPROF_SAMPLE_LABEL, self->part);
}

static void put_tags(Writer *self, uint32_t set) {
    const Profile *sets = self->tree->tagged.sets;
    const Label *tags = profile_tags(sets, set);
    for (uint32_t i = 0; i < sets->tag_sets.at[set].tag_count; i++)
        put_label(self, self->first_tag_string + tags[i].key,
                  self->first_tag_string + tags[i].value);
}

static void emit_tag_strings(Writer *self) {
    const Profile *sets = self->tree->tagged.sets;
    self->first_tag_string = self->tree->names.entries.count + self->extra_strings;
    for (Name name = 0; sets && name < sets->names.entries.count; name++, self->extra_strings++) {
        g_string_append(self->message, profile_text(sets, name));
        emit(self, PPROF_STRING);
    }
}

static void emit_sample(Writer *self, TaggedSum sum, GString *ids) {
    const Node *nodes = self->tree->nodes.at;
    uint32_t index = sum.node;
    while (self->location_of_node[index]) {
        uint32_t id = self->location_of_node[index];
        if (!self->locations.at[id].written)
            emit_location(self, id);
        varint_append(ids, id);
        for (; id; id = self->locations.at[id].outer)
            index = nodes[index].parent;
    }
    wire_put_message(self->message, PPROF_SAMPLE_LOCATIONS, ids);
    if (self->with_counts)
        wire_put_number(self->message, PPROF_SAMPLE_VALUES, sum.samples);
    wire_put_number(self->message, PPROF_SAMPLE_VALUES, sum.weight);
    if (index != ROOT)
        put_label(self, self->comm_key, self->tree->calls.at[nodes[index].call].name);
    if (sum.tag_set != NO_TAGS)
        put_tags(self, sum.tag_set);
    emit(self, PPROF_SAMPLE);
}

static uint64_t nanoseconds_of(int64_t milliseconds) {
    const int64_t scale = 1000000;
    return (uint64_t)(MIN(milliseconds, INT64_MAX / scale) * scale);
}

static void emit_series_facts(Writer *self, const char *event, const char *unit) {
    const SeriesFacts *facts = &self->tree->coverage.series;
    uint64_t start = nanoseconds_of(facts->from);
    wire_put_number(self->pending, PPROF_TIME, start);
    wire_put_number(self->pending, PPROF_DURATION, nanoseconds_of(facts->to) - start);
    if (facts->period) {
        emit_type(self, PPROF_PERIOD_TYPE, event, unit);
        wire_put_number(self->pending, PPROF_PERIOD, facts->period);
    }
    if (facts->is_level)
        wire_put_number(self->pending, PPROF_COMMENT,
                        emit_string(self, "The weights are averages over time."));
}

static bool has_failed(const Writer *self) {
    return self->out && ferror_unlocked(self->out);
}

static void emit_profile(Writer *self) {
    const CallTree *tree = self->tree;
    const char *event = tree->coverage.event ? tree->coverage.event : "samples";
    for (Name name = 0; name < tree->names.entries.count; name++) {
        g_string_append(self->message, names_text(&tree->names, name));
        emit(self, PPROF_STRING);
    }
    self->with_counts = self->out && !g_str_equal(event, "samples");
    if (self->with_counts)
        emit_type(self, PPROF_SAMPLE_TYPE, "samples", "count");
    const char *unit = tree->coverage.unit ? tree->coverage.unit : "count";
    emit_type(self, PPROF_SAMPLE_TYPE, event, unit); /* the last is the default */
    if (tree->coverage.is_series)
        emit_series_facts(self, event, unit);
    self->comm_key = emit_string(self, PPROF_COMM_LABEL);
    emit_tag_strings(self);

    emit_main_mapping(self);
    find_locations(self);
    g_autoptr(GString) ids = g_string_new(NULL);
    for (uint32_t i = 0; i < tree->nodes.count && !has_failed(self); i++)
        if (tree->nodes.at[i].samples || tree->nodes.at[i].self)
            emit_sample(self,
                        (TaggedSum){i, NO_TAGS, tree->nodes.at[i].self, tree->nodes.at[i].samples},
                        ids);
    for (uint32_t i = 0; i < tree->tagged.rows.count && !has_failed(self); i++)
        emit_sample(self, tree->tagged.rows.at[i], ids);
}

static Writer writer_new(const CallTree *tree, FILE *out, GString *pending) {
    return (Writer){tree,
                    out,
                    .pending = pending,
                    .message = g_string_new(NULL),
                    .part = g_string_new(NULL),
                    .location_of_node = g_new0(uint32_t, tree->nodes.count)};
}

static void writer_clear(Writer *self) {
    g_string_free(self->message, TRUE);
    g_string_free(self->part, TRUE);
    g_free(self->location_of_node);
    vec_clear(&self->locations);
    index_map_clear(&self->location_ids);
    index_map_clear(&self->function_ids);
    index_map_clear(&self->mapping_ids);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Writer, writer_clear)

void pprof_put_message(GString *out, const Export *export) {
    g_auto(Writer) self = writer_new(export->tree, NULL, out);
    emit_profile(&self);
}

static bool write_profile(const Export *export, FILE *out, G_GNUC_UNUSED GError **error) {
    enum {
        WITH_GZIP_HEADER = 16,
        MEMORY_LEVEL = 8
    };
    g_autoptr(GString) pending = g_string_new(NULL);
    g_auto(Writer) self = writer_new(export->tree, out, pending);
    if (deflateInit2(&self.gzip, Z_BEST_SPEED, Z_DEFLATED, WITH_GZIP_HEADER + MAX_WBITS,
                     MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        g_error("no memory for zlib");
    emit_profile(&self);
    compress_pending(&self, Z_FINISH);
    deflateEnd(&self.gzip);
    return true;
}

const ExportFormat pprof_export = {"pprof",
                                   "application/octet-stream",
                                   "pb.gz",
                                   {.key = BY_SOURCE, .by_thread = true, .by_tags = true},
                                   .write = write_profile,
                                   .is_binary = true};
