/* The tar that `stackyard backup` unpacks. Nothing but a data folder's files may come of it. */
#include <sys/resource.h>

#include "decoder/base/fd.h"
#include "storage/upkeep/backup_copy.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"

enum {
    TAR_BLOCK = 512,
    CHECKSUM_AT = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_AT = 257,
    LARGEST_FILE = 64 << 20
};

/* Or hardly any change to a header would get past libarchive. */
static void repair_checksums(uint8_t *tar, size_t size) {
    for (uint8_t *block = tar; size >= TAR_BLOCK; block += TAR_BLOCK, size -= TAR_BLOCK) {
        if (memcmp(block + MAGIC_AT, "ustar", strlen("ustar")) != 0)
            continue;
        memset(block + CHECKSUM_AT, ' ', CHECKSUM_SIZE);
        unsigned sum = 0;
        for (size_t i = 0; i < TAR_BLOCK; i++)
            sum += block[i];
        g_snprintf((char *)block + CHECKSUM_AT, CHECKSUM_SIZE - 1, "%06o", sum);
    }
}

/* Asserts that every name in it matches `pattern`, and that none is a link. */
static void check_names(const char *parent, const char *name, const char *pattern) {
    g_autofree char *folder = g_build_filename(parent, name, NULL);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    for (const char *each; listing && (each = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(folder, each, NULL);
        g_assert_true(g_regex_match_simple(pattern, each, G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0));
        g_assert_false(g_file_test(path, G_FILE_TEST_IS_SYMLINK));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (!size)
        return 0;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){LARGEST_FILE, LARGEST_FILE}); /* spares the disk */
    g_autofree uint8_t *tar = g_memdup2(data, size);
    repair_checksums(tar, size);
    g_auto(Fd) input = memory_file(tar, size);
    g_autofree char *parent = g_dir_make_tmp("stackyard-fuzz-XXXXXX", NULL);
    g_autofree char *folder = g_build_filename(parent, "copy", NULL);
    g_autofree char *marker = g_build_filename(folder, "backup-complete", NULL);

    g_autoptr(GError) error = NULL;
    BackupCopy *copy = backup_copy_begin(folder, &error);
    g_assert_no_error(error);
    bool whole = backup_copy_fill(copy, input, &error);
    g_assert_true(whole == !error);
    g_assert_cmpuint(backup_copy_size(copy), <=, size);
    backup_copy_free(copy);

    g_assert_true(whole == g_file_test(marker, G_FILE_TEST_EXISTS));
    check_names(parent, ".", "^copy$");
    check_names(folder, ".",
                "^(backup-begun|backup-complete|backup-damage\\.txt|stackyard\\.db|originals|files|"
                "series)$");
    check_names(folder, "originals", "^\\w{10}(\\.zst)?$");
    check_names(folder, "files", "^\\w{64}$");
    check_names(folder, "series", "^\\w{10}\\.(log|block)$");
    remove_tree(parent);
    return 0;
}
