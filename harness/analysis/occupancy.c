#include "analysis/occupancy.h"

#include <math.h>

/* Each of four schedulers has its own registers, and gives a warp a multiple of 256. */
enum { WARP = 32, SCHEDULERS = 4, REGISTER_UNIT = 256 };

/* From compute capability 8.0, a block has this much more shared memory, for the driver. */
enum { RESERVED_BYTES = 1024 };

static double rounded_up(double count, double unit) {
    return ceil(count / unit) * unit;
}

struct occupancy occupancy_of(struct kernel_needs kernel, struct multiprocessor room) {
    if (room.warps <= 0 || kernel.threads <= 0)
        return (struct occupancy){NAN, LIMITED_BY_WARPS};
    double warps = ceil((double)kernel.threads / WARP);
    double registers = rounded_up((double)kernel.registers * WARP, REGISTER_UNIT);
    double shared_bytes = room.major >= 8
                              ? rounded_up((double)kernel.shared_bytes + RESERVED_BYTES, 128)
                              : rounded_up(kernel.shared_bytes, 256);
    const double blocks[OCCUPANCY_LIMITS] = {
        floor(room.warps / warps), room.blocks,
        registers > 0
            ? floor(floor((double)room.registers / SCHEDULERS / registers) * SCHEDULERS / warps)
            : INFINITY,
        shared_bytes > 0 ? floor(room.shared_bytes / shared_bytes) : INFINITY};
    enum occupancy_limit limit = LIMITED_BY_WARPS;
    for (enum occupancy_limit other = 0; other < OCCUPANCY_LIMITS; other++)
        limit = blocks[other] < blocks[limit] ? other : limit;
    return (struct occupancy){blocks[limit] * warps / room.warps, limit};
}
