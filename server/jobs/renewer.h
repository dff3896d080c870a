/* Renews the leases of the jobs that this server is doing. It has a thread of its own, because a
 * job may block for longer than a lease lasts. */
#pragma once

#include "decoder/base/vec.h"
#include "server/jobs/job_thread.h"
#include "storage/catalog/leases.h"

typedef struct {
    JobThread thread;
    Store *store;
    pthread_mutex_t lock;
    Vec(Lease) leases;
} Renewer;

void renewer_init(Renewer *renewer, Store *store);
void renewer_clear(Renewer *renewer);

void renewer_add(Renewer *renewer, const Lease *lease);
void renewer_remove(Renewer *renewer, const Lease *lease);
