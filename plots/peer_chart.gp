# One variant's train time beside the peers', by batch size, with its lead under each point. A 0 in
# the data is a peer that did not run.
Name = "peer_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = (Rows ? Series : "Variants")." beside the peers"
Workload = Rows ? Workload : "No variant, other than the report's, ran beside a peer."
eval SetUsualFrame

# The variant's time is the third column. Each peer's name and time follow. Six peers are drawn.
array Keys[7] = [Series]
array Colours[7] = [Blue, Orange, Green, Faint, Orange, Green, Faint]
array Points[7] = [7, 4, 12, 8, 10, 6, 14]
seconds(k) = column(2 * k + 1) > 0 ? column(2 * k + 1) : NaN

Size_min = Size_max = Least = Most = 1.0
Present = ""
if (Rows > 0) {
    stats Data every ::1 using 1 name "Size" nooutput
    do for [k = 1:int(smaller(7, (Size_columns - 1) / 2))] {
        if (k > 1) { stats Data every ::1::1 using (Key = text(2 * k), 0) nooutput; Keys[k] = Key }
        stats Data every ::1 using 2 * k + 1 nooutput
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
