#include "server/base/quota.h"

#include "decoder/base/hash.h"

enum {
    FEW = 8 /* a browser makes six requests at once */
};

void quota_init(Quota *quota, unsigned limit, unsigned reserve) {
    *quota = (Quota){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .held = g_hash_table_new_full(hash_string, g_str_equal, g_free, g_free),
                     .limit = limit,
                     .reserve = reserve};
}

void quota_clear(Quota *quota) {
    g_hash_table_unref(quota->held);
}

bool quota_take(Quota *quota, const char *client) {
    pthread_mutex_lock(&quota->lock);
    unsigned *held = g_hash_table_lookup(quota->held, client);
    bool granted = quota->taken < quota->limit + (held && *held >= FEW ? 0 : quota->reserve);
    if (granted) {
        if (!held)
            g_hash_table_insert(quota->held, g_strdup(client), held = g_new0(unsigned, 1));
        ++*held;
        quota->taken++;
    }
    pthread_mutex_unlock(&quota->lock);
    return granted;
}

void quota_release(Quota *quota, const char *client) {
    pthread_mutex_lock(&quota->lock);
    unsigned *held = g_hash_table_lookup(quota->held, client);
    if (--*held == 0)
        g_hash_table_remove(quota->held, client);
    quota->taken--;
    pthread_mutex_unlock(&quota->lock);
}
