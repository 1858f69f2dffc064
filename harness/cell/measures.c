#include "cell/measures.h"

#include <math.h>
#include <string.h>

#define MEASURE_ROW(constant, name, unit, better) {name, unit, better},
const struct measure_row measures[MEASURE_COUNT] = {EACH_MEASURE(MEASURE_ROW)};

enum measure measures_find(const char *name) {
    enum measure measure = 0;
    while (measure < MEASURE_COUNT && strcmp(measures[measure].name, name) != 0)
        measure++;
    return measure;
}

double measures_get(const json_t *object, enum measure measure) {
    const char *name = measures[measure].name;
    return json_get_number(
        json_object_get(object, name) ? object : json_object_get(object, "metrics"), name);
}

void measures_set(json_t *object, enum measure measure, double value) {
    enum unit unit = measures[measure].unit;
    bool is_whole = (unit == UNIT_BYTES || unit == UNIT_COUNT) && fabs(value) < 0x1p53;
    json_object_set_new(
        object, measures[measure].name,
        is_whole ? json_integer((json_int_t)value)
                 : json_from_number(unit == UNIT_SECONDS ? round(value * 1e9) / 1e9 : value));
}
