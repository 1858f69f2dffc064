#include "plan/values.h"

#include "base/program.h"
#include "base/text.h"

#include <ctype.h>
#include <float.h>
#include <glib.h>
#include <math.h>

#define DIGITS "0123456789"
#define SPACES " \t\n"

struct parse {
    const struct key *key;
    json_t *values, *seen;
    struct error *error;
};

static const struct unit {
    enum key_type type;
    const char *names;
    double factor;
} units[] = {
    {KEY_PERCENT, "%", 0.01},
    {KEY_ACCURACY, "%", 0.01},
    {KEY_SECONDS, "ms", 1e-3},
    {KEY_SECONDS, "s,sec,second,seconds", 1},
    {KEY_SECONDS, "m,min,minute,minutes", 60},
    {KEY_SECONDS, "h,hour,hours", 3600},
    {KEY_BYTES, "k,kb,kib", 0x1p10},
    {KEY_BYTES, "m,mb,mib", 0x1p20},
    {KEY_BYTES, "g,gb,gib", 0x1p30},
    {KEY_BYTES, "t,tb,tib", 0x1p40},
};

json_t *values_of_words(const char *words) {
    json_t *array = json_array();
    g_auto(GStrv) all = g_strsplit(words ? words : "", ",", 0);
    for (char **word = all; *word; word++)
        if (*g_strstrip(*word))
            json_array_append_new(array, json_from_text(*word));
    return array;
}

/* The word as it is spelt in `words`, or NULL. Release with free(). */
static char *find_word(const char *words, const char *item) {
    g_auto(GStrv) all = g_strsplit(words ? words : "", ",", 0);
    const char *found = NULL;
    for (char **word = all; *word; word++)
        if (*g_strstrip(*word) && (found ? strcmp : strcasecmp)(*word, item) == 0)
            found = *word;
    return g_strdup(found);
}

/* Takes over `value`. */
static bool add(struct parse *parse, json_t *value) {
    g_autofree char *key =
        json_is_string(value) ? text_copy(json_string_value(value)) : json_to_key(value);
    if (!json_object_get(parse->seen, key)) {
        json_object_set_nocheck(parse->seen, key, value);
        json_array_append(parse->values, value);
    }
    json_decref(value);
    return json_array_size(parse->values) <= VALUES_MOST ||
           error_set(parse->error, "%s has more than the limit of %d values", parse->key->name,
                     VALUES_MOST);
}

static bool refuse_choice(struct parse *parse, const char *item) {
    g_auto(GStrv) choices = g_strsplit(parse->key->words ? parse->key->words : "", ",", 0);
    struct text_nearest nearest = {.word = item, .hint = "."};
    for (char **choice = choices; *choice; choice++)
        text_nearest_offer(&nearest, g_strstrip(*choice));
    g_autofree char *all = g_strjoinv(", ", choices);
    return error_set(parse->error, "unknown %s '%.60s'%s The choices are %s", parse->key->name,
                     item, nearest.hint, all);
}

static bool apply_unit(struct parse *parse, const char *item, const char *unit, double *number) {
    const struct key *key = parse->key;
    for (size_t i = 0; i < G_N_ELEMENTS(units); i++) {
        g_autofree char *name = units[i].type == key->type ? find_word(units[i].names, unit) : NULL;
        if (name) {
            *number *= units[i].factor;
            return true;
        }
    }
    if (!*unit && key->type == KEY_PERCENT && *number != 0)
        return error_set(parse->error,
                         "%s = %.60s could be a fraction or a percentage; write it "
                         "with a percent sign, as in 2%%",
                         key->name, item);
    if (!*unit && key->type == KEY_ACCURACY && *number > 1)
        *number /= 100;
    if (!*unit && key->type == KEY_BYTES)
        return error_set(parse->error, "%s needs a unit, as in 512M or 8G", key->name);
    return !*unit || error_set(parse->error, "%s must be a number, not '%.60s'", key->name, item);
}

static bool read_number(struct parse *parse, const char *item, double *number) {
    const struct key *key = parse->key;
    /* strtod() alone would also take "nan", "inf" and hexadecimal. */
    g_autofree char *digits = g_strndup(item, strspn(item, DIGITS "+-.eE"));
    char *end;
    *number = strtod(digits, &end);
    const char *unit = item + (end - digits);
    if (unit == item)
        return error_set(parse->error, "%s must be a number, not '%.60s'", key->name, item);
    if (!apply_unit(parse, item, unit + strspn(unit, SPACES), number))
        return false;
    if (key->type == KEY_INTEGER && strchr(item, '.') && strspn(strchr(item, '.') + 1, DIGITS) == 3)
        return error_set(parse->error,
                         "%s = %.60s is ambiguous; write it with no thousands "
                         "separator and no decimals",
                         key->name, item);
    if (key->type == KEY_INTEGER && *number != floor(*number))
        return error_set(parse->error, "%s must be a whole number, not '%.60s'", key->name, item);
    double scale = key->type == KEY_PERCENT || key->type == KEY_ACCURACY ? 100 : 1;
    return (*number >= key->least && *number <= key->most) ||
           error_set(parse->error, "%s must be from %.16g to %.16g%s, not '%.60s'", key->name,
                     key->least * scale, key->most * scale, scale > 1 ? "%" : "", item);
}

/* One integer, or FIRST..LAST. */
static bool add_integers(struct parse *parse, char *item) {
    char *dots = strstr(item, "..");
    if (dots && strchr(dots, '/'))
        return error_set(parse->error, "%s takes whole numbers, so no geometric range; list them",
                         parse->key->name);
    if (dots)
        *dots = '\0';
    double first, last;
    if (!read_number(parse, item, &first) || !read_number(parse, dots ? dots + 2 : item, &last))
        return false;
    if (last < first)
        return error_set(parse->error, "the range %.0f..%.0f runs backwards", first, last);
    bool ok = true;
    for (json_int_t value = (json_int_t)first; ok && value <= (json_int_t)last; value++)
        ok = add(parse, json_integer(value));
    return ok;
}

/* Rounded as a result file will have it, so that --resume finds the same cell. */
static bool add_real(struct parse *parse, double number, int digits) {
    char written[32];
    snprintf(written, sizeof written, "%.*g", digits, number);
    return add(parse, json_real(strtod(written, NULL)));
}

/* One real number, or FIRST..LAST/COUNT in geometric steps. Those between the ends get 7 digits, on
 * which every machine's pow() agrees. */
static bool add_reals(struct parse *parse, char *item) {
    char *dots = strstr(item, ".."), *slash = dots ? strchr(dots, '/') : NULL;
    double first, last;
    if (!dots)
        return read_number(parse, item, &first) && add_real(parse, first, DBL_DIG);
    guint64 count;
    if (!slash || !g_ascii_string_to_unsigned(slash + 1, 10, 2, VALUES_MOST, &count, NULL))
        return error_set(parse->error,
                         "the range %.60s needs a count from 2 to %d, as in 0.003..0.5/16", item,
                         VALUES_MOST);
    *dots = *slash = '\0';
    if (!read_number(parse, item, &first) || !read_number(parse, dots + 2, &last))
        return false;
    if (first <= 0 || last <= first)
        return error_set(parse->error, "the range %g..%g must rise, from above 0", first, last);
    double step = pow(last / first, 1 / (double)(count - 1));
    if (step < 1 + 2e-6)
        return error_set(parse->error, "the steps of the range %g..%g are too small to tell apart",
                         first, last);
    bool ok = add_real(parse, first, DBL_DIG);
    for (guint64 i = 1; ok && i < count - 1; i++)
        ok = add_real(parse, first * pow(step, (double)i), 7);
    return ok && add_real(parse, last, DBL_DIG);
}

static bool add_item(struct parse *parse, char *item) {
    const struct key *key = parse->key;
    g_autofree char *word = find_word(key->words, item);
    if (word)
        return add(parse, json_from_text(word));
    if (key->type == KEY_TEXT)
        return add(parse, json_string_nocheck(item)); /* a path need not be UTF-8 */
    if (key->type == KEY_CHOICE)
        return refuse_choice(parse, item);
    return (key->type == KEY_INTEGER ? add_integers : add_reals)(parse, item);
}

/* Whether a list has three items or more with only commas between them, and has a decimal point or
 * runs one way. Nobody means a decimal comma in "0.1,1,10" or "90,95,99", as they may in "1,5,2,5".
 */
static bool commas_only_separate(const char *list) {
    g_auto(GStrv) items = g_strsplit(list, ",", 0);
    size_t count = g_strv_length(items), rises = 0;
    for (size_t i = 1; i < count; i++)
        rises += strtod(items[i], NULL) > strtod(items[i - 1], NULL);
    return count >= 3 && !strpbrk(list, ";|" SPACES) &&
           (strchr(list, '.') || rises % (count - 1) == 0);
}

#define STARTS "(?<![\\d.eE+-])"
#define ENDS "(?![\\d.])"

/* "0,01" and "60,000" would otherwise be read as lists. */
static bool check_commas(const struct key *key, const char *list, struct error *error) {
    const char *pattern = key->type == KEY_INTEGER     ? STARTS "\\d+[, ]0\\d\\d" ENDS
                          : commas_only_separate(list) ? STARTS "(\\d+,0\\d|0,\\d+" ENDS ")"
                                                       : STARTS "\\d+,(0\\d|\\d+" ENDS ")";
    return key->type == KEY_TEXT || key->type == KEY_CHOICE ||
           !g_regex_match_simple(pattern, list, G_REGEX_RAW, 0) ||
           error_set(error, "%s = %.60s is ambiguous; write %s", key->name, list,
                     key->type == KEY_INTEGER
                         ? "numbers with no thousands separator"
                         : "decimals with a point, and a list with a space after each comma");
}

/* In place: takes off brackets or quotes that enclose all of `text`, and holds no others. */
static char *unwrap(char *text, char open, char close) {
    size_t length = strlen(text);
    if (length < 2 || text[0] != open || strchr(text + 1, close) != text + length - 1)
        return text;
    text[length - 1] = '\0';
    return text_trim(text + 1);
}

/* In place: the next item, without any quotes around it, or NULL at the end. */
static char *next_item(char **rest, const char *separators) {
    char *item = *rest;
    while (*item && (strchr(separators, *item) || isspace((unsigned char)*item)))
        item++;
    if (!*item)
        return NULL;
    char *close = *item == '"' || *item == '\'' ? strchr(item + 1, *item) : NULL;
    char *end = close ? close : item + strcspn(item, separators);
    *rest = *end ? end + 1 : end;
    *end = '\0';
    return close ? item + 1 : text_trim(item);
}

/* In place: "90 %" is one item. */
static void attach_percent_signs(char *list) {
    char *to = list;
    for (const char *from = list; *from; from++) {
        while (*from == '%' && to > list && to[-1] == ' ')
            to--;
        *to++ = *from;
    }
    *to = '\0';
}

static bool add_items(struct parse *parse, char *list) {
    const struct key *key = parse->key;
    /* Text may be a path, with spaces in it. A control is one value, perhaps with a unit. */
    bool names =
        key->affects == AFFECTS_LAYOUT || (key->affects == AFFECTS_VARIANT && !strchr(list, '/'));
    bool spaced = (key->type == KEY_TEXT && !names) || key->affects == AFFECTS_MEASURING;
    list = unwrap(text_trim(list), '[', ']');
    if (key->type != KEY_TEXT || names)
        list = unwrap(unwrap(list, '"', '"'), '\'', '\'');
    if (key->type == KEY_ACCURACY)
        attach_percent_signs(list);
    if (!check_commas(key, list, parse->error))
        return false;
    for (char *item; (item = next_item(&list, spaced ? ",;" : ",;|" SPACES));)
        if (!add_item(parse, item))
            return false;
    size_t count = json_array_size(parse->values);
    if (count == 0)
        return error_set(parse->error, "%s has no value", key->name);
    return count == 1 || key->affects != AFFECTS_MEASURING ||
           error_set(parse->error, "%s takes one value, not a list", key->name);
}

/* Quotes around all of it are the file's, unless they hold the path of a program. */
static bool add_command(struct parse *parse, char *line) {
    line = text_trim(line);
    if (*line && !strchr("/.", line[1]))
        line = unwrap(unwrap(line, '"', '"'), '\'', '\'');
    json_t *words = program_split(line);
    bool ok =
        words || error_set(parse->error, "%s has a quote that is not closed", parse->key->name);
    ok = ok && (json_array_size(words) > 0 ||
                error_set(parse->error, "%s has no value", parse->key->name));
    json_decref(words);
    return ok && add(parse, json_string_nocheck(line));
}

json_t *values_parse(const struct key *key, const char *list, struct error *error) {
    struct parse parse = {key, json_array(), json_object(), error};
    g_autofree char *copy = text_copy(list);
    bool ok = key->type == KEY_COMMAND ? add_command(&parse, copy) : add_items(&parse, copy);
    json_decref(parse.seen);
    if (ok)
        return parse.values;
    json_decref(parse.values);
    return NULL;
}

json_t *values_or_default(const json_t *lists, const struct key *key) {
    struct error unused;
    json_t *given = json_object_get(lists, key->name);
    return given || !key->default_text ? json_incref(given)
                                       : values_parse(key, key->default_text, &unused);
}
