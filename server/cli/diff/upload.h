/* Sends the runs of two commands to a server, under labels that tell them from all others. */
#pragma once

#include "server/cli/diff/recorder.h"

/* Whether the server answers and would take them. It is asked before any time goes on recording. */
bool upload_check_server(Client *client, GError **error);

/* Gives the link to their comparison, which the caller frees. After a failure or an interruption
 * it has said why, and how to send the recordings that are left, which it keeps. */
char *upload_runs(Client *client, Recorder *recorder, unsigned runs);
