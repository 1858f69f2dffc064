#include "request.h"

#include <ctype.h>
#include <strings.h>

/* The range of u8 and u4, which clamp a larger value. */
#define LARGEST_ACTIVATION 8.0F

/* As the harness reads `max_memory`, and in any locale. NAN if it is no size. */
static double bytes_of(const char *text) {
    static const char units[] = "kmgt";
    double number = 0, scale = 1;
    bool has_point = false;
    for (; isdigit((unsigned char)*text) || (*text == '.' && !has_point); text++) {
        scale /= has_point ? 10 : 1;
        has_point |= *text == '.';
        number = *text == '.' ? number : 10 * number + (*text - '0');
    }
    text += strspn(text, " ");
    const char *unit = *text ? strchr(units, *text | 0x20) : NULL;
    if (!unit || number == 0 ||
        (text[1] && strcasecmp(text + 1, "b") != 0 && strcasecmp(text + 1, "ib") != 0))
        return NAN;
    return ldexp(number * scale, 10 * (int)(unit - units + 1));
}

int request_read(struct request *request, const struct mlpbench_job *job, enum storage_use use) {
    const struct buffer pixels = {
        {job->inputs, 255, true}, job->train_count, job->batch, job->train_pixels};
    const struct buffer activations = {
        {job->hidden, LARGEST_ACTIVATION, false}, job->batch, job->batch, NULL};
    request->buffer = use == STORAGE_OF_PIXELS ? pixels : activations;
    request->key = use == STORAGE_OF_PIXELS ? "storage" : "activation_storage";
    request->codec =
        job->option_values[use == STORAGE_OF_PIXELS ? OPTION_STORAGE : OPTION_ACTIVATION_STORAGE];
    request->limit_text = job->option_values[OPTION_STORAGE_LIMIT];
    request->limit_bytes =
        strcasecmp(request->limit_text, "none") == 0 ? INFINITY : bytes_of(request->limit_text);
    if (isnan(request->limit_bytes))
        return job->services->fail(
            "storage_limit = '%s' is no size: give a number and a unit, as in 512K, 64M or 1.5G",
            request->limit_text);
    return MLPBENCH_OK;
}
