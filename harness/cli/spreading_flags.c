#include "cli/spreading.h"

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

static bool read_shard(struct spreading *spreading, const char *flag, struct error *error) {
    const char *at = flag;
    return (take_number(&at, &spreading->index) && *at++ == '/' &&
            take_number(&at, &spreading->sharding.count) && !*at &&
            spreading->index < spreading->sharding.count) ||
           error_set(error, "--shard is '%.40s'; give I/N, with I from 0 to N - 1 and N up to %d",
                     flag, SHARD_MOST);
}

static bool read_count(struct spreading *spreading, const char *flag, struct error *error) {
    const char *at = flag;
    return (take_number(&at, &spreading->sharding.count) && spreading->sharding.count > 0 &&
            (!*at || (*at++ == '%' && take_number(&at, &spreading->most_at_once) && !*at))) ||
           error_set(error, "--shards is '%.40s'; give 1 to %d, or 8%%2 for 8 with 2 at a time",
                     flag, SHARD_MOST);
}

static json_t *list_of(const char *const *words, size_t count) {
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        program_add_word(list, "%s", words[i]);
    return list;
}

bool spreading_read(struct spreading *spreading, const struct arguments *arguments,
                    struct error *error) {
    const char *shard = command_flag(arguments, "--shard");
    const char *count = command_flag(arguments, "--shards");
    const char *devices = command_flag(arguments, "--devices");
    bool slurm = command_flag(arguments, "--slurm") != NULL;
    int ways = (shard != NULL) + (devices != NULL) + slurm;
    spreading->sharding.splits = command_flag(arguments, "--split") != NULL;
    spreading->engine = slurm ? &engine_slurm : devices ? &engine_devices : NULL;
    spreading->command = arguments->command->name;
    spreading->words = list_of(arguments->words, arguments->word_count);
    spreading->sbatch_options = list_of(arguments->passed, arguments->passed_count);
    if (ways > 1)
        return error_set(error, "choose one of --shard, --slurm and --devices");
    if (ways == 0 && spreading->sharding.splits)
        return error_set(error, "--split needs --shard, --slurm or --devices");
    if (count && !slurm)
        return error_set(error, "--shards needs --slurm; to run one shard, give --shard I/N");
    if (devices && !(spreading->devices = devices_find(devices, error)))
        return false;
    spreading->sharding.count = json_array_size(spreading->devices);
    return (!shard || read_shard(spreading, shard, error)) &&
           (!count || read_count(spreading, count, error)) &&
           slurm_check_options(spreading->sbatch_options, error);
}

void spreading_free(struct spreading *spreading) {
    json_decref(spreading->devices);
    json_decref(spreading->words);
    json_decref(spreading->sbatch_options);
}
