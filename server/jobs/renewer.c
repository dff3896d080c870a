#include "server/jobs/renewer.h"

static bool renew_all(void *context) {
    Renewer *self = context;
    pthread_mutex_lock(&self->lock);
    /* A job whose lease is lost finds that out at its last write. */
    for (uint32_t i = 0; i < self->leases.count; i++)
        store_renew_lease(self->store, &self->leases.at[i], LEASE_SECONDS, NULL);
    pthread_mutex_unlock(&self->lock);
    return false;
}

void renewer_init(Renewer *renewer, Store *store) {
    *renewer = (Renewer){.store = store, .lock = PTHREAD_MUTEX_INITIALIZER};
    job_thread_init(&renewer->thread, renew_all, renewer, LEASE_SECONDS / 3);
}

void renewer_clear(Renewer *renewer) {
    vec_clear(&renewer->leases);
}

void renewer_add(Renewer *renewer, const Lease *lease) {
    pthread_mutex_lock(&renewer->lock);
    vec_push(&renewer->leases, *lease);
    pthread_mutex_unlock(&renewer->lock);
}

void renewer_remove(Renewer *renewer, const Lease *lease) {
    pthread_mutex_lock(&renewer->lock);
    for (uint32_t i = 0; i < renewer->leases.count; i++)
        if (g_str_equal(renewer->leases.at[i].holder, lease->holder))
            renewer->leases.at[i] = renewer->leases.at[--renewer->leases.count];
    pthread_mutex_unlock(&renewer->lock);
}
