#include "sweep/spec.h"

#include "base/memory.h"
#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

struct spec_section *spec_add_section(struct spec *spec, const char *where) {
    if ((spec->count & (spec->count - 1)) == 0) /* full at each power of two */
        spec->sections = memory_resize(spec->sections, 2 * spec->count, sizeof *spec->sections);
    spec->sections[spec->count] = (struct spec_section){.where = text_copy(where)};
    return &spec->sections[spec->count++];
}

char *spec_normal_key(const char *key) {
    char *padded = text_copy(key), *normal = text_copy(text_trim(padded));
    free(padded);
    const char *dot = strrchr(normal, '.');
    for (char *at = normal; *at; at++) {
        bool separator = (*at == '-' || *at == ' ') && (!dot || at > dot);
        *at = (char)(separator ? '_' : tolower((unsigned char)*at));
    }
    return normal;
}

bool spec_add_entry(struct spec_section *section, const char *key, const char *value,
                    const char *where, const char *folder, struct error *error) {
    char *normal = spec_normal_key(key);
    bool ok = *normal || error_set(error, "%s: there is no key before the '='", where);
    if (section->count >= SPEC_MOST_KEYS)
        ok = error_set(error, "%s: more than the limit of %d keys", where, SPEC_MOST_KEYS);
    for (size_t i = 0; ok && i < section->count; i++)
        if (strcmp(section->entries[i].key, normal) == 0)
            ok = error_set(error, "%s: %s is already set (%s); give it once, with a list", where,
                           normal, section->entries[i].where);
    if (!ok) {
        free(normal);
        return false;
    }
    section->entries =
        memory_resize(section->entries, section->count + 1, sizeof *section->entries);
    section->entries[section->count++] =
        (struct spec_entry){normal, text_copy(value), text_copy(where), text_copy(folder)};
    return true;
}

bool spec_add_argument(struct spec *spec, const char *argument, struct error *error) {
    const char *equals = strchr(argument, '=');
    if (!equals)
        return error_set(error, "'%s' is not of the form KEY=LIST, such as batch=32,64", argument);
    char *key = text_format("%.*s", (int)(equals - argument), argument);
    char *where = text_format("argument '%.60s%s'", argument, strlen(argument) > 60 ? "..." : "");
    bool ok = spec_add_entry(&spec->overrides, key, equals + 1, where, ".", error);
    free(key);
    free(where);
    return ok;
}

static void free_section(struct spec_section *section) {
    for (size_t i = 0; i < section->count; i++) {
        free(section->entries[i].key);
        free(section->entries[i].value);
        free(section->entries[i].where);
        free(section->entries[i].folder);
    }
    free(section->entries);
    free(section->where);
}

void spec_free(struct spec *spec) {
    free_section(&spec->defaults);
    free_section(&spec->overrides);
    for (size_t i = 0; i < spec->count; i++)
        free_section(&spec->sections[i]);
    free(spec->sections);
    *spec = (struct spec){0};
}
