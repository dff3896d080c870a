/* Recordings inside compressed files and archives. */
#include <archive.h>
#include <archive_entry.h>

#include "tests/unit/support/foreign.h"
#include "tests/unit/support/framing.h"

typedef struct {
    int format, filter;
} Packing;

static const Packing gzip = {.format = ARCHIVE_FORMAT_RAW, .filter = ARCHIVE_FILTER_GZIP};
static const Packing tar = {.format = ARCHIVE_FORMAT_TAR_USTAR};
static const Packing packings[] = {
    {.format = ARCHIVE_FORMAT_RAW, .filter = ARCHIVE_FILTER_GZIP},
    {.format = ARCHIVE_FORMAT_RAW, .filter = ARCHIVE_FILTER_ZSTD},
    {.format = ARCHIVE_FORMAT_RAW, .filter = ARCHIVE_FILTER_XZ},
    {.format = ARCHIVE_FORMAT_RAW, .filter = ARCHIVE_FILTER_BZIP2},
    {.format = ARCHIVE_FORMAT_ZIP},
    {.format = ARCHIVE_FORMAT_TAR_GNUTAR},
    {.format = ARCHIVE_FORMAT_TAR_PAX_INTERCHANGE, .filter = ARCHIVE_FILTER_GZIP},
};

typedef struct {
    const char *path;
    const Bytes *content;
} Member;

static la_ssize_t append(G_GNUC_UNUSED struct archive *archive, void *out, const void *data,
                         size_t size) {
    put_data(out, data, size);
    return (la_ssize_t)size;
}

/* `members` ends with one that has no path. */
static Bytes pack_all(Packing packing, const Member *members) {
    Bytes out = bytes_new(false);
    struct archive *archive = archive_write_new();
    g_assert_cmpint(archive_write_set_format(archive, packing.format), ==, ARCHIVE_OK);
    g_assert_cmpint(archive_write_add_filter(archive, packing.filter), ==, ARCHIVE_OK);
    archive_write_set_filter_option(archive, NULL, "compression-level", "1");
    archive_write_set_bytes_in_last_block(archive, 1);
    archive_write_open(archive, &out, NULL, append, NULL);
    for (; members->path; members++) {
        struct archive_entry *entry = archive_entry_new();
        archive_entry_set_pathname(entry, members->path);
        archive_entry_set_filetype(entry, AE_IFREG);
        archive_entry_set_size(entry, (la_int64_t)members->content->data->len);
        g_assert_cmpint(archive_write_header(archive, entry), ==, ARCHIVE_OK);
        archive_write_data(archive, members->content->data->str, members->content->data->len);
        archive_entry_free(entry);
    }
    g_assert_cmpint(archive_write_free(archive), ==, ARCHIVE_OK);
    return out;
}

static Bytes pack(Packing packing, const Bytes *content) {
    return pack_all(packing, (const Member[]){{.path = "perf.data", .content = content}, {0}});
}

/* Its samples each hold `noise` bytes that do not compress. */
static Bytes recording(Writer *w, unsigned samples, size_t noise) {
    writer_add_event(w, (EventSpec){.name = "named", .fields = USUAL_FIELDS | PERF_SAMPLE_RAW});
    writer_start_app(w);
    g_autoptr(GRand) random = g_rand_new_with_seed(9);
    for (; samples; samples--) {
        g_auto(Bytes) raw = bytes_new(false);
        while (raw.data->len < noise)
            g_string_append_c(raw.data, (char)g_rand_int(random));
        write_sample(w, (SampleSpec){.ip = APP, .raw = &raw});
    }
    return writer_finish(w);
}

static void assert_same(const Bytes *packed, const Bytes *plain) {
    g_autoptr(Decoded) expected = decode_bytes(plain->data, (DecodeOptions){0});
    g_autoptr(Decoded) actual = decode_bytes(packed->data, (DecodeOptions){0});
    g_assert_no_error(actual->error);
    g_autofree char *text = outcome_text(expected);
    assert_text(outcome_text(actual), text);
}

static void test_any_packing_gives_the_same_profile(Writer *w) {
    w->layout = w->big_endian ? LAYOUT_ATTRS_LAST : LAYOUT_FILE;
    g_auto(Bytes) plain = recording(w, 20, 500);
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        g_auto(Bytes) packed = pack(packings[i], &plain);
        assert_same(&packed, &plain);
    }
}

static void test_joined_compressed_files_are_one(Writer *w) {
    g_auto(Bytes) plain = recording(w, 20, 10);
    g_auto(Bytes) first = {.data = g_string_new_len(plain.data->str, 1000)};
    g_auto(Bytes) second = {
        .data = g_string_new_len(plain.data->str + 1000, (gssize)plain.data->len - 1000)};
    for (size_t i = 0; packings[i].format == ARCHIVE_FORMAT_RAW; i++) {
        g_auto(Bytes) joined = pack(packings[i], &first);
        g_auto(Bytes) rest = pack(packings[i], &second);
        put_bytes(&joined, &rest);
        assert_same(&joined, &plain);
    }
}

static void test_four_layers_are_read_and_five_refused(Writer *w) {
    g_auto(Bytes) plain = recording(w, 3, 0);
    /* Bit N makes layer N an archive. */
    for (unsigned kinds = 0; kinds < 32; kinds += 3) {
        g_auto(Bytes) packed = writer_finish(w);
        for (unsigned layer = 0; layer < 5; layer++) {
            if (layer == 4)
                assert_same(&packed, &plain);
            Bytes outer = pack(kinds >> layer & 1 ? tar : gzip, &packed);
            bytes_clear(&packed);
            packed = outer;
        }
        assert_refused(packed.data, ERROR_TOO_LARGE, "4 layers");
    }
}

static void test_cut_packing_keeps_the_samples_before_it(void) {
    g_autoptr(Writer) w = writer_new(false);
    g_auto(Bytes) plain = recording(w, 100, 4000);
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        g_auto(Bytes) packed = pack(packings[i], &plain);
        g_string_truncate(packed.data, packed.data->len * 9 / 10);
        g_autoptr(Source) source = source_in_pieces(packed.data, 1, 20000);
        g_autoptr(Decoded) decoded = decode_source(source, (DecodeOptions){0});
        assert_warns(decoded, "truncated", "cut short");
        g_assert_cmpuint(decoded->samples->len, >=, 50);
        g_assert_cmpuint(decoded->samples->len, <=, 92);
    }
}

static void test_failed_checksum_is_refused(Writer *w) {
    g_auto(Bytes) plain = recording(w, 20, 500);
    g_auto(Bytes) archive = pack(tar, &plain);
    const Bytes *contents[] = {&plain, &archive};
    for (size_t i = 0; i < G_N_ELEMENTS(contents); i++) {
        g_auto(Bytes) packed = pack(gzip, contents[i]);
        packed.data->str[packed.data->len - 8] ^= 1;
        assert_refused(packed.data, ERROR_MALFORMED, "damaged");
    }
}

static void test_expansion_stops_at_the_limit(Writer *w) {
    g_auto(Bytes) plain = recording(w, 500, 0);
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        g_auto(Bytes) packed = pack(packings[i], &plain);
        g_autoptr(Decoded) decoded =
            decode_bytes(packed.data, (DecodeOptions){.max_expanded = plain.data->len - 1});
        g_assert_error(decoded->error, STACKYARD_ERROR, ERROR_TOO_LARGE);
    }
    g_auto(Bytes) packed = pack(gzip, &plain);
    g_autoptr(Decoded) decoded =
        decode_bytes(packed.data, (DecodeOptions){.max_expanded = plain.data->len});
    g_assert_cmpuint(decoded->samples->len, ==, 500);
}

static void test_archive_needs_exactly_one_recording(Writer *w) {
    g_auto(Bytes) plain = recording(w, 3, 0);
    g_auto(Bytes) other = bytes_new(false);
    put_filler(&other, 0xfe, 100);
    Member members[] = {{.path = "perf.data.old", .content = &plain},
                        {.path = "perf.data", .content = &plain},
                        {.path = "notes", .content = &other},
                        {0}};
    g_auto(Bytes) two = pack_all(tar, members);
    assert_refused(two.data, ERROR_MALFORMED, "perf.data.old and perf.data");
    g_auto(Bytes) one = pack_all(tar, members + 1);
    assert_same(&one, &plain);
    g_auto(Bytes) none = pack_all(tar, members + 2);
    assert_refused(none.data, ERROR_UNKNOWN_FORMAT, "holds no profile");
}

/* One ring of a `--threads` folder: 1,500 samples, and halfway a rename if it has a `name`. */
static Bytes ring(const Writer *folder, uint64_t start, const char *name) {
    g_autoptr(Writer) w = writer_new(folder->big_endian);
    writer_add_event(w, folder->events[0]);
    w->compression = folder->compression;
    w->time = start;
    for (int i = 0; i < 1500; i++) {
        if (name && i == 750)
            write_comm(w, name);
        write_hit(w, APP + (name != NULL));
    }
    Bytes out = bytes_new(w->big_endian);
    put_records(&out, w);
    return out;
}

static void test_threads_folder_is_merged_by_time(Writer *w) {
    w->time = 0;
    put_u64(writer_feature(w, 24), 1);
    g_auto(Bytes) data = recording(w, 0, 0);
    for (w->compression = PLAIN; w->compression <= COMPRESSED; w->compression++) {
        g_auto(Bytes) first = ring(w, 2005, NULL);
        g_auto(Bytes) second = ring(w, 2000, "renamed");
        g_auto(Bytes) empty = bytes_new(false);
        g_auto(Bytes) folder =
            pack_all(tar, (const Member[]){{.path = "perf.data/data.10", .content = &second},
                                           {.path = "perf.data/data", .content = &data},
                                           {.path = "perf.data/data.1", .content = &empty},
                                           {.path = "elsewhere/data.2", .content = &first},
                                           {.path = "perf.data/data.0", .content = &first},
                                           {0}});
        g_autoptr(Decoded) decoded = decode_bytes(folder.data, (DecodeOptions){0});
        g_assert_no_error(decoded->error);
        assert_text(folded_text(decoded->profile, NULL),
                    "app;app+0 750\napp;app+1 750\nrenamed;app+0 750\nrenamed;app+1 750\n");
        g_assert_false(profile_has_warning(decoded->profile, "truncated"));
    }
}

static void test_utf16_in_any_packing(void) {
    g_auto(Bytes) plain = {.data = g_string_new("main;größe 3\r\n")};
    g_auto(Bytes) wide = {.data = utf16_of(plain.data->str, false)};
    for (size_t i = 0; i < G_N_ELEMENTS(packings); i++) {
        g_auto(Bytes) packed = pack(packings[i], &wide);
        assert_same(&packed, &plain);
    }
}

/* Without the rest of the gzip file, nothing shows that "12" is the whole count. */
static void test_cut_packing_drops_an_unended_line(void) {
    g_auto(Bytes) plain = {.data = g_string_new("main;a 3\nmain;b 12")};
    g_auto(Bytes) packed = pack(gzip, &plain);
    assert_text(reading_of(g_string_truncate(packed.data, packed.data->len - 8)),
                "folded\nsamples/count ;main;a 3 3\n");
}

int main(int argc, char **argv) {
    g_test_init(&argc, &argv, NULL);
    add_writer_test("/packed/any-packing-gives-the-same-profile",
                    test_any_packing_gives_the_same_profile);
    add_writer_test("/packed/joined-compressed-files-are-one",
                    test_joined_compressed_files_are_one);
    add_writer_test("/packed/four-layers-are-read-and-five-refused",
                    test_four_layers_are_read_and_five_refused);
    g_test_add_func("/packed/cut-packing-keeps-the-samples-before-it",
                    test_cut_packing_keeps_the_samples_before_it);
    add_writer_test("/packed/failed-checksum-is-refused", test_failed_checksum_is_refused);
    add_writer_test("/packed/expansion-stops-at-the-limit", test_expansion_stops_at_the_limit);
    add_writer_test("/packed/archive-needs-exactly-one-recording",
                    test_archive_needs_exactly_one_recording);
    add_writer_test("/packed/threads-folder-is-merged-by-time",
                    test_threads_folder_is_merged_by_time);
    g_test_add_func("/packed/utf16-in-any-packing", test_utf16_in_any_packing);
    g_test_add_func("/packed/cut-packing-drops-an-unended-line",
                    test_cut_packing_drops_an_unended_line);
    return g_test_run();
}
