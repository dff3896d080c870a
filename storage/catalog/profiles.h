/* Changes to the archive's profiles. Each is one transaction, durable when the function returns. */
#pragma once

#include "decoder/model/given_event.h"
#include "storage/catalog/decoded.h"
#include "storage/objects/spool.h"

/* As spool_new, in the archive's data folder. */
Spool *spool_create(Store *store, uint64_t expected, GError **error);

/* Readies a whole body to be kept as an original, and waits until it is on disk. */
bool spool_settle(Store *store, Spool *spool, GError **error);

typedef struct {
    const char *name;
    int64_t time;
    GHashTable *labels; /* they win over the profile's own */
    Spool *original;
    bool keep_original;
    bool connection_broke;
    GivenEvent event;
    const char *idempotency_key; /* may be NULL */
} NewProfile;

/* Also puts the upload's own symbol files in the symbol store. One that contradicts another stays
 * out of it, and gives the profile a warning. A repeated upload stores nothing, and gets the
 * id of the first. */
bool store_add_profile(Store *store, const NewProfile *new, const Decoded *decoded, ProfileId *id,
                       GError **error);

typedef struct {
    const char *profile; /* its id */
    const char *path;
    uint64_t inode;       /* 0 for whichever file was at that path */
    const char *build_id; /* without a file: the store's file of this id is the one */
    const char *uploader; /* may be NULL */
    bool replaces;        /* whatever is attached at the path goes, even if that costs names */
} Attachment;

/* Whether the profile can take attachments: ERROR_NOT_FOUND or, without its original,
 * ERROR_CONFLICT. */
bool store_check_attachable(Store *store, const char *id, GError **error);

/* Attaches `file`, which is NULL if the attachment gives a build-id, and queues a refresh. Refuses
 * a file that cannot be the one recorded at that path. */
bool store_attach(Store *store, const Attachment *attachment, const Arrival *file, GError **error);

/* Removes what is attached at the path and inode, and queues a refresh if a decode may have used
 * it. ERROR_NOT_FOUND if there is nothing. */
bool store_detach(Store *store, const Attachment *attachment, GError **error);
