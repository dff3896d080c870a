/* What keeps one sender of pushes from harming the others: a limit on its rate, and on its share of
 * the workers. A sender is a token or an address, and may be a whole fleet. */
#pragma once

#include <glib.h>
#include <stdbool.h>

typedef struct PushSenders PushSenders;
typedef struct PushSender PushSender;

/* Each sender may push `rate` times a second and use `workers`; all together twice as many. */
PushSenders *push_senders_new(unsigned rate, unsigned workers);
void push_senders_free(PushSenders *senders);

/* Counts a push. NULL and ERROR_OVER_LIMIT past the rate; else call push_sender_release. */
PushSender *push_sender_admit(PushSenders *senders, const char *name, GError **error);
void push_sender_release(PushSender *sender);

/* Waits until one of its pushes may start a worker. */
void push_sender_begin_decode(PushSender *sender);
void push_sender_end_decode(PushSender *sender);
