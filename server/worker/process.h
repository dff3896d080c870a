/* Starting and ending a worker process. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

typedef struct {
    uint64_t max_expanded, max_memory;
    uint64_t max_seconds; /* of computing; waiting for input or for a slot does not count */
} WorkerLimits;

typedef struct {
    pid_t pid;
    int channel;
    pid_t fork_server; /* that started it */
} WorkerProcess;

bool worker_process_start(WorkerProcess *worker, GError **error);

/* Kills it unless it has ended, and gives its wait status. */
int worker_process_end(WorkerProcess *worker);
