# The speed-up table's three ratios as bars, which start from 1 on a logarithmic axis.
Name = "speedup_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

MostRows = 40
Title = "Speed-up over V1".(Rows > MostRows ? sprintf(" (the first %d of %d rows)", MostRows, Rows) : "")
Rows = Rows > MostRows ? MostRows : Rows
array Labels[Rows + 1]
Longest = 0
Least = 1.0
Most = 2.0
if (Rows > 0) {
    stats Data every ::1::Rows using (Labels[$0 + 1] = strcol(1).", batch ".strcol(2), \
        Longest = strlen(Labels[$0 + 1]) > Longest ? strlen(Labels[$0 + 1]) : Longest, \
        sum [c = 3:5] (strcol(c) eq "nan" ? 0 : (x = real(strcol(c)), \
            Least = x < Least ? x : Least, Most = x > Most ? x : Most))) nooutput
}

LabelWidth = 24 + 6.6 * Longest
Width = ceil(LabelWidth) + 580
Height = 160 + 50 * (Rows + (Rows == 0))
set lmargin at screen (LabelWidth + 8) / Width
set rmargin at screen 1 - 20.0 / Width
set tmargin at screen 1 - 106.0 / Height
set bmargin at screen 54.0 / Height
eval SetCaption

# Room for the numbers at the ends of the bars.
Room = (Most / Least) ** 0.13
set logscale x
set xrange [Least < 1 ? Least / Room : 1 / Room ** 0.15:Most * Room]
set yrange [Rows + (Rows == 0) - 0.5:-0.5]
set xtics nomirror out scale 0.6, 0 ("1×" 1)
do for [power = -4:7] {
    do for [digit in (Most / Least > 2000 ? "1" : Most / Least > 8 ? "1 2 5" : "1 1.5 2 3 4 5 7")] {
        set xtics add (sprintf("%.10g×", real(digit) * 10.0 ** power) real(digit) * 10.0 ** power)
    }
}
unset ytics
set border 1
set grid xtics linetype 1 linecolor rgb Rule linewidth 0.6
set xlabel "Times as fast as V1 (logarithmic)" textcolor rgb Ink
set arrow from 1, graph 0 to 1, graph 1 nohead front linecolor rgb Ink
do for [row = 1:Rows] {
    set label Labels[row] at screen LabelWidth / Width, first row - 1 right textcolor rgb Ink
}

array Colours[3] = [Grey, Orange, Blue]
array Keys[3] = ["Published", "Ours, the report's way (total time, V1 at batch 1)", \
                 "Ours, same work (train time, same batch)"]
array KeyLeft[3] = [16.0, 106.0, 402.0]
do for [k = 1:3] {
    set object rectangle from screen KeyLeft[k] / Width, 1 - 90.0 / Height \
        to screen (KeyLeft[k] + 11) / Width, 1 - 79.0 / Height \
        fillcolor rgb Colours[k] fillstyle solid noborder noclip
    set label Keys[k] at screen (KeyLeft[k] + 16) / Width, 1 - 84.0 / Height left font font(12) textcolor rgb Ink
}
unset key

middle(k) = $0 + (k - 2) * 0.27
number(x) = sprintf(x >= 100 ? "%.0f×" : x >= 10 ? "%.1f×" : "%.2f×", x)
do for [Format = 1:2] {
    eval OpenPicture
    if (Rows == 0) {
        plot -1
    } else {
        plot 1 / 0, for [k = 1:3] Data every ::1::Rows \
                using (1):(middle(k)):(1):(column(k + 2)):(middle(k) - 0.12):(middle(k) + 0.12) \
                with boxxyerror fillstyle solid noborder linecolor rgb Colours[k], \
            for [k = 1:3] Data every ::1::Rows \
                using (column(k + 2) < 1 ? 1 : column(k + 2)):(middle(k)):(number(column(k + 2))) \
                with labels left offset 0.4, 0 font font(11) textcolor rgb Ink
    }
    unset output
}
