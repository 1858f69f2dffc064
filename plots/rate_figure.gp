# Test accuracy by learning rate, with a curve for each batch size and a ring at its best rate.
Name = "rate_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

stats Data every ::1 using 1 name "Curve" nooutput
stats Data every ::1 using 3 name "Rate" nooutput
stats Data every ::1 using 5 name "Deviation" nooutput
stats Data every ::1 using ($4 - $5) name "Low" nooutput
stats Data every ::1 using ($4 + $5) name "High" nooutput
stats Data every ::1 using ($6 > 0 ? $4 : NaN) name "Best" nooutput
Curves = int(Curve_max)
array Keys[Curves]
stats Data every ::1 using ($6 > 0 ? (Keys[int($1)] = "batch ".strcol(2).": best ".strcol(3), 0) : 0) nooutput

# A rate that is far too high or low would flatten the rest.
Floor = larger(Low_min, Best_min - 3 * larger(100 - Best_min, 1))
Title = Series.": test accuracy by learning rate"
Note = (Deviation_max > 0 ? "Points are means over the seeds, ± their standard deviation. " : "") \
    ."Rates that diverge are left out.".(Floor > Low_min ? " More lie below." : "")
eval SetUsualFrame
Width = 860
unset label
eval SetCaption
set margins screen 80.0 / Width, screen 1 - 200.0 / Width, screen 60.0 / Height, screen 1 - 95.0 / Height
set key at screen 1 - 190.0 / Width, 1 - 95.0 / Height left top vertical maxrows auto Left reverse samplen 2 \
    width 0 spacing 1.1
set logscale x
set xrange [Rate_min / 1.3:Rate_max * 1.3]
Room = larger((High_max - Floor) / 20, 0.1)
set yrange [Floor - Room:High_max + Room]
set ytics nomirror out scale 0.6
eval log_ticks("x", 8 * Rate_max / Rate_min, "")
eval axis_titles("learning_rate (logarithmic)", "Test accuracy (%)")
of_curve(k) = column(1) == k ? column(4) : NaN

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot for [k = 1:Curves] Data every ::1 using 3:($5 > 0 ? of_curve(k) : NaN):5 with yerrorbars notitle \
            linecolor rgb Colours[k] pointtype -1, \
        for [k = 1:Curves] Data every ::1 using 3:(of_curve(k)) with linespoints title Keys[k] \
            linecolor rgb Colours[k] linewidth 1.5 pointtype Points[k] pointsize 0.6, \
        for [k = 1:Curves] Data every ::1 using 3:($6 > 0 ? of_curve(k) : NaN) with points notitle \
            linecolor rgb Colours[k] pointtype 6 pointsize 1.7
    unset output
}
