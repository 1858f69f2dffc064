# Training loss and accuracy by epoch, side by side, with a curve for each batch size and rate.
Name = "curve_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "Learning curves"
Machine = "Each curve is one cell. Curves with the same ratio of rate to batch size may coincide."
Width = 900
Height = 430

stats Data every ::1 using 1 name "Curve" nooutput
stats Data every ::1 using 4 name "Epoch" nooutput
stats Data every ::1 using 5 name "Loss" nooutput
stats Data every ::1 using 6 name "Accuracy" nooutput
Curves = int(Curve_max)
array Keys[Curves]
stats Data every ::1 using (Keys[int($1)] = "batch ".strcol(2).", rate ".strcol(3), 0) nooutput

do for [k = 1:Curves] {
    set style line k linecolor rgb Colours[k] linewidth 1.5 \
        pointtype Points[k] pointsize 0.7 pointinterval ceil(Epoch_max / 12)
}
of_curve(k, c) = column(1) == k ? column(c) : NaN

set xrange [0.8:Epoch_max + 0.2]
set xtics round_step(larger(Epoch_max / 8, 1)) nomirror out scale 0.6
set border 3
set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6
SetPanel = 'set margins screen Left / Width, screen (Left + 280) / Width, screen 56.0 / Height, screen 1 - 84.0 / Height; \
    set label "Epoch" at graph 0.5, screen 16.0 / Height center textcolor rgb Ink; \
    set label Measure at screen (Left - 50) / Width, graph 0.5 center rotate by 90 textcolor rgb Ink'

do for [Format = 1:|Formats|] {
    eval OpenPicture
    set multiplot
    unset label
    eval SetCaption
    Left = 70.0
    Measure = "Training loss (logarithmic)"
    eval SetPanel
    unset key
    set logscale y
    set yrange [Loss_min / 1.15:Loss_max * 1.15]
    eval log_ticks("y", Loss_max / Loss_min, "")
    plot for [k = 1:Curves] Data every ::1 using 4:(of_curve(k, 5)) with linespoints linestyle k

    unset label
    Left = 430.0
    Measure = "Training accuracy (%)"
    eval SetPanel
    set key at screen 720.0 / Width, 1 - 84.0 / Height left top vertical Left reverse samplen 2 \
        spacing 1.1 font ",12" textcolor rgb Ink
    unset logscale y
    set yrange [Accuracy_min - 1:smaller(Accuracy_max + 1, 100.5)]
    unset ytics
    set ytics autofreq nomirror out scale 0.6 textcolor rgb Ink
    plot for [k = 1:Curves] Data every ::1 using 4:(of_curve(k, 6)) with linespoints linestyle k title Keys[k]
    unset multiplot
    unset output
}
