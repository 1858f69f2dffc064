# One variant's train time beside the peers', by batch size, with its lead under each point. A 0 in
# the data is a peer that did not run.
Name = "peer_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = Series." beside the peers"
Note = UsualNote
eval SetUsualFrame

# After the batch and the lead, the variant and each peer have a name, a time and its whiskers.
array Keys[7]
array Points[7] = [7, 4, 12, 8, 10, 6, 14]
seconds(k) = column(4 * k) > 0 ? column(4 * k) : NaN

stats Data every ::1 using 1 name "Size" nooutput
Present = ""
do for [k = 1:(Size_columns - 2) / 4] {
    stats Data every ::1 using 4 * k nooutput
    if (STATS_max > 0 && words(Present) < 7) {
        stats Data every ::1::1 using (Keys[words(Present) + 1] = text(4 * k - 1), 0) nooutput
        stats Data every ::1 using (0 * seconds(k) + column(4 * k + 1)) nooutput
        Least = k == 1 ? STATS_min : smaller(Least, STATS_min)
        stats Data every ::1 using 4 * k + 2 nooutput
        Most = k == 1 ? STATS_max : larger(Most, STATS_max)
        Present = Present.sprintf(" %d", k)
    }
}
Least = Least > 0 ? Least : Most / 10
place(n) = int(word(Present, n))

eval ticks_at(1, 620 / log(2.25 * Size_max / Size_min))
set logscale x
set logscale y
set xrange [Size_min / 1.5:Size_max * 1.5]
set yrange [Least / (2 * Most / Least) ** 0.13:Most * 1.3]
eval log_ticks("y", Most / Least, "")
eval axis_titles("Batch size (× is the lead over the fastest peer)", "Train time (s, logarithmic)")

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot for [n = 1:words(Present)] Data every ::1 using 1:(spread_at(4 * place(n))):4 * place(n) + 1:4 * place(n) + 2 \
            with yerrorbars notitle linecolor rgb Colours[n] pointtype -1, \
        for [n = 1:words(Present)] Data every ::1 using 1:(seconds(place(n))) with linespoints \
            title Keys[n] linecolor rgb Colours[n] linewidth (n == 1 ? 2.4 : 1.4) pointtype Points[n] pointsize 0.8, \
        Data every ::1 using 1:(Rows > 1 ? $5 : $4):(times($2)) with labels offset (Rows > 1 ? 0 : 4), (Rows > 1 ? -0.9 : 0) \
            font bold(12) textcolor rgb Blue notitle
    unset output
}
