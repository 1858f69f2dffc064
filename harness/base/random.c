#include "base/random.h"

uint64_t random_next(struct random *random) {
    random->state += 0x9e3779b97f4a7c15;
    uint64_t mixed = random->state;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
}

double random_unit(struct random *random) {
    return (double)(random_next(random) >> 11) * 0x1p-53;
}

double random_signed(struct random *random) {
    return 2 * random_unit(random) - 1;
}

uint32_t random_below(struct random *random, uint32_t bound) {
    return (uint32_t)(random_next(random) % bound);
}

void random_order(struct random *random, uint32_t *order, uint32_t count) {
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (uint32_t left = count; left > 1; left--) {
        uint32_t other = random_below(random, left), last = order[left - 1];
        order[left - 1] = order[other];
        order[other] = last;
    }
}
