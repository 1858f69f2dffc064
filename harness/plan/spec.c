#include "plan/spec.h"

#include "base/array.h"
#include "base/intern.h"
#include "base/text.h"

#include <ctype.h>

struct spec_section *spec_add_section(struct spec *spec, const char *where) {
    APPEND(spec->sections, spec->count) = (struct spec_section){.where = intern(where)};
    return &spec->sections[spec->count - 1];
}

const char *spec_normal_key(const char *key) {
    char *normal = g_strstrip(g_strdup(key));
    const char *dot = strrchr(normal, '.');
    for (char *at = normal; *at; at++) {
        bool separator = (*at == '-' || *at == ' ') && (!dot || at > dot);
        *at = (char)(separator ? '_' : tolower((unsigned char)*at));
    }
    return intern_take(normal);
}

bool spec_add_entry(struct spec_section *section, const char *key, const char *value,
                    const char *where, const char *folder, struct error *error) {
    const char *normal = spec_normal_key(key);
    bool ok = *normal || error_set(error, "%s: there is no key before the '='", where);
    if (section->count >= SPEC_MOST_KEYS)
        ok = error_set(error, "%s: more than the limit of %d keys", where, SPEC_MOST_KEYS);
    for (size_t i = 0; ok && i < section->count; i++)
        if (strcmp(section->entries[i].key, normal) == 0)
            ok = error_set(error, "%s: %s is already set (%s); give it once, with a list", where,
                           normal, section->entries[i].where);
    if (ok)
        APPEND(section->entries, section->count) =
            (struct spec_entry){normal, intern(value), intern(where), .folder = intern(folder)};
    return ok;
}

bool spec_add_argument(struct spec *spec, const char *argument, struct error *error) {
    const char *equals = strchr(argument, '=');
    if (!equals)
        return error_set(error, "'%s' is not of the form KEY=LIST, such as batch=32,64", argument);
    g_autofree char *key = g_strndup(argument, (size_t)(equals - argument));
    const char *where =
        intern_format("argument '%.60s%s'", argument, strlen(argument) > 60 ? "..." : "");
    return spec_add_entry(&spec->overrides, key, equals + 1, where, ".", error);
}

bool spec_add_variants(struct spec *spec, const char *const *words, size_t count,
                       struct error *error) {
    struct spec_section *overrides = &spec->overrides;
    if (!spec_add_entry(overrides, "variant", "", "the command line", ".", error))
        return false;
    overrides->entries[overrides->count - 1].words = words;
    overrides->entries[overrides->count - 1].word_count = count;
    return true;
}

void spec_free(struct spec *spec) {
    free(spec->defaults.entries);
    free(spec->overrides.entries);
    FOR_EACH (section, spec->sections, spec->count)
        free(section->entries);
    free(spec->sections);
}
