#include "cli/destination.h"

#include "base/clock.h"
#include "base/text.h"
#include "results/result.h"
#include "results/retry.h"
#include "sweep/layout.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_NAMES_A_SECOND = 1000 };

/* Two sweeps that start in the same second race for a name, and the loser takes the next. */
static bool open_new_local(struct store *store, char **path, struct error *error) {
    struct clock_stamp stamp = clock_stamp_now();
    for (char *colon; (colon = strchr(stamp.text, ':'));)
        *colon = '-';
    for (int attempt = 1;; attempt++) {
        *path = attempt == 1 ? text_format(DESTINATION_FOLDER "/%s.json", stamp.text)
                             : text_format(DESTINATION_FOLDER "/%s-%d.json", stamp.text, attempt);
        if (store_open(store, *path, STORE_NEW, error))
            return true;
        if (!store->is_taken || attempt == MOST_NAMES_A_SECOND)
            return false;
        store_close(store);
        free(*path);
    }
}

enum store_mode destination_mode(const struct arguments *arguments) {
    return command_flag(arguments, "--retry")    ? STORE_RETRY
           : command_flag(arguments, "--resume") ? STORE_RESUME
           : command_flag(arguments, "--force")  ? STORE_REPLACE
                                                 : STORE_NEW;
}

bool destination_open(struct store *store, char **path, const struct arguments *arguments,
                      struct error *error) {
    const char *output = command_flag(arguments, "--output");
    *path = output ? text_copy(output) : NULL;
    return output ? store_open(store, output, destination_mode(arguments), error)
                  : open_new_local(store, path, error);
}

static bool resume(json_t *result, const char *path, const struct plan *plan, struct error *error) {
    json_t *before = json_object_get(result, "shards") ? json_deep_copy(result) : NULL;
    size_t dropped = 0;
    bool ok = layout_resume(result, plan, &dropped, error) ||
              error_set(error, "cannot resume %s: %s", path, error->text);
    if (dropped > 0) {
        char *aside =
            text_format("%s.until-%.0f", path, json_get_number(before, "journal_entries"));
        ok = result_write(before, aside, error);
        fprintf(stderr,
                "This is another machine, so the unfinished cells start again, with those "
                "that they are compared with. Their %zu sample%s stay in %s\n",
                dropped, text_plural(dropped), aside);
        free(aside);
    }
    json_decref(before);
    return ok;
}

bool destination_begin(struct store *store, const char *path, const struct plan *plan,
                       enum store_mode mode, struct error *error) {
    if (store->result && mode == STORE_RETRY)
        retry_reopen(store->result);
    if (store->result && !resume(store->result, path, plan, error))
        return false;
    if (!store->result && (mode == STORE_RESUME || mode == STORE_RETRY))
        fprintf(stderr, "%s does not exist yet, so the sweep starts from the beginning.\n", path);
    if (!store->result)
        store->result = layout_new(plan);
    return store_begin(store, error);
}
