/* Sorts an archive's members into the recording and its symbol files. They may come in any order,
 * so the recording is kept in a scratch file until the archive has been read. */
#pragma once

#include "decoder/formats/formats.h"
#include "decoder/input/decompress.h"

/* The most layers of compression and archives that an input may have. */
enum {
    MAX_NESTING = 4
};

typedef struct Bundle Bundle;

typedef enum {
    BUNDLE_OF_MEMBERS,
    BUNDLE_OF_ONE_FILE, /* the input is itself a symbol file, or is to be treated as one */
} BundleKind;

/* `depth` counts the layers around the archive. Fails if it is damaged or holds several recordings.
 * Borrows its arguments. */
Bundle *bundle_read(Window *input, BundleKind kind, unsigned depth, const DecodeOptions *options,
                    Unpacking *unpacking, GError **error);
void bundle_free(Bundle *bundle);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Bundle, bundle_free)

/* The recording, or NULL if there is none. Sets the options' rings if it is a `--threads` folder,
 * and their finder to one that offers the bundle's files. All of them live as long as the bundle.
 */
Source *bundle_recording(Bundle *bundle, DecodeOptions *options);

bool bundle_has_symbols(const Bundle *bundle);

/* NULL unless a member is another tool's file that stackyard refuses by name. */
const Refusal *bundle_refusal(const Bundle *bundle);

/* Whether a file of this name is one ring of a `--threads` folder. */
bool is_ring_name(const char *name);

bool check_nesting(unsigned depth, GError **error);
