#include "cli/destination.h"

#include "base/clock.h"
#include "base/text.h"
#include "results/retry.h"
#include "sweep/layout.h"

enum { MOST_NAMES_A_SECOND = 1000 };

/* Two sweeps that start in the same second race for a name, and the loser takes the next. */
static bool open_new_local(struct store *store, const char **path, struct error *error) {
    struct clock_stamp stamp = clock_stamp_now();
    g_strdelimit(stamp.text, ":", '-');
    for (int attempt = 1;; attempt++) {
        *path = attempt == 1 ? intern_format(DESTINATION_FOLDER "/%s.json", stamp.text)
                             : intern_format(DESTINATION_FOLDER "/%s-%d.json", stamp.text, attempt);
        if (store_open(store, *path, STORE_NEW, error))
            return true;
        if (!store->is_taken || attempt == MOST_NAMES_A_SECOND)
            return false;
        store_close(store);
    }
}

enum store_mode destination_mode(const struct arguments *arguments) {
    return command_flag(arguments, "--retry")    ? STORE_RETRY
           : command_flag(arguments, "--resume") ? STORE_RESUME
           : command_flag(arguments, "--force")  ? STORE_REPLACE
                                                 : STORE_NEW;
}

bool destination_open(struct store *store, const char **path, const struct arguments *arguments,
                      struct error *error) {
    const char *output = command_flag(arguments, "--output");
    *path = output;
    return output ? store_open(store, output, destination_mode(arguments), error)
                  : open_new_local(store, path, error);
}

static bool resume(struct result **result, const char *path, const struct plan *plan,
                   struct error *error) {
    json_auto_t *before = json_incref((*result)->document);
    size_t dropped = 0;
    if (!layout_resume(result, plan, &dropped, error))
        return error_set(error, "cannot resume %s: %s", path, error->text);
    if (dropped == 0)
        return true;
    g_autofree char *aside =
        g_strdup_printf("%s.until-%.0f", path, json_get_number(before, "journal_entries"));
    fprintf(stderr,
            "This is another machine, so the unfinished cells start again, with those "
            "that they are compared with. Their %zu sample%s stay in %s\n",
            dropped, text_plural(dropped), aside);
    return result_write(before, aside, error);
}

bool destination_begin(struct store *store, const char *path, const struct plan *plan,
                       enum store_mode mode, struct error *error) {
    if (store->result && mode == STORE_RETRY)
        retry_reopen(&store->result);
    if (store->result && !resume(&store->result, path, plan, error))
        return false;
    if (!store->result && (mode == STORE_RESUME || mode == STORE_RETRY))
        fprintf(stderr, "%s does not exist yet, so the sweep starts from the beginning.\n", path);
    if (!store->result)
        store->result = layout_new(plan);
    return store_begin(store, error);
}
