#pragma once

/* In the fork server: does once what each worker would otherwise repeat. */
void worker_prepare(void);

/* The main function of a worker process, whose standard input is its channel to the server. */
_Noreturn void worker_main(void);
