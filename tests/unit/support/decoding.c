#include "tests/unit/support/decoding.h"

#include "decoder/model/pack.h"
#include "tests/unit/support/seeds.h"

typedef struct {
    Source source;
    const GString *data;
    size_t position, largest;
    GRand *random;
} PieceSource;

static ssize_t read_piece(Source *source, uint64_t offset, void *buffer, size_t size,
                          G_GNUC_UNUSED GError **error) {
    PieceSource *self = (PieceSource *)source;
    g_assert_cmpuint(offset, ==, self->position);
    size_t piece = 1 + random_below(self->random, self->largest);
    piece = MIN(MIN(piece, size), self->data->len - self->position);
    memcpy(buffer, self->data->str + self->position, piece);
    self->position += piece;
    return (ssize_t)piece;
}

static void free_pieces(Source *source) {
    g_rand_free(((PieceSource *)source)->random);
}

Source *source_in_pieces(const GString *data, uint32_t seed, size_t largest) {
    PieceSource *self = g_new(PieceSource, 1);
    *self = (PieceSource){.source = {.read = read_piece, .free = free_pieces},
                          .data = data,
                          .largest = largest,
                          .random = g_rand_new_with_seed(seed)};
    return &self->source;
}

static int create_scratch(G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error) {
    return memory_file("", 0);
}

static void unpack_samples(Decoded *decoded) {
    static SampleChunk chunk;
    for (guint i = 0; i < decoded->chunks->len; i++) {
        g_assert_true(sample_chunk_unpack(decoded->chunks->pdata[i], decoded->profile, UINT32_MAX,
                                          &chunk, NULL));
        for (uint32_t row = 0; row < chunk.count; row++) {
            Sample sample;
            for (Column column = 0; column < COLUMN_COUNT; column++)
                sample.column[column] = chunk.column[column][row];
            g_array_append_val(decoded->samples, sample);
        }
    }
}

Decoded *decode_source(Source *source, DecodeOptions options) {
    Decoded *decoded = g_new0(Decoded, 1);
    decoded->chunks = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    decoded->samples = g_array_new(FALSE, FALSE, sizeof(Sample));
    options.chunks = chunks_kept_in(decoded->chunks);
    options.scratch = (Scratch){.create = create_scratch};
    uint64_t progress = 0;
    options.progress = &progress;
    g_autoptr(Profile) fresh = decode(source, &options, &decoded->error);
    g_assert_true((fresh == NULL) == (decoded->error != NULL));
    if (!fresh)
        return decoded;
    g_autoptr(GBytes) packed = profile_pack(fresh);
    decoded->profile = profile_unpack(packed, &decoded->error);
    g_assert_no_error(decoded->error);
    unpack_samples(decoded);
    seed_save_stored(packed, decoded->chunks);
    if (g_str_has_prefix(profile_text(fresh, fresh->format), "perf")) /* others hold only sums */
        g_assert_cmpuint(decoded->samples->len, ==, profile_sample_count(fresh));
    else if (profile_sample_count(fresh))
        g_assert_cmpuint(progress, >, 0);
    return decoded;
}

void decoded_free(Decoded *decoded) {
    g_clear_pointer(&decoded->profile, profile_free);
    g_clear_error(&decoded->error);
    g_ptr_array_unref(decoded->chunks);
    g_array_unref(decoded->samples);
    g_free(decoded);
}

Decoded *decode_bytes(const GString *data, DecodeOptions options) {
    seed_save_input(data);
    g_autoptr(Source) file = source_from_memory(data->str, data->len);
    g_autoptr(Source) stream = source_in_pieces(data, 1, 300);
    SeedingFinder seeding;
    DecodeOptions watched = options;
    watched.finder = seeding_finder_start(&seeding, data, options.finder);
    Decoded *whole = decode_source(file, watched);
    seeding_finder_save(&seeding);
    g_autoptr(Decoded) streamed = decode_source(stream, options);
    g_autofree char *expected = outcome_text(whole);
    assert_text(outcome_text(streamed), expected);
    return whole;
}

Decoded *decode_writer_with(const Writer *w, SymbolFinder *finder) {
    g_auto(Bytes) file = writer_finish(w);
    Decoded *decoded = decode_bytes(file.data, (DecodeOptions){.finder = finder});
    g_assert_no_error(decoded->error);
    return decoded;
}

Decoded *decode_writer(const Writer *w) {
    return decode_writer_with(w, NULL);
}

void assert_contains(const char *text, const char *part) {
    if (!text || !strstr(text, part))
        g_error("\"%s\" is not in \"%s\"", part, text ? text : "(nothing)");
}

void assert_folded_with(const Writer *w, SymbolFinder *finder, const char *expected) {
    g_autoptr(Decoded) decoded = decode_writer_with(w, finder);
    assert_text(folded_text(decoded->profile, NULL), expected);
}

void assert_folded(const Writer *w, const char *expected) {
    assert_folded_with(w, NULL, expected);
}

void assert_events(const Writer *w, const char *expected) {
    g_autoptr(Decoded) decoded = decode_writer(w);
    assert_text(events_text(decoded->profile), expected);
}

void assert_warns(const Decoded *decoded, const char *code, const char *part) {
    g_assert_no_error(decoded->error);
    g_autofree char *text = warning_text(decoded->profile, code);
    assert_contains(text, part);
}

void assert_refused(const GString *data, ErrorCode code, const char *part) {
    g_autoptr(Decoded) decoded = decode_bytes(data, (DecodeOptions){0});
    g_assert_error(decoded->error, STACKYARD_ERROR, (int)code);
    assert_contains(decoded->error->message, part);
}

void assert_writer_refused(const Writer *w, ErrorCode code, const char *part) {
    g_auto(Bytes) file = writer_finish(w);
    assert_refused(file.data, code, part);
}
