/* Passwords and tokens in a recorded command line, which every reader of an archive can see. */
#pragma once

/* The command with each secret replaced by "***". It may be quoted as for a shell, or not at all,
 * and may be cut anywhere. The caller frees the result. */
char *mask_secrets(const char *command);
