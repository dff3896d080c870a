/* The feature sections, which hold a recording's metadata. They are stored as bytes, and each is
 * parsed by the code that needs it. */
#pragma once

#include "decoder/formats/perf/file/attr.h"
#include "decoder/symbols/images.h"

typedef struct {
    GBytes *bodies[FEATURE_KNOWN_COUNT];
    bool big_endian;
} Features;

/* Keeps a copy of `body`, unless the feature is unknown. */
void features_set(Features *features, uint64_t feature, Cursor body);
void features_clear(Features *features);

/* Empty if the recording lacks it. */
Cursor features_body(const Features *features, Feature feature);

/* Reads one of the counted, padded strings that features are made of. */
Cursor feature_string(Cursor *in);

/* A feature that is one string, for the caller to free. NULL if absent or empty. */
char *features_text(const Features *features, Feature feature);

/* The command line that made the recording, quoted as a shell would need it. */
char *features_command(const Features *features);

/* NULL if not recorded or not one that we can unwind. */
const Arch *features_arch(const Features *features);

/* The wall-clock time, in Unix nanoseconds, of a recorded time; 0 if it cannot be dated. */
int64_t features_wall_time(const Features *features, uint64_t time);

/* Gives the attributes their recorded names. */
void features_name_attrs(const Features *features, Attrs *attrs);

/* Passes the host name, the kernel release and the listed build-ids to `images`. */
void features_identify_images(const Features *features, Images *images);

/* Reads one build-id entry. `entry` starts after its record header. */
void list_build_id(uint16_t misc, Cursor entry, Images *images);
