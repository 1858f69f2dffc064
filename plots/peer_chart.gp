# One variant's train time beside the peers', by batch size, with its lead under each point. A 0 in
# the data is a peer that did not run.
Name = "peer_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = (Rows ? Series : "Variants")." beside the peers"
Workload = Rows ? Workload : "No variant, other than the report's, ran beside a peer."
Width = 720
Height = 470
set margins screen 70.0 / Width, screen 1 - 30.0 / Width, screen 60.0 / Height, screen 1 - 106.0 / Height
eval SetCaption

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
set ytics nomirror out scale 0.6, 0 ("1" 1)
do for [power = -6:5] {
    do for [digit in tick_digits(Most / Least)] {
        set ytics add (sprintf("%.10g", real(digit) * 10.0 ** power) real(digit) * 10.0 ** power)
    }
}
set border 3
set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6
set label "Batch size (× is the lead over the fastest peer)" at graph 0.5, screen 16.0 / Height center textcolor rgb Ink
set label "Train time (s, logarithmic)" at screen 18.0 / Width, graph 0.5 center rotate by 90 textcolor rgb Ink
set key at screen 0.5, 1 - 74.0 / Height center top horizontal maxrows 1 Left reverse samplen 3 \
    width 1 font ",12" textcolor rgb Ink

do for [Format = 1:2] {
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
