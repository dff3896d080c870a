#include "tests/unit/support/seeds.h"

#include "decoder/formats/jfr/reader.h"
#include "decoder/formats/perf/reader.h"
#include "decoder/input/archive.h"
#include "decoder/input/decompress.h"
#include "decoder/input/utf16.h"
#include "decoder/model/compress.h"

enum {
    LARGEST_SEED = 64 << 10
};

void seed_save(const char *target, const void *data, size_t size) {
    const char *seeds = g_getenv("SEED_FOLDER");
    if (!seeds || size > LARGEST_SEED)
        return;
    g_autofree char *name = g_compute_checksum_for_data(G_CHECKSUM_SHA1, data, size);
    g_autofree char *folder = g_build_filename(seeds, target, NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_assert_cmpint(g_mkdir_with_parents(folder, 0777), ==, 0);
    g_assert_true(
        g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0666, NULL));
}

void seed_save_input(const GString *input) {
    Cursor head = cursor_over(input->str, input->len, false);
    bool is_wrapped = is_compressed(head) || is_archive(head) || is_utf16(head);
    const char *target = is_wrapped             ? "bundle"
                         : perf_recognise(head) ? "perf"
                         : jfr_recognise(head)  ? "jfr"
                                                : "imports";
    seed_save(target, input->str, input->len);
}

void seed_append_blob(GString *seed, GBytes *blob) {
    g_autoptr(GBytes) plain = blob_expand(blob, SIZE_MAX / 2, NULL);
    g_assert_nonnull(plain);
    g_string_append_len(seed, g_bytes_get_data(plain, NULL), (gssize)g_bytes_get_size(plain));
}

void seed_save_stored(GBytes *packed, const GPtrArray *chunks) {
    if (!g_getenv("SEED_FOLDER"))
        return;
    g_autoptr(GString) seed = g_string_new(NULL);
    seed_append_blob(seed, packed);
    for (guint i = 0; i < chunks->len; i++)
        seed_append_blob(g_string_append(seed, PART_MARK), chunks->pdata[i]);
    seed_save("stored", seed->str, seed->len);
}

static bool find_and_copy(SymbolFinder *finder, const SymbolRequest *request,
                          Candidate *candidate) {
    SeedingFinder *self = (SeedingFinder *)finder;
    if (!self->next->find(self->next, request, candidate))
        return false;
    g_autoptr(Source) file = source_from_fd(candidate->fd);
    g_string_append_printf(self->seed, PART_MARK "%c", '0' + request->kind);
    source_append(file, 0, LARGEST_SEED, self->seed, NULL);
    return true;
}

static void pass_acceptance(SymbolFinder *finder) {
    finder_accept(((SeedingFinder *)finder)->next);
}

SymbolFinder *seeding_finder_start(SeedingFinder *self, const GString *input, SymbolFinder *next) {
    *self = (SeedingFinder){0};
    if (!next || !g_getenv("SEED_FOLDER"))
        return next;
    *self = (SeedingFinder){{find_and_copy, pass_acceptance, next->parsing},
                            next,
                            g_string_new_len(input->str, (gssize)input->len)};
    return &self->finder;
}

void seeding_finder_save(SeedingFinder *self) {
    if (!self->seed)
        return;
    seed_save("symbols", self->seed->str, self->seed->len);
    g_string_free(self->seed, TRUE);
}
