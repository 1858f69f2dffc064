# The speed-up table's three ratios as bars, which start from 1 on a logarithmic axis. A 0 in the
# data is a ratio that is not known.
Name = "speedup_chart"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

MostRows = 40
Note = "Whiskers are 95% intervals, or the range of too few samples. One sample gives none."
Title = "Speed-up over ".Series.(Rows > MostRows ? sprintf(" (the first %d of %d rows)", MostRows, Rows) : "")
Rows = Rows > MostRows ? MostRows : Rows
array Labels[Rows + 1]
array Figures[9 * Rows]
figure(row, k, part) = Figures[9 * (row - 1) + 3 * (k - 1) + part]
ratio(row, k) = figure(row, k, 1)
stats Data every ::1::Rows using (Labels[$0 + 1] = text(1).", batch ".strcol(2), 0) nooutput
do for [c = 1:9] {
    stats Data every ::1::Rows using (Figures[9 * $0 + c] = real(strcol(c + 2)), 0) nooutput
}
Longest = 0
Least = 1.0
Most = 2.0
array Used[3] = [0, 0, 0]
do for [row = 1:Rows] {
    Longest = larger(Longest, pixels(Labels[row], FontSize))
    do for [k = 1:3] {
        Least = ratio(row, k) > 0 ? smaller(Least, figure(row, k, 2)) : Least
        Most = larger(Most, figure(row, k, 3))
        Used[k] = Used[k] || ratio(row, k) > 0
    }
}

# Each row is as tall as its bars need. The y axis counts pixels.
Bar = 13.0
row_height(row) = 12 + Bar * (sum [k = 1:3] (ratio(row, k) > 0))
Tall = sum [row = 1:Rows] row_height(row)
LabelWidth = 16 + Longest
Width = larger(ceil(LabelWidth) + 560, 720)
Height = ceil(185 + Tall)
set lmargin at screen (LabelWidth + 8) / Width
set rmargin at screen 1 - 20.0 / Width
set tmargin at screen 1 - 121.0 / Height
set bmargin at screen 64.0 / Height
eval SetCaption

# Room for the numbers at the ends of the bars.
Room = (Most / Least) ** 0.13
set logscale x
set xrange [Least < 1 ? Least / Room ** 0.25 : 1:Most * Room]
set yrange [Tall:0]
eval log_ticks("x", Most / Least, "×")
unset ytics
set border 1
set grid xtics linetype 1 linecolor rgb Rule linewidth 0.6
set label "Times as fast as ".Series." (logarithmic)" at graph 0.5, screen 18.0 / Height center textcolor rgb Ink
set arrow from 1, graph 0 to 1, graph 1 nohead front linecolor rgb Ink

array Colours[3] = [Grey, Orange, Blue]
array Keys[3] = ["Published", "Report's way (total time, V1 at batch 1)", "Same work (train time, same batch)"]
KeyLeft = 16.0
do for [k = 1:3] {
    if (!Used[k]) { continue }
    set object rectangle from screen KeyLeft / Width, 1 - 105.0 / Height to screen (KeyLeft + 11) / Width, 1 - 94.0 / Height \
        fillcolor rgb Colours[k] fillstyle solid noborder noclip
    set label "".Keys[k] at screen (KeyLeft + 16) / Width, 1 - 99.0 / Height left font font(12) textcolor rgb Ink
    KeyLeft = KeyLeft + 40 + pixels(Keys[k], 12)
}
unset key

Up = 0
do for [row = 1:Rows] {
    set label "".Labels[row] at screen LabelWidth / Width, first Up + row_height(row) / 2 right textcolor rgb Ink
    Middle = Up + 6 - Bar / 2
    Up = Up + row_height(row)
    do for [k = 1:3] {
        Ratio = ratio(row, k)
        if (Ratio <= 0) { continue }
        Middle = Middle + Bar
        # A ratio of 1 still gets a sliver, to show its colour.
        End = larger(Ratio, Room ** 0.04)
        set object rectangle from smaller(Ratio, 1), Middle - 5.5 to End, Middle + 5.5 \
            front fillcolor rgb Colours[k] fillstyle solid noborder
        if (figure(row, k, 3) > figure(row, k, 2)) {
            set arrow from figure(row, k, 2), Middle to figure(row, k, 3), Middle heads size screen 3.0 / Width, 90 fixed \
                front linecolor rgb Ink
        }
        set label "".times(Ratio) at larger(End, figure(row, k, 3)), Middle left offset 0.4, 0 front \
            font font(11) textcolor rgb Ink
    }
}

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot -1
    unset output
}
