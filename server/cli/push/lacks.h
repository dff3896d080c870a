/* Whether a file of this machine would tell the server anything new. */
#pragma once

#include "decoder/model/profile.h"
#include "server/cli/push/used_files.h"

/* Whether the server's decode, described by `stored`, did without the file that `local` used. */
bool profile_lacks(const json_t *stored, const Profile *local, const UsedFile *file);

/* `listing` is what the symbol store has under the file's build-id, or NULL. */
bool store_lacks(const json_t *listing, const UsedFile *file);

/* Whether the server's decode had a kallsyms of any boot. */
bool profile_has_kallsyms(const json_t *stored);

/* Whether the server found names for what a UsedFile of this path would have named. */
bool profile_has_symbols_for(const json_t *stored, const char *path);
