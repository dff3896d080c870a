#pragma once

/* The main function of a worker process, whose standard input is its channel to the server. */
_Noreturn void worker_main(void);
