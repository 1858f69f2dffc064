#include "worker/services.h"

#include "base/range.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The hooks of the table take no context, and a worker has one plugin. */
static struct reply *reply;
static pid_t worker;
static _Thread_local int open_ranges;

#define RECORD_REASON(format)                                                                      \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        vsnprintf(reply->reason, sizeof reply->reason, format, arguments);                         \
        va_end(arguments);                                                                         \
    } while (0)

__attribute__((format(printf, 1, 2))) static int fail(const char *format, ...) {
    RECORD_REASON(format);
    return MLPBENCH_FAILED;
}

__attribute__((format(printf, 1, 2))) static int decline(const char *format, ...) {
    RECORD_REASON(format);
    return MLPBENCH_DECLINED;
}

bool services_refuse(enum reply_status status, const char *format, ...) {
    RECORD_REASON(format);
    reply->status = status;
    return false;
}

void services_set_status(enum reply_status status) {
    reply->status = status;
}

static void depart(const char *reason) {
    size_t used = strnlen(reply->departure, sizeof reply->departure - 1);
    reason = reason && *reason ? reason : "it gives no reason";
    reply->departure[used] = '\0';
    if (!strstr(reply->departure, reason))
        snprintf(reply->departure + used, sizeof reply->departure - used, "%s%s", used ? "; " : "",
                 reason);
}

static void push_range(const char *name) {
    open_ranges++;
    range_push(name ? name : "");
}

static void pop_range(void) {
    if (open_ranges > 0) {
        open_ranges--;
        range_pop();
    }
}

/* Takes a slot that is free or already has this name. */
static bool claim(char slot[NAME_BYTES], const char *name) {
    if (!name || !*name || (*slot && strncmp(slot, name, NAME_BYTES - 1) != 0))
        return false;
    snprintf(slot, NAME_BYTES, "%s", name);
    return true;
}

static void report_metric(const char *name, double value) {
    for (int i = 0; i < MOST_NOTES; i++) {
        if (claim(reply->metrics[i].name, name)) {
            reply->metrics[i].value = value;
            return;
        }
    }
}

static void report_fact(const char *name, const char *value) {
    for (int i = 0; i < MOST_NOTES; i++) {
        if (claim(reply->facts[i].name, name)) {
            snprintf(reply->facts[i].value, VALUE_BYTES, "%s", value ? value : "");
            return;
        }
    }
}

const struct mlpbench_services services = {
    .size = sizeof services,
    .fail = fail,
    .decline = decline,
    .depart = depart,
    .push_range = push_range,
    .pop_range = pop_range,
    .report_metric = report_metric,
    .report_fact = report_fact,
};

void services_reply_into(struct reply *new_reply) {
    reply = new_reply;
    worker = getpid();
}

void services_enter(const char *activity) {
    snprintf(reply->activity, sizeof reply->activity, "%s", activity);
    reply->reason[0] = '\0';
}

bool services_leave(int status) {
    if (getpid() != worker) /* the plugin forked, and the child came back too */
        _exit(EXIT_SUCCESS);
    while (open_ranges > 0)
        pop_range();
    if (status == MLPBENCH_OK)
        return true;
    reply->status = status == MLPBENCH_DECLINED ? REPLY_DECLINED : REPLY_FAILED;
    if (!reply->reason[0])
        services_refuse(reply->status, "it returned %d and gave no reason", status);
    return false;
}
