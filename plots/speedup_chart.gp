# The speed-up table's three ratios as bars, which start from 1 on a logarithmic axis. A 0 in the
# data is a ratio that is not known.
Name = "speedup_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

MostRows = 40
Title = "Speed-up over V1".(Rows > MostRows ? sprintf(" (the first %d of %d rows)", MostRows, Rows) : "")
Rows = Rows > MostRows ? MostRows : Rows
array Labels[Rows + 1]
array Ratios[3 * Rows + 1]
ratio(row, k) = Ratios[3 * (row - 1) + k]
if (Rows > 0) {
    stats Data every ::1::Rows using (Labels[$0 + 1] = text(1).", batch ".strcol(2), 0) nooutput
    do for [k = 1:3] {
        stats Data every ::1::Rows using (Ratios[3 * $0 + k] = real(strcol(k + 2)), 0) nooutput
    }
}
Longest = 0
Least = 1.0
Most = 2.0
do for [row = 1:Rows] {
    Longest = larger(Longest, pixels(Labels[row], FontSize))
    do for [k = 1:3] {
        Least = ratio(row, k) > 0 ? smaller(Least, ratio(row, k)) : Least
        Most = larger(Most, ratio(row, k))
    }
}

LabelWidth = 16 + Longest
Width = ceil(LabelWidth) + 600
Height = 170 + 52 * (Rows + (Rows == 0))
set lmargin at screen (LabelWidth + 8) / Width
set rmargin at screen 1 - 20.0 / Width
set tmargin at screen 1 - 106.0 / Height
set bmargin at screen 64.0 / Height
eval SetCaption

# Room for the numbers at the ends of the bars.
Room = (Most / Least) ** 0.13
set logscale x
set xrange [Least < 1 ? Least / Room ** 0.25 : 1:Most * Room]
set yrange [Rows + (Rows == 0) - 0.5:-0.5]
eval log_ticks("x", Most / Least, "×")
unset ytics
set border 1
set grid xtics linetype 1 linecolor rgb Rule linewidth 0.6
set label "Times as fast as V1 (logarithmic)" at graph 0.5, screen 18.0 / Height center textcolor rgb Ink
set arrow from 1, graph 0 to 1, graph 1 nohead front linecolor rgb Ink
do for [row = 1:Rows] {
    set label "".Labels[row] at screen LabelWidth / Width, first row - 1 right textcolor rgb Ink
}

array Colours[3] = [Grey, Orange, Blue]
array Keys[3] = ["Published", "Ours, the report's way (total time, V1 at batch 1)", \
                 "Ours, same work (train time, same batch)"]
array KeyLeft[3] = [16.0, 106.0, 402.0]
do for [k = 1:3] {
    set object rectangle from screen KeyLeft[k] / Width, 1 - 90.0 / Height \
        to screen (KeyLeft[k] + 11) / Width, 1 - 79.0 / Height \
        fillcolor rgb Colours[k] fillstyle solid noborder noclip
    set label "".Keys[k] at screen (KeyLeft[k] + 16) / Width, 1 - 84.0 / Height left font font(12) textcolor rgb Ink
}
unset key

do for [row = 1:Rows] {
    Middle = row - 1 - 0.26 * (1 + sum [k = 1:3] (ratio(row, k) > 0)) / 2.0
    do for [k = 1:3] {
        Ratio = ratio(row, k)
        if (Ratio > 0) {
            Middle = Middle + 0.26
            # A ratio of 1 still gets a sliver, to show its colour.
            End = larger(Ratio, Room ** 0.04)
            set object rectangle from smaller(Ratio, 1), Middle - 0.115 to End, Middle + 0.115 \
                front fillcolor rgb Colours[k] fillstyle solid noborder
            set label "".times(Ratio) at End, Middle left offset 0.4, 0 front \
                font font(11) textcolor rgb Ink
        }
    }
}

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot -1
    unset output
}
