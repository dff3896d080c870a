/* Node.js 24 writes isolate-ADDRESS-PID-v8.log in its current folder whenever it writes a perf map,
 * and NODE_OPTIONS may not hold the option that would turn that off. */
#pragma once

#include <time.h>

/* Removes those written since then in this folder, its parents and three levels below it. A log
 * with anything that its user asked for, as by --prof, stays. */
void node_logs_remove(time_t since);
