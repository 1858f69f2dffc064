# The report's figure: test accuracy on the left and total time on the right, by batch size. Train
# time is drawn too, since the rest of the total does not depend on the batch size.
Name = "batch_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "Test accuracy and total time by batch size".": ".Series
Note = UsualNote
Width = larger(720, 32 + 1.1 * pixels(Title, 15))
Height = 485
set lmargin at screen 70.0 / Width
set rmargin at screen 1 - 80.0 / Width
set tmargin at screen 1 - 121.0 / Height
set bmargin at screen 60.0 / Height
eval SetCaption

stats Data every ::1 using 1 name "Size" nooutput
stats Data every ::1 using 2 name "Accuracy" nooutput
stats Data every ::1 using (larger($5, $8)) name "Total" nooutput

# Both axes get five steps of a round size, so that they share one grid.
TimeStep = round_step((Total_max > 0 ? Total_max : 1) * 1.04 / 5)
Step = 1
while (Step < 20 && ceil(Accuracy_max / Step) * Step - 5 * Step > Accuracy_min) {
    Step = Step == 2 ? 5 : 2 * Step
}
Top = ceil(Accuracy_max / Step) * Step
Top = Top < 5 * Step ? 5 * Step : Top

eval ticks_at(1, 570 / log(1.69 * Size_max / Size_min))
set logscale x
set xrange [Size_min / 1.3:Size_max * 1.3]
set yrange [Top - 5 * Step:Top]
set y2range [0:5 * TimeStep]
set ytics Step nomirror out scale 0.6 textcolor rgb Blue
set y2tics TimeStep nomirror out scale 0.6 textcolor rgb Orange
set border 11
set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6
# Placed by hand, since the SVG terminal would put axis titles off the page.
set label "Batch size" at graph 0.5, screen 16.0 / Height center textcolor rgb Ink
set label "Test accuracy (%)" at screen 20.0 / Width, graph 0.5 center rotate by 90 textcolor rgb Blue
set label "Time (s)" at screen 1 - 18.0 / Width, graph 0.5 center rotate by 90 textcolor rgb Orange
set key at screen 0.5, 1 - 89.0 / Height center top horizontal maxrows 1 Left reverse samplen 3 \
    width 2 font ",12" textcolor rgb Ink

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot for [c = 3:6:3] Data every ::1 using 1:(spread_at(c)):c + 1:c + 2 axes x1y2 with yerrorbars notitle \
            linecolor rgb Orange pointtype -1, \
        Data every ::1 using 1:2 with linespoints title "Test accuracy" \
            linecolor rgb Blue linewidth 2 pointtype 7 pointsize 0.9, \
        Data every ::1 using 1:3 axes x1y2 with linespoints title "Total time" \
            linecolor rgb Orange linewidth 2 pointtype 5 pointsize 0.7, \
        Data every ::1 using 1:6 axes x1y2 with linespoints title "Train time" \
            linecolor rgb Orange linewidth 1.2 dashtype 2 pointtype 4 pointsize 0.7
    unset output
}
