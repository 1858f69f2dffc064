/* Each rank takes a run of the batch's rows, and scales its gradient by the whole batch's size. The
 * sum over the ranks is then the step of one process, but for the order of the additions. */
#include "epoch.h"

#include "common/hooks.h"

#include <mpi.h>

/* Every moment of the epoch is charged to one account. */
struct ledger {
    double *sums, last_s;
};

static void charge(struct ledger *ledger, int account) {
    double now_s = MPI_Wtime();
    ledger->sums[account] += now_s - ledger->last_s;
    ledger->last_s = now_s;
}

/* MPI moves a non-blocking operation on only inside its own calls. */
static void make_progress(struct ledger *ledger, MPI_Request *request) {
    int is_done;
    charge(ledger, EPOCH_COMPUTE_S);
    MPI_Test(request, &is_done, MPI_STATUS_IGNORE);
    charge(ledger, EPOCH_COMMUNICATION_S);
}

static void step(const struct replica *replica, struct share share, float scale, bool overlaps,
                 struct mlpbench_epoch *tally, struct ledger *ledger) {
    float *update = replica->update.host;
    size_t late = overlaps ? replica->first_count : replica->count;
    MPI_Request early = MPI_REQUEST_NULL;
    replica_second_layer(replica, share, scale, tally);
    charge(ledger, EPOCH_COMPUTE_S);
    if (overlaps)
        MPI_Iallreduce(MPI_IN_PLACE, update + late, (int)(replica->count - late), MPI_FLOAT,
                       MPI_SUM, MPI_COMM_WORLD, &early);
    charge(ledger, EPOCH_COMMUNICATION_S);
    replica_start_first_layer(replica, share);
    make_progress(ledger, &early);
    replica_finish_first_layer(replica, share);
    make_progress(ledger, &early);

    /* Without the barrier, the wait for the slowest rank would pass for communication. */
    MPI_Barrier(MPI_COMM_WORLD);
    charge(ledger, EPOCH_WAITING_S);
    MPI_Allreduce(MPI_IN_PLACE, update, (int)late, MPI_FLOAT, MPI_SUM, MPI_COMM_WORLD);
    if (overlaps)
        MPI_Wait(&early, MPI_STATUS_IGNORE);
    charge(ledger, EPOCH_COMMUNICATION_S);
    replica_apply_update(replica);
}

int epoch_run(const struct replica *replica, uint32_t count, double rate, bool overlaps,
              double sums[EPOCH_SUMS]) {
    const struct mlpbench_job *job = replica->job;
    struct ledger ledger = {sums, MPI_Wtime()};
    struct mlpbench_epoch tally = {0};
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Bcast(replica->order, (int)count, MPI_UINT32_T, 0, MPI_COMM_WORLD);
    charge(&ledger, EPOCH_COMMUNICATION_S);
    replica_send_order(replica, count);
    for (size_t first = 0; first < count; first += job->batch) {
        size_t rows = count - first < job->batch ? count - first : job->batch;
        size_t start = rows * (size_t)rank / job->ranks,
               end = rows * ((size_t)rank + 1) / job->ranks;
        step(replica, (struct share){first + start, end - start}, (float)(-rate / (double)rows),
             overlaps, &tally, &ledger);
    }
    TRY(replica->engine->wait());
    charge(&ledger, EPOCH_COMPUTE_S);
    sums[EPOCH_LOSS] = tally.loss;
    sums[EPOCH_CORRECT] = tally.accuracy;
    MPI_Allreduce(MPI_IN_PLACE, sums, EPOCH_SUMS, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    return MLPBENCH_OK;
}
