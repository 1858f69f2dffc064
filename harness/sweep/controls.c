#include "sweep/controls.h"

#include "sweep/process.h"
#include "sweep/values.h"

#include <math.h>
#include <string.h>

static double number(const json_t *lists, const char *name) {
    json_t *values = values_or_default(lists, keys_find(name));
    double value = json_number_value(json_array_get(values, 0));
    json_decref(values);
    return value;
}

static bool is_chosen(const json_t *lists, const char *name, const char *choice) {
    const char *chosen = json_string_value(json_array_get(json_object_get(lists, name), 0));
    return chosen && strcmp(chosen, choice) == 0;
}

struct controls controls_from_lists(const json_t *lists) {
    struct controls controls = {
        .stopping = {(size_t)number(lists, "repeats"), number(lists, "max_noise"),
                     number(lists, "budget")},
        .timeout_s = number(lists, "timeout"),
        .most_memory_bytes = json_object_get(lists, "max_memory") ? number(lists, "max_memory")
                                                                  : process_usual_memory_bytes(),
        .full_check = is_chosen(lists, "check", "full"),
        .profile = is_chosen(lists, "profile", "yes"),
        .launcher = json_string_value(json_array_get(json_object_get(lists, "launcher"), 0)),
    };
    /* An exact count is not cut short by a budget that nobody asked for. */
    if (controls.stopping.repeats < STATISTICS_LEAST_FOR_INTERVAL &&
        !json_object_get(lists, "budget"))
        controls.stopping.budget_s = INFINITY;
    return controls;
}

void controls_merge(struct controls *controls, const struct controls *other) {
    struct stopping_rule *rule = &controls->stopping;
    /* No budget is safe only with an exact count, so the larger count brings its own. */
    if (isinf(rule->budget_s) || isinf(other->stopping.budget_s)) {
        if (other->stopping.repeats > rule->repeats)
            rule->budget_s = other->stopping.budget_s;
    } else {
        rule->budget_s = fmax(rule->budget_s, other->stopping.budget_s);
    }
    if (other->stopping.repeats > rule->repeats)
        rule->repeats = other->stopping.repeats;
    rule->max_noise = fmin(rule->max_noise, other->stopping.max_noise);
    controls->timeout_s = fmax(controls->timeout_s, other->timeout_s);
    controls->most_memory_bytes = fmax(controls->most_memory_bytes, other->most_memory_bytes);
    controls->full_check |= other->full_check;
    controls->profile |= other->profile;
    if (!controls->launcher)
        controls->launcher = other->launcher;
}

json_t *controls_describe(const struct controls *controls) {
    return json_pack(
        "{sI sf so sf sI ss ss so*}", "repeats", (json_int_t)controls->stopping.repeats,
        "max_noise", controls->stopping.max_noise, "budget",
        json_from_number(controls->stopping.budget_s), "timeout", controls->timeout_s, "max_memory",
        (json_int_t)controls->most_memory_bytes, "check", controls->full_check ? "full" : "auto",
        "profile", controls->profile ? "yes" : "no", "launcher",
        controls->launcher ? json_from_text(controls->launcher) : NULL);
}
