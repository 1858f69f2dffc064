# Test accuracy against train time. The frontier's points are named in a column at the right, each
# as near its own height as the others allow.
Name = "frontier_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "The frontier of time and accuracy"
Note = "Whiskers span the seeds. With one seed they are the time's 95% interval, or the range of too few samples."

stats Data every ::1 using 1 name "Point" nooutput
stats Data every ::1 using (smaller($2, $3 > 0 ? $3 : $2)) name "Quickest" nooutput
stats Data every ::1 using 4 name "Slowest" nooutput
stats Data every ::1 using 6 name "Worst" nooutput
stats Data every ::1 using 7 name "Finest" nooutput
Count = int(Point_max)
array Names[Count]
array Times[Count]
array Scores[Count]
stats Data every ::1 using ($1 > 0 ? (Names[int($1)] = text(8), Times[int($1)] = $2, Scores[int($1)] = $5) : 0) nooutput

Longest = 0
do for [k = 1:Count] { Longest = larger(Longest, pixels(Names[k], 11)) }
Gap = 14.0
Inner = 480.0
Tall = larger(330.0, Gap * Count + 40)
Width = ceil(70 + Inner + 40 + Longest)
Height = ceil(121 + Tall + 60)
eval SetCaption
set margins screen 70.0 / Width, screen (70 + Inner) / Width, screen 60.0 / Height, screen 1 - 121.0 / Height
set border 3
set key at screen (70 + Inner / 2) / Width, 1 - 89.0 / Height center top horizontal maxrows 1 Left reverse samplen 3 \
    width 1 font ",12" textcolor rgb Ink

# Cells far below the frontier would squeeze it.
Lowest = larger(Worst_min, Scores[1] - 0.5 * larger(Scores[Count] - Scores[1], 2))
Others = Rows == Count ? "" : Lowest > Worst_min ? "Other cells (more lie below)" : "Other cells"
Room = 0.07 * larger(Finest_max - Lowest, 1)
Bottom = Lowest - Room
Top = Finest_max + Room
set logscale x
set xrange [Quickest_min / 1.4:Slowest_max * 1.4]
set yrange [Bottom:Top]
eval log_ticks("x", (Slowest_max / Quickest_min) ** 1.7, "")
set ytics nomirror out scale 0.6
eval axis_titles("Train time (s, logarithmic)", "Test accuracy (%)")

# From the top down, a name gives way to the one above, and leaves room for those below.
Y = Tall + Gap
do for [k = Count:1:-1] {
    Y = larger(smaller(Tall * (Scores[k] - Bottom) / (Top - Bottom), Y - Gap), Gap * (k - 1))
    set arrow from Times[k], Scores[k] to graph 1, first Scores[k] nohead back linecolor rgb Rule
    set arrow from graph 1, first Scores[k] to graph 1 + 22 / Inner, Y / Tall nohead back linecolor rgb Grey
    set label "".Names[k] at graph 1 + 26 / Inner, Y / Tall left font font(11) textcolor rgb Ink
}

# Rows come in order of time, so the last accuracy on the frontier is the best so far.
on_frontier(value) = column(1) > 0 ? value : NaN
best_so_far(accuracy) = (Best = column(1) > 0 ? accuracy : Best)

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot Data every ::1 using 2:(column(1) > 0 ? NaN : $5) with points title Others \
            linecolor rgb Grey pointtype 7 pointsize 0.5, \
        Data every ::1 using 2:(best_so_far($5)) with steps notitle linecolor rgb Blue linewidth 1.4, \
        Data every ::1 using 2:(on_frontier(0 * spread_at(2) + $5)):3:4 with xerrorbars notitle linecolor rgb Blue pointtype -1, \
        Data every ::1 using 2:(on_frontier(spread_at(5))):6:7 with yerrorbars notitle linecolor rgb Blue pointtype -1, \
        Data every ::1 using 2:(on_frontier($5)) with points title "The frontier" \
            linecolor rgb Blue pointtype 7 pointsize 0.8
    unset output
}
