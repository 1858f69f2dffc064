/* An ordinary OpenMP program: nothing here knows whether its device is in this machine. The data
 * and the weights stay on the device, and an epoch sends only its order. */
#include "common/hooks.h"
#include "regions.h"

#include <omp.h>
#include <openacc.h>
#include <stdlib.h>
#include <string.h>

enum { EVALUATED_ROWS = 1024, MOST_ALLOCATIONS = 16 };

struct trainer {
    const struct mlpbench_job *job;
    struct network network;
    size_t first_count, count; /* of the weights, which are one allocation */
    uint8_t *train_pixels, *test_pixels;
    uint32_t *labels, *order, *predictions;
    void *allocations[MOST_ALLOCATIONS];
    size_t allocation_count, allocated_bytes;

    float *host_weights;
    double *host_tallies;
};

int variant_probe(const struct mlpbench_services *services) {
    return omp_get_num_devices() > 0
               ? MLPBENCH_OK
               : services->decline("no GPU: OpenMP finds none that it can use");
}

static int copy(const struct trainer *self, void *to, const void *from, size_t bytes,
                bool inwards) {
    int device = omp_get_default_device(), host = omp_get_initial_device();
    if (omp_target_memcpy(to, from, bytes, 0, 0, inwards ? device : host, inwards ? host : device))
        return self->job->services->fail("cannot copy %zu bytes to or from the device", bytes);
    return MLPBENCH_OK;
}

/* `pointer` is the address of a pointer. `content` may be NULL. */
static int allocate(struct trainer *self, void *pointer, size_t bytes, const void *content) {
    void *memory = omp_target_alloc(bytes, omp_get_default_device());
    if (!memory)
        return self->job->services->fail("the device has no room for %zu more bytes", bytes);
    memcpy(pointer, &memory, sizeof memory);
    self->allocations[self->allocation_count++] = memory;
    self->allocated_bytes += bytes;
    self->job->services->report_metric("peak_device_bytes", (double)self->allocated_bytes);
    return content ? copy(self, memory, content, bytes, true) : MLPBENCH_OK;
}

static int allocate_all(struct trainer *self) {
    const struct mlpbench_job *job = self->job;
    struct network *network = &self->network;
    size_t rows = job->batch > EVALUATED_ROWS ? job->batch : EVALUATED_ROWS;
    size_t train_count = job->train_count, test_count = job->test_count;
    TRY(allocate(self, &self->train_pixels, train_count * job->inputs, job->train_pixels));
    TRY(allocate(self, &self->test_pixels, test_count * job->inputs, job->test_pixels));
    TRY(allocate(self, &self->labels, train_count * sizeof(uint32_t), job->train_labels));
    TRY(allocate(self, &self->order, train_count * sizeof(uint32_t), NULL));
    TRY(allocate(self, &self->predictions, test_count * sizeof(uint32_t), NULL));
    TRY(allocate(self, &network->w1, self->count * sizeof(float), NULL));
    TRY(allocate(self, &network->activations, rows * job->hidden * sizeof(float), NULL));
    TRY(allocate(self, &network->hidden_errors, rows * job->hidden * sizeof(float), NULL));
    TRY(allocate(self, &network->logits, rows * job->classes * sizeof(float), NULL));
    TRY(allocate(self, &network->errors, rows * job->classes * sizeof(float), NULL));
    TRY(allocate(self, &network->tallies, job->batch * sizeof(double[2]), NULL));
    network->w2 = network->w1 + self->first_count;
    return MLPBENCH_OK;
}

/* OpenMP has no call for a device's name. OpenACC has, where it can see the device, but libgomp
 * dies if OpenMP has started that device first. */
static const char *device_name(void) {
    int device = omp_get_default_device();
    const char *name = device < acc_get_num_devices(acc_device_nvidia)
                           ? acc_get_property_string(device, acc_device_nvidia, acc_property_name)
                           : NULL;
    return name ? name : "an OpenMP device";
}

int variant_create(const struct mlpbench_job *job, void **context) {
    job->services->report_fact("device", device_name());
    if (!regions_are_offloaded())
        return job->services->decline("its regions ran on the CPU, and not on a GPU");
    struct trainer *self = *context = calloc(1, sizeof *self);
    if (!self)
        return job->services->fail("out of host memory");
    self->job = job;
    self->network =
        (struct network){.inputs = job->inputs, .hidden = job->hidden, .classes = job->classes};
    self->first_count = ((size_t)job->inputs + 1) * job->hidden;
    self->count = self->first_count + ((size_t)job->hidden + 1) * job->classes;
    self->host_weights = calloc(self->count, sizeof(float));
    self->host_tallies = calloc(job->batch, sizeof(double[2]));
    if (!self->host_weights || !self->host_tallies)
        return job->services->fail("out of host memory");
    return allocate_all(self);
}

static void move(float *ours, double *theirs, bool inwards) {
    if (inwards)
        *ours = (float)*theirs;
    else
        *theirs = *ours;
}

static void rearrange(const struct trainer *self, const struct mlpbench_weights *weights,
                      bool inwards) {
    size_t inputs = self->job->inputs, hidden = self->job->hidden;
    float *w1 = self->host_weights, *w2 = w1 + self->first_count;
    for (size_t h = 0; h < hidden; h++)
        for (size_t i = 0; i <= inputs; i++)
            move(&w1[i * hidden + h], i < inputs ? &weights->w1[h * inputs + i] : &weights->b1[h],
                 inwards);
    for (size_t c = 0; c < self->job->classes; c++)
        for (size_t h = 0; h <= hidden; h++)
            move(w2++, h < hidden ? &weights->w2[c * hidden + h] : &weights->b2[c], inwards);
}

int variant_set_weights(void *context, const struct mlpbench_weights *weights) {
    const struct trainer *self = context;
    rearrange(self, weights, true);
    return copy(self, self->network.w1, self->host_weights, self->count * sizeof(float), true);
}

int variant_get_weights(void *context, struct mlpbench_weights *weights) {
    const struct trainer *self = context;
    TRY(copy(self, self->host_weights, self->network.w1, self->count * sizeof(float), false));
    rearrange(self, weights, false);
    return MLPBENCH_OK;
}

int variant_train_epoch(void *context, const uint32_t *order, uint32_t count, double rate,
                        struct mlpbench_epoch *epoch) {
    const struct trainer *self = context;
    size_t most = self->job->batch, tally_bytes = most * sizeof(double[2]);
    memset(self->host_tallies, 0, tally_bytes);
    TRY(copy(self, self->network.tallies, self->host_tallies, tally_bytes, true));
    TRY(copy(self, self->order, order, count * sizeof *order, true));
    for (size_t first = 0; first < count; first += most) {
        struct batch batch = {self->train_pixels, self->labels, self->order + first,
                              .rows = count - first < most ? count - first : most};
        regions_find_errors(self->network, batch, (float)(-rate / (double)batch.rows));
        regions_update(self->network, batch);
    }
    TRY(copy(self, self->host_tallies, self->network.tallies, tally_bytes, false));
    epoch->loss = epoch->accuracy = 0;
    for (size_t row = 0; row < most; row++) {
        epoch->loss += self->host_tallies[2 * row];
        epoch->accuracy += self->host_tallies[2 * row + 1];
    }
    epoch->loss /= count;
    epoch->accuracy /= count;
    return MLPBENCH_OK;
}

int variant_evaluate(void *context, uint32_t *predictions) {
    const struct trainer *self = context;
    size_t count = self->job->test_count;
    for (size_t first = 0; first < count; first += EVALUATED_ROWS)
        regions_predict(self->network,
                        (struct batch){self->test_pixels + first * self->job->inputs,
                                       .predictions = self->predictions + first,
                                       .rows = count - first < EVALUATED_ROWS ? count - first
                                                                              : EVALUATED_ROWS});
    return copy(self, predictions, self->predictions, count * sizeof *predictions, false);
}

void variant_destroy(void *context) {
    struct trainer *self = context;
    while (self->allocation_count > 0)
        omp_target_free(self->allocations[--self->allocation_count], omp_get_default_device());
    free(self->host_weights);
    free(self->host_tallies);
    free(self);
}
