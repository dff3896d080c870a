#include "server/cli/push/lacks.h"

#include "server/base/json_member.h"

/* NULL if the file cannot be read. */
static char *sha256_of(int fd) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    g_autoptr(GBytes) bytes = file ? g_mapped_file_get_bytes(file) : NULL;
    return bytes ? g_compute_checksum_for_bytes(G_CHECKSUM_SHA256, bytes) : NULL;
}

static bool has_kernel_modules(const Profile *profile) {
    for (uint32_t i = 0; i < profile->modules.count; i++) {
        const Module *module = &profile->modules.at[i];
        if (module->kind == MODULE_KERNEL &&
            !g_str_equal(profile_text(profile, module->path), KERNEL_PATH))
            return true;
    }
    return false;
}

static bool is_of_kind(const json_t *theirs, SymbolKind kind) {
    return g_str_equal(text_in(theirs, "kind"), symbol_kind_name(kind));
}

/* One build-id may stand for a stripped file and a full one, so only the content settles it. */
static bool serves_as(const json_t *theirs, const Profile *local, const UsedFile *file) {
    if (!is_of_kind(theirs, file->kind))
        return false;
    if (file->kind != SYMBOL_KALLSYMS && !g_str_equal(text_in(theirs, "path"), file->path))
        return false;
    /* Any list of the same kernel will do, but its modules move with every boot. */
    if (file->kind == SYMBOL_KALLSYMS && !has_kernel_modules(local))
        return true;
    g_autofree char *sha256 = sha256_of(file->fd);
    return g_strcmp0(sha256, text_in(theirs, "sha256")) == 0;
}

bool profile_lacks(const json_t *stored, const Profile *local, const UsedFile *file) {
    const json_t *files = json_object_get(stored, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (serves_as(json_array_get(files, i), local, file))
            return false;
    return true;
}

static bool is_or_agrees_with(const json_t *theirs, const char *sha256) {
    const json_t *variants = json_object_get(theirs, "variants");
    for (size_t i = 0; i < json_array_size(variants); i++)
        if (g_strcmp0(sha256, json_string_value(json_array_get(variants, i))) == 0)
            return true;
    return g_strcmp0(sha256, text_in(theirs, "sha256")) == 0;
}

/* Only the server can tell whether other bytes with the same build-id contradict its own, so an ELF
 * file is sent unless it has seen these very ones. Any kallsyms with addresses will do. */
bool store_lacks(const json_t *listing, const UsedFile *file) {
    const json_t *files = json_object_get(listing, "files");
    bool is_kallsyms = file->kind == SYMBOL_KALLSYMS;
    g_autofree char *sha256 = is_kallsyms || !json_array_size(files) ? NULL : sha256_of(file->fd);
    for (size_t i = 0; i < json_array_size(files); i++) {
        const json_t *theirs = json_array_get(files, i);
        if (is_of_kind(theirs, SYMBOL_KALLSYMS) != is_kallsyms)
            continue; /* it shares its build-id with vmlinux, and neither does for the other */
        if (is_kallsyms ? json_is_true(json_object_get(theirs, "has_symbols"))
                        : is_of_kind(theirs, file->kind) && is_or_agrees_with(theirs, sha256))
            return false;
    }
    return true;
}

bool profile_has_symbols_for(const json_t *stored, const char *path) {
    const char *module_path = g_str_equal(path, KALLSYMS_PATH) ? KERNEL_PATH : path;
    const json_t *modules = json_object_get(stored, "modules");
    for (size_t i = 0; i < json_array_size(modules); i++) {
        const json_t *module = json_array_get(modules, i);
        if (g_str_equal(text_in(module, "path"), module_path) && *text_in(module, "symbols"))
            return true;
    }
    return false;
}

bool profile_has_kallsyms(const json_t *stored) {
    const json_t *files = json_object_get(stored, "files");
    for (size_t i = 0; i < json_array_size(files); i++)
        if (is_of_kind(json_array_get(files, i), SYMBOL_KALLSYMS))
            return true;
    return false;
}
