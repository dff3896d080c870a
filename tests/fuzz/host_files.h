/* What the agent and `record` read on the machine that they run on. */
#pragma once

#include "decoder/base/cursor.h"

/* Each part is a line with a name, and then a file. The first part's name picks the reader:
 *
 *     status      files of /proc and /sys, which are this part and the others, by their base names
 *     workload    a cgroup's path, a line with a kubelet's log's name, and Docker's configuration
 *     slice       a slice in the agent's spool
 *     record      a line with the words of `stackyard record`, and the script `run` */
void read_host_files(Cursor parts);
