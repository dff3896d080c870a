/* A copy of the archive as of one moment, as a tar stream that unpacks into a data folder. */
#pragma once

#include <stdio.h>

#include "storage/catalog/catalog.h"

typedef struct Backup Backup;

/* Copies the database, which takes as much room again. Writes go on, but until the backup is freed
 * no original or symbol file is removed. */
Backup *backup_begin(Store *store, GError **error);

/* Checks each file, and leaves out those that are missing or damaged. The tar then has a list of
 * them, which is logged too. */
bool backup_write(const Backup *backup, FILE *out, GError **error);
void backup_free(Backup *backup);
