/* The process that workers are forked from, which spares each the loading of the program. It is the
 * program started afresh without the server's environment, and is never sent anything but workers'
 * channels. */
#pragma once

#define FORK_SERVER_COMMAND "fork-server"

/* For each MESSAGE_FORK on its standard input, it starts a worker as a child of its own parent. It
 * ends when that input does. */
_Noreturn void fork_server_main(void);
