#include "storage/disk/listing.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

GPtrArray *folder_names(int folder) {
    GPtrArray *names = g_ptr_array_new_with_free_func(g_free);
    int fd = openat(folder, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *listing = fd < 0 ? NULL : fdopendir(fd);
    struct stat file;
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (entry->d_type == DT_REG ||
            (fstatat(fd, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 && !S_ISDIR(file.st_mode)))
            g_ptr_array_add(names, g_strdup(entry->d_name));
    if (listing)
        closedir(listing);
    return names;
}
