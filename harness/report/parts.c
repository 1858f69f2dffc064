#include "report/parts.h"

#include "base/memory.h"
#include "report/ablations.h"
#include "report/all_cells.h"
#include "report/batch_sizes.h"
#include "report/curves.h"
#include "report/frontier.h"
#include "report/machines.h"
#include "report/offload.h"
#include "report/peers.h"
#include "report/precisions.h"
#include "report/predictions.h"
#include "report/profiles.h"
#include "report/ranks.h"
#include "report/scaling.h"
#include "report/speedup.h"
#include "report/storage.h"
#include "report/targets.h"
#include "report/trials.h"
#include "report/tuning.h"

enum { MAIN = PART_ALWAYS | PART_OMISSIONS, PRINTED = PART_IN_SWEEP | PART_IN_RUN };

#define TABLE(name, section, flags, make)                                                          \
    { name, section, flags, make, NULL, NULL }
#define FIGURE(name, section, flags, write, description)                                           \
    { name, section, flags, NULL, write, description }

const struct part parts[] = {
    TABLE("machine_table", "Machine", 0, machines_table),
    TABLE("side_by_side_table", "Machine", PART_IN_SWEEP, machines_side_by_side_table),
    FIGURE("speedup_chart", "Speed-up", PART_ALWAYS, speedup_write_chart_data,
           "Bars of each variant's speed-up over V1"),
    TABLE("speedup_table", "Speed-up", MAIN | PART_IN_SWEEP, speedup_table),
    FIGURE("batch_figure", "Batch size", PART_ALWAYS, batch_sizes_write_figure_data,
           "Test accuracy and time by batch size"),
    TABLE("batch_table", "Batch size", MAIN | PART_IN_SWEEP, batch_sizes_table),
    TABLE("precision_table", "Precision", 0, precisions_table),
    FIGURE("peer_chart", "Peers", PART_ALWAYS, peers_write_chart_data,
           "Train time beside the peers', by batch size"),
    TABLE("peer_table", "Peers", MAIN | PRINTED, peers_table),
    TABLE("profile_table", "Profiles", PRINTED, profiles_summary_table),
    TABLE("gpu_table", "Profiles", PRINTED, profiles_gpu_table),
    TABLE("api_table", "Profiles", PRINTED, profiles_api_table),
    TABLE("range_table", "Profiles", PART_IN_RUN, profiles_range_table),
    TABLE("ablation_table", "Ablations", PRINTED, ablations_table),
    TABLE("loading_table", "Ablations", PRINTED, ablations_loading_table),
    TABLE("tuning_table", "Ablations", PRINTED, tuning_gain_table),
    TABLE("storage_table", "Ablations", PRINTED, storage_table),
    FIGURE("strong_figure", "Ranks", 0, ranks_write_strong_data,
           "Speed-up and efficiency by the number of ranks, for a fixed batch"),
    TABLE("strong_table", "Ranks", PRINTED, ranks_strong_table),
    FIGURE("weak_figure", "Ranks", 0, ranks_write_weak_data,
           "Speed-up and efficiency by the number of ranks, for a fixed batch on each"),
    TABLE("weak_table", "Ranks", PRINTED, ranks_weak_table),
    TABLE("offload_table", "Remote offloading", PRINTED, offload_table),
    FIGURE("curve_figure", "Learning curves", 0, curves_write_figure_data,
           "Training loss and accuracy by epoch, for each batch size and rate"),
    FIGURE("frontier_figure", "Time to accuracy", 0, frontier_write_figure_data,
           "Test accuracy against train time, with the frontier's points numbered"),
    TABLE("frontier_table", "Time to accuracy", 0, frontier_table),
    TABLE("target_table", "Time to accuracy", PRINTED, targets_table),
    TABLE("scaling_table", "Time to accuracy", PRINTED, scaling_table),
    TABLE("seed_table", "Time to accuracy", PRINTED, trials_table),
    FIGURE("prediction_figure", "Predictions", 0, predictions_write_figure_data,
           "Predicted against measured train time, for held-out cells"),
    TABLE("prediction_table", "Predictions", 0, predictions_report_table),
    TABLE("untimed_table", "Cells that did not run", 0, all_cells_untimed_table),
    TABLE("cell_table", "All cells", MAIN | PART_FOLDED, all_cells_table),
};
const size_t part_count = COUNT_OF(parts);
