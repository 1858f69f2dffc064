/* A cell's traits are its keys, the options that it sets, and its machine, as names with texts.
 * They let labels and plots treat all of those alike. Texts are interned. */
#pragma once

#include "report/report.h"

/* Gives each entry its traits, and the report its usual workload. */
void traits_find(struct report *report);

/* What the cell ran with, even if that is an option's default. NULL if it has no such trait. */
const char *traits_value(const struct report_entry *entry, const char *name);

/* Those that are keys of the mask. */
const struct setting *traits_of_keys(const struct setting *traits, unsigned affects);

/* Those that `others` lacks or has another value for, and those in which it agrees. */
const struct setting *traits_unlike(const struct setting *traits, const struct setting *others);
const struct setting *traits_like(const struct setting *traits, const struct setting *others);

/* Of a workload's traits: "MNIST, 128 hidden units, 3 epochs, rate 0.01, seed 1". */
const char *traits_describe_workload(const struct setting *traits);
