/* What a profile comes to, in a few sentences. */
#include "report/notes.h"
#include "report/tallies.h"

#include <math.h>

/* Less is not worth a sentence. */
#define LEAST_SHARE 0.05
/* On Hopper, the counter reads about 1% for kernels that have no tensor product at all. */
#define LEAST_TENSOR_SHARE 0.02

struct telling {
    struct table *table;
    const struct cell *cell;
    bool has_begun;
};

static void say(struct telling *telling, const char *sentence) {
    table_add_row(telling->table, !telling->has_begun);
    table_add_text(telling->table, "%s", telling->has_begun ? "" : telling->cell->label);
    table_add_text(telling->table, "%s", sentence);
    telling->has_begun = true;
}

static void say_share(struct telling *telling, const char *subject, double seconds) {
    double share = seconds / telling->cell->profile.timed_s;
    if (share >= LEAST_SHARE)
        say(telling,
            intern_format("%s %.0f%% of %s.", subject, 100 * fmin(share, 1),
                          telling->cell->params.task == TASK_INFER ? "the run" : "a step"));
}

static double calls_s(const struct telling *telling, const char *part_of_name) {
    return tallies_sum(
               &telling->cell->profile,
               (struct selection){"api_calls", cell_timed_phase(telling->cell), part_of_name})
        .time_s;
}

static void tell_of_kernel(struct telling *telling) {
    const struct profile *profile = &telling->cell->profile;
    const struct selection kernels = tallies_timed(telling->cell, "kernels");
    size_t count;
    g_autofree struct tally *longest = tallies_by_name(profile, kernels, &count);
    if (count == 0 || !(longest->time_s > 0))
        return;
    const char *limit =
        longest->limited_by
            ? intern_format(", and its %s hold it to %.0f%% occupancy",
                            strcmp(longest->limited_by, "shared memory") ? longest->limited_by
                                                                         : "shared arrays",
                            100 * longest->occupancy)
            : "";
    say(telling,
        intern_format("%s takes %.0f%% of the kernels' time%s.", longest->name,
                      100 * longest->time_s / tallies_sum(profile, kernels).time_s, limit));
}

static void tell_of_gpu(struct telling *telling) {
    const struct profile *profile = &telling->cell->profile;
    say_share(telling, "Launches take", calls_s(telling, "Launch"));
    say_share(telling, "Calls that copy take", calls_s(telling, "Memcpy"));
    say_share(telling, "Allocating and freeing take",
              calls_s(telling, "Malloc") + calls_s(telling, "Free"));
    say_share(telling, "The GPU is idle for", profile->timed_s - profile->gpu_busy_s);
    tell_of_kernel(telling);
    if (profile->tensor_active_s < LEAST_TENSOR_SHARE * profile->gpu_busy_s)
        say(telling, "The card's tensor cores are all but idle.");
    else if (profile->tensor_active_s > 0)
        say(telling,
            intern_format("The card's tensor cores are at work for %.2g%% of its busy time.",
                          fmin(99, 100 * profile->tensor_active_s / profile->gpu_busy_s)));
}

static void fill(struct table *table, const struct report *report) {
    FOR_EACH (entry, report->entries, report->timed_count) {
        const struct cell *cell = entry->cell;
        struct telling telling = {table, cell, false};
        if (!(cell->profile.timed_s > 0))
            continue;
        if (!isnan(cell->profile.gpu_busy_s))
            tell_of_gpu(&telling);
        if (cell->floor.resource)
            say(&telling,
                intern_format("Its time is %.*f times its floor, which is set by: %s.",
                              table_decimals(entry->time.median / cell->floor.seconds, 2),
                              entry->time.median / cell->floor.seconds, cell->floor.resource));
    }
}

const struct exhibit exhibit_insight_table = {"What the profiles say", EXHIBIT_PRINTED,
                                              "Cell|Finding", .fill = fill};
