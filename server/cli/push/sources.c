#include "server/cli/push/sources.h"

static void source_file_clear(gpointer data) {
    g_free(((SourceFile *)data)->real_path);
}

/* `root` is resolved and ends in a slash. NULL if the file is elsewhere. */
static char *resolve_under(const char *root, const char *named) {
    g_autofree char *path =
        g_path_is_absolute(named) ? g_strdup(named) : g_strconcat(root, named, NULL);
    g_autofree char *real = realpath(path, NULL);
    bool inside = real && g_str_has_prefix(real, root) && g_file_test(real, G_FILE_TEST_IS_REGULAR);
    return inside ? g_steal_pointer(&real) : NULL;
}

GArray *sources_under(const char *folder, const Profile *profile) {
    GArray *sources = g_array_new(FALSE, FALSE, sizeof(SourceFile));
    g_array_set_clear_func(sources, source_file_clear);
    g_autofree char *real_folder = realpath(folder, NULL);
    if (!real_folder)
        return sources;
    g_autofree char *root = g_build_filename(real_folder, "/", NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL); /* names are interned */
    for (uint32_t i = 0; i < profile->frames.count; i++) {
        SourceFile file = {profile_text(profile, profile->frames.at[i].file)};
        if (*file.named && g_hash_table_add(seen, (gpointer)file.named) &&
            (file.real_path = resolve_under(root, file.named)))
            g_array_append_val(sources, file);
    }
    return sources;
}
