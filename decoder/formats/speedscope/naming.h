/* What the frames and profiles of a speedscope file are called here. */
#pragma once

#include "decoder/formats/speedscope/file.h"

/* Whether this program wrote the file. `name` ends in "@", which its version follows. */
static inline bool is_exported_by(const SpeedscopeFile *file, const char *name) {
    return g_str_has_prefix(profile_text(file->builder.profile, file->exporter), name);
}

/* Gives each location its frame. Fails if a stack has a frame that the file does not list. */
bool speedscope_name_locations(SpeedscopeFile *file, GError **error);

uint32_t speedscope_thread(SpeedscopeFile *file, const Track *track);
