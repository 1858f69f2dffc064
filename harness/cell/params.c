#include "cell/params.h"

#include "base/array.h"
#include "base/intern.h"

#include <math.h>

#define FIELD(type, params, key) (*(type *)((char *)(params) + (key)->offset))

/* Interned, or NULL after the last. */
static const char *word_at(const struct key *key, double place) {
    const char *word = key->words;
    for (int i = 0; word && i < place; i++)
        word = strchr(word, ',') ? strchr(word, ',') + 1 : NULL;
    return word ? intern_take(g_strndup(word, strcspn(word, ","))) : NULL;
}

static double number_of(const struct cell_params *params, const struct key *key) {
    return key->field == FIELD_REAL      ? FIELD(const double, params, key)
           : key->field == FIELD_64_BITS ? (double)FIELD(const uint64_t, params, key)
                                         : FIELD(const uint32_t, params, key);
}

/* NAN unless the key can have it. */
static double number_meant(const struct key *key, const json_t *value) {
    for (int place = 0; json_is_string(value) && word_at(key, place); place++)
        if (strcmp(word_at(key, place), json_string_value(value)) == 0)
            return place;
    double number = json_number_value(value);
    bool fits = json_is_number(value) && key->type != KEY_CHOICE && number >= key->least &&
                number <= key->most && (key->type != KEY_INTEGER || number == floor(number));
    return fits ? number : NAN;
}

static bool is_list(const struct key *key, const json_t *value) {
    const char *text = key->joins ? json_string_value(value) : NULL;
    return text && (strchr(text, ',') || strstr(text, "..")) &&
           !text[strspn(text, "0123456789.,/e+-")];
}

bool params_set(struct cell_params *params, const struct key *key, const json_t *value) {
    if (is_list(key, value)) {
        params->lists = settings_with(params->lists, key->name, json_string_value(value));
        return true;
    }
    double number = key->field == FIELD_TEXT ? NAN : number_meant(key, value);
    if (key->field == FIELD_TEXT && json_is_string(value))
        FIELD(const char *, params, key) = intern(json_string_value(value));
    else if (key->field == FIELD_NONE || isnan(number))
        return false;
    else if (key->field == FIELD_REAL)
        FIELD(double, params, key) = number;
    else if (key->field == FIELD_64_BITS)
        FIELD(uint64_t, params, key) = (uint64_t)number;
    else
        FIELD(uint32_t, params, key) = (uint32_t)number;
    return true;
}

json_t *params_get(const struct cell_params *params, const struct key *key) {
    if (settings_get(params->lists, key->name))
        return json_string(settings_get(params->lists, key->name));
    if (key->field == FIELD_NONE || key->field == FIELD_TEXT) {
        const char *text = key->field ? FIELD(const char *, params, key) : NULL;
        return json_string(text);
    }
    double number = number_of(params, key);
    if (key->type == KEY_CHOICE || (key->words && number == 0))
        return json_string(word_at(key, number));
    return key->field == FIELD_REAL ? json_from_number(number) : json_integer((json_int_t)number);
}

const char *params_text(const struct cell_params *params, const struct key *key) {
    json_auto_t *value = params_get(params, key);
    return intern_take(json_to_text(value));
}

static void *make_defaults(void *defaults) {
    FOR_EACH (key, keys, key_count) {
        char *end = NULL;
        double number = key->default_text ? strtod(key->default_text, &end) : 0;
        json_auto_t *value = end == key->default_text ? json_string(key->default_text)
                                                      : json_real(*end ? number / 100 : number);
        params_set(defaults, key, value);
    }
    return defaults;
}

static const struct cell_params *defaults(void) {
    static struct cell_params params;
    static GOnce once = G_ONCE_INIT;
    return g_once(&once, make_defaults, &params);
}

struct cell_params params_default(void) {
    return *defaults();
}

static size_t size_of(const struct key *key) {
    return key->field == FIELD_NONE ? 0 : key->field == FIELD_32_BITS ? 4 : 8;
}

bool params_is_default(const struct cell_params *params, const struct key *key) {
    return !settings_get(params->lists, key->name) &&
           !memcmp(&FIELD(const char, params, key), &FIELD(const char, defaults(), key),
                   size_of(key));
}

struct cell_params params_without(struct cell_params params, const struct key *key) {
    memcpy(&FIELD(char, &params, key), &FIELD(const char, defaults(), key), size_of(key));
    params.lists = settings_with(params.lists, key->name, NULL);
    return params;
}

bool params_are_together(const struct cell_params *params) {
    return params->together != defaults()->together;
}

json_t *params_describe(const struct cell_params *params, unsigned affects, bool complete) {
    json_t *object = json_object();
    FOR_EACH (key, keys, key_count)
        if ((key->affects & affects) &&
            (complete || key->reserved || !params_is_default(params, key)))
            json_object_set_new(object, key->name, params_get(params, key));
    if (affects & AFFECTS_KERNELS)
        json_object_update_new(object, settings_to_json(params->options));
    json_object_update_new(object, settings_to_json(params->unknown));
    return object;
}

/* Tunings, timelines and shards are named by checksums of this text, so its form has to stay. */
const char *params_group(const struct cell_params *params, unsigned affects) {
    struct cell_params own = *params; /* apart, since an option may have the name of a key */
    own.options = NULL;
    json_auto_t *described =
        json_pack("[oo]", params_describe(&own, affects, false),
                  settings_to_json(affects & AFFECTS_KERNELS ? params->options : NULL));
    return intern_take(json_to_key(described));
}

double params_rate(const struct cell_params *params) {
    double batches = fmin(params->batch, params->train_samples) / KEYS_UNSCALED_BATCH;
    return params->learning_rate * (params->rate_scaling == SCALING_LINEAR ? batches
                                    : params->rate_scaling == SCALING_SQRT ? sqrt(batches)
                                                                           : 1);
}
