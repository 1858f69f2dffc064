# Speed-up and efficiency by the number of ranks, side by side. Needs Name, Shared and Title.
load Shared."style.gp"
load Shared."caption.gp"

stats Data every ::1 using 1 name "Curve" nooutput
stats Data every ::1 using 3 name "Ranks" nooutput
stats Data every ::1 using 8 name "Slowest" nooutput
stats Data every ::1 using 9 name "Speedup" nooutput
stats Data every ::1 using (100 * $9 / $3) name "Efficiency" nooutput
stats Data every ::1 using 6 name "Enough" nooutput
Curves = int(Curve_max)
array Keys[Curves]
stats Data every ::1 using (Keys[int($1)] = text(2), 0) nooutput

Note = UsualNote
Width = 860
Foot = 74.0 + 19 * ((Curves + 3) / 2)
Height = 375 + Foot

do for [k = 1:Curves] {
    set style line k linecolor rgb Colours[k] linewidth 1.5 pointtype Points[k] pointsize 0.8
}
of_curve(k, c) = column(1) == k ? column(c) : NaN

set logscale x 2
set xrange [1 / 1.1:Ranks_max * 1.1]
set xtics 2 nomirror out scale 0.6, 0 format "%.0f"
set border 3
set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6
SetPanel = 'set margins screen Left / Width, screen (Left + 330) / Width, screen Foot / Height, screen 1 - 99.0 / Height; \
    set label "Ranks" at graph 0.5, screen (Foot - 40) / Height center textcolor rgb Ink; \
    set label Measure at screen (Left - 50) / Width, graph 0.5 center rotate by 90 textcolor rgb Ink'

do for [Format = 1:|Formats|] {
    eval OpenPicture
    set multiplot
    unset label
    eval SetCaption
    Left = 70.0
    Measure = "Speed-up (logarithmic)"
    eval SetPanel
    set key at screen 50.0 / Width, (Foot - 58) / Height left top vertical maxrows (Curves + 3) / 2 \
        Left reverse samplen 2 font ",12" textcolor rgb Ink
    set logscale y
    set yrange [Slowest_min / 1.1:larger(Speedup_max, Ranks_max) * 1.1]
    eval log_ticks("y", larger(Speedup_max, Ranks_max) / Slowest_min, "×")
    plot for [k = 1:Curves] Data every ::1 using 3:(0 * of_curve(k, 4) + spread_at(7)):8:9 with yerrorbars \
            linestyle k linewidth 1 pointtype -1 notitle, \
        for [k = 1:Curves] Data every ::1 using 3:(of_curve(k, 4)) with linespoints linestyle k title Keys[k], \
        x title "Ideal" linecolor rgb Grey dashtype 2, \
        for [k = 1:Enough_max] Data every ::1 using 3:($6 > 0 ? $4 : NaN) with points \
            title "More ranks do not pay" linecolor rgb Ink pointtype 6 pointsize 1.8

    unset label
    unset key
    Left = 500.0
    Measure = "Efficiency (%)"
    eval SetPanel
    unset logscale y
    set yrange [0:larger(Efficiency_max, 100) * 1.05]
    unset ytics
    set ytics autofreq nomirror out scale 0.6 textcolor rgb Ink
    plot for [k = 1:Curves] Data every ::1 using 3:(0 * spread_at(7) + of_curve(k, 5)):(100 * $8 / $3):(100 * $9 / $3) \
            with yerrorbars linestyle k linewidth 1 pointtype -1, \
        for [k = 1:Curves] Data every ::1 using 3:(of_curve(k, 5)) with linespoints linestyle k
    unset multiplot
    unset output
}
