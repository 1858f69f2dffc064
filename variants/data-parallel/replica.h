/* One rank's copy of the network, and its passes over that rank's rows. It knows nothing of MPI. */
#pragma once

#include "engine.h"

/* Floats on the host, and the engine's twin of them. */
struct buffer {
    float *host, *twin;
};

/* `weights` and `update` have the harness's layout, in which the first layer comes first. */
struct replica {
    const struct mlpbench_job *job;
    const struct engine *engine;
    size_t first_count, count, most_rows;
    struct buffer weights, update, input, hidden, hidden_error, logits, ones;
    uint32_t *order, *order_twin;
    const uint8_t *train_pixels, *test_pixels; /* the twins */
};

/* Starts zeroed but for the job and the open engine. Release with replica_free(), whatever it
 * returns. */
int replica_create(struct replica *replica);
void replica_free(struct replica *replica);

/* Each brings the twin up to date with the host's side. */
void replica_send_weights(const struct replica *replica);
void replica_send_order(const struct replica *replica, size_t count);

void replica_fetch_weights(const struct replica *replica);

/* `rows` of the order from `first` on, which may be none. */
struct share {
    size_t first, rows;
};

/* A step is these four, in turn. The first and the third leave their layer's part of update.host,
 * which is `scale` times the share's summed gradient. The last adds all of that to the weights. */
void replica_second_layer(const struct replica *replica, struct share share, float scale,
                          struct mlpbench_epoch *sums);
void replica_start_first_layer(const struct replica *replica, struct share share);
void replica_finish_first_layer(const struct replica *replica, struct share share);
void replica_apply_update(const struct replica *replica);

void replica_predict(const struct replica *replica, uint32_t *predictions);
