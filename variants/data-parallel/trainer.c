/* Rank 0 has the hooks, and broadcasts each as an order to the others, which wait in `serve`. Every
 * rank holds all the training set, since any row can fall to it after a shuffle. */
#include "build_tools.h"
#include "common/hooks.h"
#include "common/options.h"
#include "epoch.h"
#include "options.h"

#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { BROADCAST_PIECE_BYTES = 1 << 20 };

struct order {
    enum { ORDER_SET_WEIGHTS, ORDER_TRAIN, ORDER_STOP } kind;
    uint32_t count;
    double rate;
};

/* What rank 0 broadcasts first. Only the job's numbers mean anything to the others. */
struct terms {
    struct mlpbench_job job;
    bool is_on_gpu, overlaps;
};

struct trainer {
    struct terms terms;
    struct replica replica;
    double spent_s[EPOCH_SUMS]; /* since the weights were set */
};

int variant_probe(const struct mlpbench_services *services) {
    (void)services;
    return MLPBENCH_OK;
}

/* MPI may write to the sender's buffer too, as Open MPI does for a large message to 16 ranks. The
 * harness's data is read-only, so all goes through a copy. Rank 0's `bytes` are only read. */
static void broadcast(const void *bytes, size_t size) {
    static char piece[BROADCAST_PIECE_BYTES];
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    for (size_t done = 0; done < size; done += sizeof piece) {
        size_t some = size - done < sizeof piece ? size - done : sizeof piece;
        if (rank == 0)
            memcpy(piece, (const char *)bytes + done, some);
        MPI_Bcast(piece, (int)some, MPI_BYTE, 0, MPI_COMM_WORLD);
        if (rank != 0)
            memcpy((char *)bytes + done, piece, some);
    }
}

static int start_mpi(const struct mlpbench_services *services, struct terms *terms, bool leads) {
    int threading, rank, size;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Bcast(terms, sizeof *terms, MPI_BYTE, 0, MPI_COMM_WORLD);
    if ((rank == 0) != leads || (uint32_t)size != terms->job.ranks)
        return services->fail(
            "MPI has %d rank(s), which is not what the launcher was asked for; it "
            "must go with the MPI that the variant was built with",
            size);
    return MLPBENCH_OK;
}

/* Returns this rank's number among those of its machine. */
static int survey(const struct mlpbench_services *services) {
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    int local_rank, hosts, length;
    MPI_Comm local;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &local);
    MPI_Comm_rank(local, &local_rank);
    MPI_Comm_free(&local);
    MPI_Allreduce(&(int){local_rank == 0}, &hosts, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    MPI_Get_library_version(text, &length);
    text[strcspn(text, ",\n")] = '\0';
    services->report_fact("mpi", text);
    snprintf(text, sizeof text, "%d", hosts);
    services->report_fact("hosts", text);
    return local_rank;
}

/* Rank 0 goes first, so that a device that is missing everywhere is its to decline. */
static int set_up(struct trainer *self) {
    const struct mlpbench_job *job = &self->terms.job;
    const struct engine *engine = self->terms.is_on_gpu ? &engine_gpu : &engine_cpu;
    if (!engine)
        return job->services->decline("%s", BUILD_LACKS_cublas);
    int local_rank = survey(job->services), rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    self->replica = (struct replica){.job = job, .engine = engine};
    if (rank == 0)
        TRY(engine->open(job, local_rank));
    broadcast(job->train_pixels, (size_t)job->train_count * job->inputs);
    broadcast(job->train_labels, job->train_count * sizeof *job->train_labels);
    if (rank != 0)
        TRY(engine->open(job, local_rank));
    TRY(replica_create(&self->replica));
    MPI_Barrier(MPI_COMM_WORLD);
    return MLPBENCH_OK;
}

static int share_weights(const struct replica *replica) {
    broadcast(replica->weights.host, replica->count * sizeof(float));
    replica_send_weights(replica);
    TRY(replica->engine->wait());
    MPI_Barrier(MPI_COMM_WORLD); /* so that none of this is left for the clock */
    return MLPBENCH_OK;
}

static void tear_down(struct trainer *self) {
    replica_free(&self->replica);
    self->replica.engine->close();
    MPI_Finalize();
}

static int follow_orders(struct trainer *self) {
    TRY(set_up(self));
    for (;;) {
        struct order order = {0};
        broadcast(&order, sizeof order);
        if (order.kind == ORDER_STOP)
            break;
        TRY(order.kind == ORDER_SET_WEIGHTS
                ? share_weights(&self->replica)
                : epoch_run(&self->replica, order.count, order.rate, self->terms.overlaps,
                            (double[EPOCH_SUMS]){0}));
    }
    tear_down(self);
    return MLPBENCH_OK;
}

int variant_serve(const struct mlpbench_services *services) {
    struct trainer self = {0};
    struct mlpbench_job *job = &self.terms.job;
    TRY(start_mpi(services, &self.terms, false));
    uint8_t *pixels = calloc(job->train_count, job->inputs);
    uint32_t *labels = calloc(job->train_count, sizeof *labels);
    job->services = services;
    job->train_pixels = pixels;
    job->train_labels = labels;
    job->test_count = 0;
    int status = pixels && labels ? follow_orders(&self) : services->fail("out of memory");
    free(pixels);
    free(labels);
    return status;
}

/* It sets no context until every rank is ready, since `destroy` needs them all. */
int variant_create(const struct mlpbench_job *job, void **context) {
    static struct trainer self;
    self.terms = (struct terms){*job, option_is(job, OPTION_DEVICE, "gpu"),
                                option_is_on(job, OPTION_OVERLAP)};
    TRY(start_mpi(job->services, &self.terms, true));
    TRY(set_up(&self));
    *context = &self;
    return MLPBENCH_OK;
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    struct trainer *self = context;
    for (size_t i = 0; i < self->replica.count; i++)
        self->replica.weights.host[i] = (float)weights->w1[i];
    memset(self->spent_s, 0, sizeof self->spent_s);
    broadcast(&(struct order){.kind = ORDER_SET_WEIGHTS}, sizeof(struct order));
    return share_weights(&self->replica);
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    const struct replica *replica = &((struct trainer *)context)->replica;
    replica_fetch_weights(replica);
    for (size_t i = 0; i < replica->count; i++)
        weights->w1[i] = replica->weights.host[i];
    return replica->engine->wait();
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    static const char *const metrics[EPOCH_SUMS] = {[EPOCH_COMPUTE_S] = "compute_s",
                                                    [EPOCH_COMMUNICATION_S] = "communication_s",
                                                    [EPOCH_WAITING_S] = "waiting_s"};
    struct trainer *self = context;
    const struct mlpbench_job *job = &self->terms.job;
    double sums[EPOCH_SUMS] = {0};
    memcpy(self->replica.order, order, count * sizeof *order);
    broadcast(&(struct order){ORDER_TRAIN, count, rate}, sizeof(struct order));
    TRY(epoch_run(&self->replica, count, rate, self->terms.overlaps, sums));
    epoch->loss = sums[EPOCH_LOSS] / count;
    epoch->accuracy = sums[EPOCH_CORRECT] / count;
    for (int i = EPOCH_COMPUTE_S; i < EPOCH_SUMS; i++)
        job->services->report_metric(metrics[i], self->spent_s[i] += sums[i] / job->ranks);
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const struct replica *replica = &((struct trainer *)context)->replica;
    replica_predict(replica, predictions);
    return replica->engine->wait();
}

void variant_destroy(void *context) {
    broadcast(&(struct order){.kind = ORDER_STOP}, sizeof(struct order));
    tear_down(context);
}
