#include "cli/shard_runner.h"

#include "base/program.h"
#include "cluster/devices.h"
#include "cluster/slurm.h"

#include <stdlib.h>
#include <string.h>

/* Reads a number up to SHARD_MOST, and moves past it. */
static bool take_number(const char **text, size_t *number) {
    size_t digits = strspn(*text, "0123456789");
    *number = strtoul(*text, NULL, 10);
    *text += digits;
    return digits > 0 && *number <= SHARD_MOST;
}

static bool read_shard(struct shard_runner *runner, const char *flag, struct error *error) {
    const char *at = flag;
    return (take_number(&at, &runner->index) && *at++ == '/' &&
            take_number(&at, &runner->sharding.count) && !*at &&
            runner->index < runner->sharding.count) ||
           error_set(error, "--shard is '%.40s'; give I/N, with I from 0 to N - 1 and N up to %d",
                     flag, SHARD_MOST);
}

static bool read_count(struct shard_runner *runner, const char *flag, struct error *error) {
    const char *at = flag;
    return (take_number(&at, &runner->sharding.count) && runner->sharding.count > 0 &&
            (!*at || (*at++ == '%' && take_number(&at, &runner->most_at_once) && !*at))) ||
           error_set(error, "--shards is '%.40s'; give 1 to %d, or 8%%2 for 8 with 2 at a time",
                     flag, SHARD_MOST);
}

static json_t *list_of(const char *const *words, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        program_add_word(list, "%s", words[i]);
    return list;
}

static json_t *flags_for_tasks(const struct arguments *arguments) {
    json_t *flags = json_array();
    if (command_flag(arguments, "--verbose"))
        program_add_word(flags, "--verbose");
    if (command_flag(arguments, "--save-weights"))
        program_add_word(flags, "--save-weights=%s", command_flag(arguments, "--save-weights"));
    return flags;
}

bool shard_runner_read(struct shard_runner *runner, const struct arguments *arguments,
                       struct error *error) {
    const char *shard = command_flag(arguments, "--shard");
    const char *count = command_flag(arguments, "--shards");
    const char *devices = command_flag(arguments, "--devices");
    bool slurm = command_flag(arguments, "--slurm") != NULL;
    int ways = (shard != NULL) + (devices != NULL) + slurm;
    runner->sharding.splits = command_flag(arguments, "--split") != NULL;
    runner->engine = slurm ? &engine_slurm : devices ? &engine_devices : NULL;
    runner->command = arguments->command->name;
    runner->words = list_of(arguments->words, arguments->word_count);
    runner->sbatch_options = list_of(arguments->passed, arguments->passed_count);
    runner->flags = flags_for_tasks(arguments);
    if (ways > 1)
        return error_set(error, "choose one of --shard, --slurm and --devices");
    if (ways == 0 && runner->sharding.splits)
        return error_set(error, "--split needs --shard, --slurm or --devices");
    if (count && !slurm)
        return error_set(error, "--shards needs --slurm; to run one shard, give --shard I/N");
    if (devices && !(runner->devices = devices_find(devices, error)))
        return false;
    runner->sharding.count = json_array_size(runner->devices);
    return (!shard || read_shard(runner, shard, error)) &&
           (!count || read_count(runner, count, error)) &&
           slurm_check_options(runner->sbatch_options, error);
}

void shard_runner_free(struct shard_runner *runner) {
    json_decref(runner->devices);
    json_decref(runner->words);
    json_decref(runner->flags);
    json_decref(runner->sbatch_options);
}
