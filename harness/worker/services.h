/* The table that plugins call. Whatever they report goes into the reply. */
#pragma once

#include "worker/protocol.h"

#include <mlpbench/variant.h>

extern const struct mlpbench_services services;

/* Call again whenever the exchange moves. */
void services_reply_into(struct reply *reply);

/* Changes the status of a refusal, and keeps its reason. */
void services_set_status(enum reply_status status);

/* Put around every call into the plugin. services_leave() closes any range that it left open, and
 * turns the hook's status into the reply's; it is true if that is REPLY_OK. */
void services_enter(const char *activity);
bool services_leave(int status);

/* Ends the command with a reason of the worker's own, and is false. */
bool services_refuse(enum reply_status status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
