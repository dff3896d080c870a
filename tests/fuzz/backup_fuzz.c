/* The tar that `stackyard backup` unpacks. Nothing but a data folder's files may come of it.
 * An input with a second part is instead a database's header, its log, and the admin's token. */
#include <fcntl.h>
#include <sys/resource.h>

#include "decoder/base/fd.h"
#include "storage/catalog/tokens.h"
#include "storage/db/stale_log.h"
#include "storage/upkeep/backup_copy.h"
#include "tests/fuzz/archive.h"
#include "tests/fuzz/fuzz.h"
#include "tests/unit/support/bytes.h"

enum {
    TAR_BLOCK = 512,
    CHECKSUM_AT = 148,
    CHECKSUM_SIZE = 8,
    MAGIC_AT = 257,
    LARGEST_FILE = 64 << 20,
    LOG_PAGE_SIZE_AT = 8,
    LOG_SUMMED = 24,
    LOG_HEADER_SIZE = 32,
    FRAME_SUMMED = 8,
    FRAME_CHECKSUM_AT = 16,
    FRAME_HEADER_SIZE = 24,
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

static void unpack_backup(const uint8_t *data, size_t size) {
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
}

static void add_to_sums(uint32_t *sums, const uint8_t *bytes, size_t size, bool is_big_endian) {
    for (size_t i = 0; i < size / 4; i++)
        sums[i % 2] += load_u32(bytes + 4 * i, is_big_endian) + sums[1 - i % 2];
}

/* Only a checksum that starts with "sum" is repaired, so that others stay wrong. */
static void repair_sums(uint8_t *stored, const uint32_t *sums) {
    uint32_t words[] = {GUINT32_TO_BE(sums[0]), GUINT32_TO_BE(sums[1])};
    if (memcmp(stored, "sum", strlen("sum")) == 0)
        memcpy(stored, words, sizeof words);
}

static void repair_log(uint8_t *log, size_t size) {
    if (size < LOG_HEADER_SIZE)
        return;
    bool is_big_endian = log[3] & 1;
    uint32_t sums[2] = {0};
    add_to_sums(sums, log, LOG_SUMMED, is_big_endian);
    repair_sums(log + LOG_SUMMED, sums);
    size_t page = load_u32(log + LOG_PAGE_SIZE_AT, true), frame = FRAME_HEADER_SIZE + page;
    for (size_t at = LOG_HEADER_SIZE; frame <= size - at; at += frame) {
        add_to_sums(sums, log + at, FRAME_SUMMED, is_big_endian);
        add_to_sums(sums, log + at + FRAME_HEADER_SIZE, page, is_big_endian);
        repair_sums(log + at + FRAME_CHECKSUM_AT, sums);
    }
}

static void open_folder(Cursor database, Cursor input) {
    Cursor written = take_part(&input);
    size_t size = cursor_left(&written);
    g_autofree uint8_t *log = g_memdup2(written.at, size);
    repair_log(log, size);
    write_file(archive_folder(), "other.db", database);
    write_file(archive_folder(), "other.db-wal", cursor_over(log, size, false));
    g_auto(Fd) folder = open(archive_folder(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    g_assert_true(!log_is_stale(folder, "other.db", "other.db-wal") || size >= LOG_HEADER_SIZE);

    write_file(archive_folder(), ADMIN_TOKEN_FILE, input);
    g_autoptr(GError) error = NULL;
    g_autofree char *secret = store_admin_token(archive_store(), &error);
    g_assert_true(secret ? *secret && !strpbrk(secret, "\r\n") : error != NULL);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Cursor input = cursor_over(data, size, false), first = take_part(&input);
    if (cursor_left(&input))
        open_folder(first, input);
    else if (size)
        unpack_backup(data, size);
    return 0;
}
