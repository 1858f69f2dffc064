# Test accuracy against train time. The frontier's points have the numbers of frontier_table.
Name = "frontier_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "The frontier of time and accuracy"
eval SetUsualFrame

stats Data every ::1 using 1 name "Time" nooutput
stats Data every ::1 using 2 name "Accuracy" nooutput
Room = 0.07 * larger(Accuracy_max - Accuracy_min, 1)
set logscale x
set xrange [Time_min / 1.4:Time_max * 1.4]
set yrange [Accuracy_min - Room:Accuracy_max + Room]
eval log_ticks("x", Time_max / Time_min, "")
set ytics nomirror out scale 0.6
eval axis_titles("Train time (s, logarithmic)", "Test accuracy (%)")

# Rows come in order of time, so the last accuracy on the frontier is the best so far.
on_frontier(value) = column(3) > 0 ? value : NaN
best_so_far(accuracy) = (Best = column(3) > 0 ? accuracy : Best)
# A number is left out where it would run into the one before.
across(time) = log(time / Time_min) / log(2 * Time_max / Time_min) * Width
upward(accuracy) = (accuracy - Accuracy_min) / (16 * Room) * Height
is_apart(x, y) = x - LastX > 20 || y - LastY > 18 ? (LastX = x, LastY = y, 1) : 0

do for [Format = 1:|Formats|] {
    eval OpenPicture
    LastX = LastY = -Width
    plot Data every ::1 using 1:(column(3) > 0 ? NaN : $2) with points title "Other cells" \
            linecolor rgb Grey pointtype 7 pointsize 0.6, \
        Data every ::1 using 1:(best_so_far($2)) with steps notitle linecolor rgb Blue linewidth 1.4, \
        Data every ::1 using 1:(on_frontier($2)) with points title "The frontier" \
            linecolor rgb Blue pointtype 7 pointsize 0.9, \
        Data every ::1 using 1:2:(column(3) > 0 && is_apart(across($1), upward($2)) ? strcol(3) : "") \
            with labels right offset -0.5, 0.5 font bold(12) textcolor rgb Blue notitle
    unset output
}
