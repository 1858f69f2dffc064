#include "cell/names.h"

#include "base/array.h"
#include "base/intern.h"
#include "cell/paper.h"

struct path {
    char **components;
    size_t count;
};

/* `length` components, after the first `skipped` or before the last. */
struct window {
    size_t length, skipped;
    bool is_from_end, keeps_suffix;
};

static const char *part_in(const struct path *path, struct window window) {
    size_t start = MIN(window.skipped, path->count);
    size_t end = MIN(start + window.length, path->count);
    const char *part = "";
    for (size_t i = 0; i < path->count; i++) {
        size_t place = window.is_from_end ? path->count - 1 - i : i;
        const char *text = path->components[i], *dot = strrchr(text, '.');
        bool is_cut = i + 1 == path->count && !window.keeps_suffix && dot && dot > text;
        if (place >= start && place < end)
            part = intern_join(part, "/",
                               intern_format("%.*s", (int)(is_cut ? dot - text : INT_MAX), text));
    }
    return part;
}

static bool tells_apart(const struct path *paths, size_t count, struct window window,
                        const char **parts) {
    g_autoptr(GHashTable) seen = intern_table();
    for (size_t i = 0; i < count; i++)
        if (!*(parts[i] = part_in(&paths[i], window)) || !g_hash_table_add(seen, (void *)parts[i]))
            return false;
    return true;
}

/* Under a common folder, what comes first is likely to be the author or the experiment. Paths that
 * have nothing in common say most at their ends. */
static bool find_parts(const struct path *paths, size_t count, const char **parts) {
    size_t depth = 0;
    bool share_a_folder = true;
    FOR_EACH (path, paths, count) {
        depth = MAX(depth, path->count);
        share_a_folder &= g_strcmp0(*path->components, *paths->components) == 0;
    }
    for (size_t length = 1; length <= depth; length++)
        for (int way = 0; way < 4; way++)
            for (size_t skipped = 0; skipped < depth; skipped++)
                if (tells_apart(
                        paths, count,
                        (struct window){length, skipped, way % 2 == share_a_folder, way > 1},
                        parts))
                    return true;
    return false;
}

const char **names_parts_of(const char *const *paths, size_t count) {
    g_autofree struct path *split = memory_zeroed(count, sizeof *split);
    const char **parts = memory_zeroed(count, sizeof *parts);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *absolute = g_canonicalize_filename(paths[i], NULL);
        split[i].components = g_strsplit(absolute + 1, "/", 0);
        split[i].count = g_strv_length(split[i].components);
    }
    if (!find_parts(split, count, parts))
        g_clear_pointer(&parts, free);
    FOR_EACH (path, split, count)
        g_strfreev(path->components);
    return parts;
}

const char *names_declared(const char *name) {
    return intern_take(g_strndup(name, *name ? 1 + strcspn(name + 1, "@") : 0));
}

bool names_match(const char *typed, const char *name) {
    return strcasecmp(typed, name) == 0 ||
           strcasecmp(paper_variant_meant(typed), names_declared(name)) == 0;
}
