#include "tests/unit/support/pushing.h"

#include <inttypes.h>
#include <libdeflate.h>

#include "decoder/base/protobuf.h"
#include "decoder/model/pack.h"
#include "tests/unit/support/seeds.h"

enum {
    MAX_EXPANDED = 1 << 20
};

static void append_tags(GString *text, const Profile *profile, const Tally *tally) {
    const Label *tags = profile_tags(profile, tally->tag_set);
    for (uint32_t i = 0; tags && i < profile->tag_sets.at[tally->tag_set].tag_count; i++)
        g_string_append_printf(text, "%s%s=%s", i ? "," : "", profile_text(profile, tags[i].key),
                               profile_text(profile, tags[i].value));
    if (tags)
        g_string_append_printf(text, " %" PRIu64 "\n", tally->weight);
}

static void take_slice(void *context, const SliceHead *head, const Profile *fresh) {
    Pushed *self = context;
    g_autoptr(GBytes) packed = profile_pack(fresh);
    g_autoptr(Profile) profile = profile_unpack(packed, NULL);
    g_assert_nonnull(profile);
    g_autofree char *labels = json_dumps(head->labels, JSON_COMPACT | JSON_SORT_KEYS);
    g_string_append_printf(self->text, "%s %" PRId64 "+%" PRId64 "%s\n",
                           g_strdelimit(labels, "\"", '\''), head->start, head->length,
                           head->has_id ? " id" : "");
    for (uint32_t i = 0; i < profile->events.count; i++) {
        const Event *event = &profile->events.at[i];
        g_string_append_printf(self->text, "%s %s %s %" PRIu64 " %" PRIu64 "\n",
                               profile_text(profile, event->name),
                               profile_text(profile, event->unit),
                               event->is_level ? "level" : "flow", event->samples, event->weight);
    }
    for (uint32_t i = 0; i < fresh->tallies.count; i++)
        append_tags(self->tags, fresh, &fresh->tallies.at[i]);
    vec_push(&self->digests, head->digest);
}

Pushed *decode_pushed(const char *request, const GString *body) {
    g_autoptr(GString) seed = g_string_new(request);
    g_autoptr(json_t) members = json_loads(g_strdelimit(seed->str, "'", '"'), 0, NULL);
    g_assert_nonnull(members);
    g_string_append_len(g_string_append(seed, PART_MARK), body->str, (gssize)body->len);
    seed_save("push", seed->str, seed->len);

    Pushed *self = g_new(Pushed, 1);
    *self = (Pushed){.text = g_string_new(NULL), .tags = g_string_new(NULL)};
    g_autoptr(Source) source = source_from_memory(body->str, body->len);
    DecodeOptions options = {.max_expanded = MAX_EXPANDED};
    bool is_read =
        decode_push(&(Envelope){source, members, &options, {take_slice, self}}, &self->error);
    g_assert_true(is_read == !self->error);
    return self;
}

void pushed_free(Pushed *pushed) {
    g_clear_error(&pushed->error);
    g_string_free(pushed->text, TRUE);
    g_string_free(pushed->tags, TRUE);
    vec_clear(&pushed->digests);
    g_free(pushed);
}

void assert_pushed(const char *request, const GString *body, const char *expected) {
    g_autoptr(Pushed) pushed = decode_pushed(request, body);
    g_assert_no_error(pushed->error);
    g_assert_cmpstr(pushed->text->str, ==, expected);
}

void assert_push_refused(const char *request, const GString *body, ErrorCode code,
                         const char *part) {
    g_autoptr(Pushed) pushed = decode_pushed(request, body);
    g_assert_error(pushed->error, STACKYARD_ERROR, (int)code);
    assert_contains(pushed->error->message, part);
}

/* Adds the type's name and unit to the strings. */
static void put_type(GString *out, unsigned field, const char *type, GPtrArray *strings) {
    g_auto(GStrv) words = g_strsplit(type, "/", 2);
    g_autoptr(GString) message = g_string_new(NULL);
    for (unsigned i = 0; i < 2; i++) {
        wire_put_number(message, i + 1, strings->len);
        g_ptr_array_add(strings, g_strdup(words[i]));
    }
    wire_put_message(out, field, message);
}

GString *pprof_shaped(PprofShape shape) {
    static const char main_function[] = "\42\6\10\1\42\2\10\1" /* a location */
                                        "\52\4\10\1\20\1";
    g_autoptr(GPtrArray) strings = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(strings, g_strdup(""));
    g_ptr_array_add(strings, g_strdup("main"));
    GString *out = g_string_new(NULL);
    g_autoptr(GString) sample = g_string_new("\10\1");
    g_auto(GStrv) types = g_strsplit(shape.types, " ", -1);
    for (char **type = types; *type; type++) {
        put_type(out, 1, *type, strings);
        wire_put_number(sample, 2, shape.value);
    }
    if (shape.value)
        wire_put_message(out, 2, sample);
    g_string_append(out, main_function);
    if (shape.period_type)
        put_type(out, 11, shape.period_type, strings);
    wire_put_number(out, 12, shape.period);
    wire_put_number(out, 9, shape.time);
    wire_put_number(out, 10, shape.duration);
    for (guint i = 0; i < strings->len; i++)
        wire_put_bytes(out, 6, strings->pdata[i], strlen(strings->pdata[i]));
    return out;
}

GString *gzip_in_place(GString *bytes) {
    struct libdeflate_compressor *compressor = libdeflate_alloc_compressor(1);
    size_t room = libdeflate_gzip_compress_bound(compressor, bytes->len);
    g_autofree char *packed = g_malloc(room);
    size_t size = libdeflate_gzip_compress(compressor, bytes->str, bytes->len, packed, room);
    libdeflate_free_compressor(compressor);
    return g_string_append_len(g_string_truncate(bytes, 0), packed, (gssize)size);
}
