/* Tells the server which of the recording's listed build-ids the local decode disproved. The
 * server cannot see this machine's files, and may well hold the build that replaced one. */
#pragma once

#include "decoder/model/profile.h"
#include "server/cli/push/used_files.h"

/* The names of the notes that say so, one for each replaced file. The caller frees the list. */
GPtrArray *replacement_notes(const Profile *local);

/* A descriptor of a note's content, or -1. */
int replacement_note_open(GError **error);

/* Whether the decode used `file` only until it was disproved, or as the evidence against it. */
bool is_successor(const Profile *local, const UsedFile *file);
