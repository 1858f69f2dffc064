/* The adapter as a library of its own, through which the worker loads a user's .py file. */
#include "embed.h"

int mlpbench_load_script(const char *path, const struct mlpbench_services *services,
                         const struct mlpbench_variant **variant);
const char *mlpbench_list_modules(void);

int mlpbench_load_script(const char *path, const struct mlpbench_services *services,
                         const struct mlpbench_variant **variant) {
    return embed_load(&(struct python_script){.path = path}, services, variant);
}

const char *mlpbench_list_modules(void) {
    return embed_list_modules();
}
