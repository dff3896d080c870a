#include "storage/upkeep/backup.h"

#include "server/api/api.h"
#include "server/base/log.h"

static bool send_backup(const void *backup, FILE *out) {
    g_autoptr(GError) error = NULL;
    bool sent = backup_write(backup, out, &error);
    if (!sent)
        log_line("a backup broke off: %s", error->message);
    return sent;
}

bool api_backup(Request *request, GError **error) {
    Backup *backup =
        request_check_parameters(request, error) ? backup_begin(request->app->store, error) : NULL;
    Producer producer = {send_backup, backup, (GDestroyNotify)backup_free};
    if (!backup || !reply_stream(request, "application/x-tar", producer, error))
        return false;
    reply_as_download(request, "attachment", "stackyard-backup.tar");
    return true;
}
