/* Runs the decoder, and turns what it made into text that a test can compare. */
#pragma once

#include "decoder/base/error.h"
#include "decoder/decode.h"
#include "server/query/top.h"
#include "tests/unit/support/writer.h"

typedef struct {
    Profile *profile; /* NULL if there is an error */
    GError *error;
    GPtrArray *chunks;
    GArray *samples; /* of Sample, in the order in which they were written */
} Decoded;

void decoded_free(Decoded *decoded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Decoded, decoded_free)

/* A source that cannot seek, and hands out pieces of 1 to `largest` bytes. Borrows `data`. */
Source *source_in_pieces(const GString *data, uint32_t seed, size_t largest);

/* Supplies the options' chunk sink and scratch files, and checks that a profile can be stored. */
Decoded *decode_source(Source *source, DecodeOptions options);

/* Each decodes twice, as a file and as a stream, and asserts that the two agree. */
Decoded *decode_bytes(const GString *data, DecodeOptions options);
Decoded *decode_writer_with(const Writer *w, SymbolFinder *finder);
Decoded *decode_writer(const Writer *w);

/* Sorted lines of "comm;root;leaf WEIGHT", for one event or, with NULL, the default one. A frame
 * without a symbol shows as "module+offset", in hex. */
char *folded_text(const Profile *profile, const char *event);

/* A line for each sample, in order: "EVENT TID TIME comm;root;leaf WEIGHT". */
char *samples_text(const Decoded *decoded);

/* Lines of "NAME SAMPLES WEIGHT". */
char *events_text(const Profile *profile);

/* All of the above with the labels and warnings, or the error's code. */
char *outcome_text(const Decoded *decoded);

/* "MESSAGE; FIX" of the warning with this code, or NULL. */
char *warning_text(const Profile *profile, const char *code);

/* The member of the profile's details at a path such as "groups/0/leader", as compact JSON with
 * single quotes. */
char *detail_text(const Profile *profile, const char *path);

/* Lines of "NAME SAMPLES SELF TOTAL", and then the latency if there is any. */
char *rows_text(const Top *top);

const char *label_value(const Profile *profile, const char *key);
uint64_t sample_column(const Decoded *decoded, unsigned index, Column column);

/* Takes ownership of `actual`. */
#define assert_text(actual, expected)                                                              \
    do {                                                                                           \
        g_autofree char *text_ = (actual);                                                         \
        g_assert_cmpstr(text_, ==, (expected));                                                    \
    } while (0)

void assert_contains(const char *text, const char *part);
void assert_folded(const Writer *w, const char *expected);
void assert_folded_with(const Writer *w, SymbolFinder *finder, const char *expected);
void assert_events(const Writer *w, const char *expected);
void assert_warns(const Decoded *decoded, const char *code, const char *part);
void assert_refused(const GString *data, ErrorCode code, const char *part);
void assert_writer_refused(const Writer *w, ErrorCode code, const char *part);
