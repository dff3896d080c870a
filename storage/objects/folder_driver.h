/* Objects as files in the data folder, where a key is the file's path. Their sizes count towards
 * --max-disk. Storing a staged file renames it, and a copy is a hard link. */
#pragma once

#include "storage/objects/object_store.h"

/* `folder` must outlive the result. NULL on failure. */
ObjectStore *folder_driver_open(DataFolder *folder, GError **error);
