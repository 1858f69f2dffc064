# One variant's train time beside the peers', by batch size, with its lead under each point. A 0 in
# the data is a peer that did not run.
Name = "peer_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = (Rows ? Series : "Variants")." beside the peers"
Workload = Rows ? Workload : "No variant, other than the report's, ran beside a peer."
eval SetUsualFrame

# The data's columns from the third on. The peers are in the order of harness/report/contest.c.
array Keys[4] = [Series, "jax", "openblas", "pytorch"]
array Colours[4] = [Blue, Orange, Faint, Green]
array Points[4] = [7, 4, 8, 12]
seconds(k) = column(k + 2) > 0 ? column(k + 2) : NaN

Size_min = Size_max = Least = Most = 1.0
Present = ""
if (Rows > 0) {
    stats Data every ::1 using 1 name "Size" nooutput
    do for [k = 1:4] {
        stats Data every ::1 using k + 2 nooutput
        if (STATS_max > 0) {
            stats Data every ::1 using (seconds(k)) nooutput
            Least = k == 1 ? STATS_min : smaller(Least, STATS_min)
            Most = k == 1 ? STATS_max : larger(Most, STATS_max)
            Present = Present.sprintf(" %d", k)
        }
    }
}

set logscale x 2
set logscale y
set xrange [Size_min / 1.5:Size_max * 1.5]
set yrange [Least / (2 * Most / Least) ** 0.13:Most * 1.3]
set xtics 2 nomirror out scale 0.6, 0 format "%.0f"
eval log_ticks("y", Most / Least, "")
eval axis_titles("Batch size (× is the lead over the fastest peer)", "Train time (s, logarithmic)")

do for [Format = 1:|Formats|] {
    eval OpenPicture
    if (Rows == 0) {
        plot 1e-9 notitle
    } else {
        plot for [k in Present] Data every ::1 using 1:(seconds(int(k))) with linespoints \
                title Keys[int(k)] linecolor rgb Colours[int(k)] linewidth (k eq "1" ? 2.4 : 1.4) \
                pointtype Points[int(k)] pointsize 0.9, \
            Data every ::1 using 1:3:(times($2)) with labels \
                offset 0, -0.9 font bold(12) textcolor rgb Blue notitle
    }
    unset output
}
