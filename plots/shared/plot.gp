# The layout of a plot: a panel for each of Panels, with its key above it. It follows the settings that
# mlpbench writes, and style.gp. The data and the pictures are beside the script.

Slash = 0
do for [k = 1:strlen(ARG0)] { Slash = ARG0[k:k] eq "/" ? k : Slash }
Name = (Slash ? ARG0[1:Slash] : "./").Stem
Data = Name.".tsv"

# The data's columns, and what the script needs to know of them.
Value = 2; Low = 3; High = 4; Kind = 5; Place = 11; Tick = 12; Line = 13; Panel = 14; Marks = 15
array TickAt[|Ticks|]
array Members[|Panels|]
do for [k = 1:|Ticks|] { TickAt[k] = NaN }
do for [p = 1:|Panels|] { Members[p] = " " }
enlist(p, s) = (Members[p] = strstrt(Members[p], sprintf(" %d ", s)) ? Members[p] : Members[p].sprintf("%d ", s), 0)
stats Data skip 1 using (TickAt[int(column(Tick))] = column(Place), enlist(int(column(Panel)), int(column(Line))), \
    column(Place)) name "Place" nooutput
stats Data skip 1 using Low name "Low" nooutput
stats Data skip 1 using High name "High" nooutput

# The ranges, which all panels share.
Least = IsRatio ? smaller(Low_min, 1) : Low_min
Most = IsRatio ? larger(High_max, 1) : High_max
Room = Most > Least ? 0.08 * (Most - Least) : Most != 0 ? 0.05 * abs(Most) : 1
if (LogY) {
    set logscale y
    set yrange [Least / (Most / Least) ** 0.06:Most * (Most / Least) ** 0.06]
    eval log_ticks("y", Most / Least, IsRatio ? "×" : "")
} else {
    set yrange [FromZero ? 0 : Least - Room:FromZero && Most > 0 ? 1.08 * Most : Most + Room]
    set ytics nomirror out scale 0.6 format (IsRatio ? "%g×" : Most >= 1e5 ? "%.1s%c" : "%g")
}
scaled(x) = LogX ? log(x) : x
unscaled(x) = LogX ? exp(x) : x
Room = !IsNumeric || Place_max == Place_min ? 0.5 : (HasLines ? 0.07 : 0.2) * (scaled(Place_max) - scaled(Place_min))
First = scaled(Place_min) - Room
Last = scaled(Place_max) + Room
if (LogX) { set logscale x }
set xrange [unscaled(First):unscaled(Last)]
unset xtics
unset key
set border 3
set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6

# The sizes, in pixels. Names on the x axis slant if they would touch.
Widest = 0
do for [s = 1:|Series|] { Widest = larger(Widest, pixels(Series[s], 12)) }
Columns = |Panels| > 1 && (IsNumeric || |Ticks| <= 8) && Widest < 320 ? 2 : 1
Inner = Columns == 2 ? 340.0 : IsNumeric ? 610.0 : larger(610.0, 24.0 * |Ticks|)
Tall = |Panels| > 1 ? 220.0 : 290.0
TickSize = 12
Widest = 0
do for [k = 1:|Ticks|] { Widest = larger(Widest, pixels(Ticks[k], TickSize)) }
Slants = !IsNumeric && Widest + 10 > Inner / |Ticks|
Beside = 84.0
do for [k = 1:(Slants ? |Ticks| : 0)] {
    Beside = larger(Beside, 10 + 0.77 * pixels(Ticks[k], TickSize) - Inner * (k - 0.5) / |Ticks|)
}
Below = 56.0 + (Slants ? 0.65 * Widest : 0)

# A key's entries flow into rows. Each call places the next, at KeyX in row KeyRow.
key_width(s) = 44 + pixels(Series[s], 12)
next_key(s) = (KeyX = KeyEnd > 0 && KeyEnd + key_width(s) > Inner + 10 ? (KeyRow = KeyRow + 1, 0) : KeyEnd, \
    KeyEnd = KeyX + key_width(s))
HasKey = |Series| > 1 || Series[1] ne ""
rows_of(s) = s eq "" ? 0 : 1 + int(sum [k = 1:strlen(s)] (s[k:k] eq "\n"))
array Above[(|Panels| + Columns - 1) / Columns]
storey(p) = (p - 1) / Columns + 1
do for [p = 1:|Panels|] {
    KeyEnd = 0
    KeyRow = HasKey
    do for [s in Members[p]] { Unused = next_key(int(s)) }
    Above[storey(p)] = larger((p - 1) % Columns ? Above[storey(p)] : 0, 16.0 + 18 * (rows_of(Panels[p]) + KeyRow))
}
Top = 40.0 + 15 * |Notes|
Width = ceil(larger(Columns * (Beside + Inner) + 26, 32 + 1.1 * pixels(Title, 15)))
foot_of(level) = Top + (sum [i = 1:level] (Above[i] + Tall + Below))
Height = ceil(foot_of(|Above|))
at(x, y) = sprintf("screen %.6f, screen %.6f", 1.0 * x / Width, 1 - 1.0 * y / Height)

do for [s = 1:|Series|] {
    set style line s linecolor rgb Colours[(s - 1) % 7 + 1] linewidth 1.6 pointtype Points[(s - 1) % 7 + 1] pointsize 0.8
}
# Series stand a little apart, so that none hides another.
Step = smaller(HasLines ? smaller(3, 9.0 / smaller(|Series|, 7)) : 12, 0.7 * Inner / |Ticks| / smaller(|Series|, 7)) * (Last - First) / Inner
x_of(k) = unscaled(scaled(column(Place)) + Step * (k - (words(Members[p]) + 1) / 2.0))
is_member(k) = column(Panel) == p && column(Line) == int(word(Members[p], k))
y_of(k, kind) = is_member(k) && (kind eq "" || strcol(Kind) eq kind) ? column(Value) : NaN
style(k) = int(word(Members[p], k))
index_of(s) = sum [k = 1:words(Members[p])] (style(k) == s ? k : 0)

do for [Format = 1:|Formats|] {
    if (!strstrt(Wanted, Formats[Format])) { continue }
    eval OpenPicture
    set multiplot
    do for [p = 1:|Panels|] {
        unset label
        unset arrow
        do for [k = 0:(p == 1 ? |Notes| : -1)] {
            eval 'set label drawable(k ? Notes[k] : Title) at '.at(16, k ? 27 + 15 * k : 22) \
                .' left font (k ? font(11) : bold(15)) textcolor rgb (k ? Faint : Ink)'
        }
        Left = Beside + (p - 1) % Columns * (Beside + Inner)
        Head = foot_of(storey(p) - 1)
        Up = Head + Above[storey(p)]
        Down = Up + Tall
        set margins screen Left / Width, screen (Left + Inner) / Width, screen 1 - Down / Height, screen 1 - Up / Height
        eval 'set label drawable(Panels[p]) at '.at(Left, Head + 14).' left font bold(12) textcolor rgb Ink'
        KeyEnd = 0
        KeyRow = 1
        do for [k = 1:(HasKey ? words(Members[p]) : 0)] {
            s = style(k)
            Unused = next_key(s)
            Y = Head + 18 * (rows_of(Panels[p]) + KeyRow) - 4
            if (HasLines) { eval 'set arrow from '.at(Left + KeyX, Y).' to '.at(Left + KeyX + 24, Y).' nohead linestyle s' }
            eval 'set label "" at '.at(Left + KeyX + 12, Y).' point linestyle s'
            eval 'set label drawable(Series[s]) at '.at(Left + KeyX + 29, Y).' left font font(12) textcolor rgb Ink'
        }

        # A number on the x axis is left out where it would touch the one before.
        Reached = -Width
        do for [k = 1:|Ticks|] {
            if (TickAt[k] != TickAt[k]) { continue }
            X = Left + Inner * (scaled(TickAt[k]) - First) / (Last - First)
            eval 'set arrow from '.at(X, Down).' to '.at(X, Down + 4).' nohead linecolor rgb Ink'
            if (IsNumeric && X - pixels(Ticks[k], TickSize) / 2 < Reached + 6) { continue }
            Reached = X + pixels(Ticks[k], TickSize) / 2
            eval 'set label drawable(Ticks[k]) at '.(Slants ? at(X + 2, Down + 11).' right rotate by 40' : at(X, Down + 15).' center') \
                .' font font(TickSize) textcolor rgb Ink'
        }
        eval 'set label drawable(XTitle).(LogX ? " (logarithmic)" : "") at '.at(Left + Inner / 2, Down + Below - 20).' center textcolor rgb Ink'
        eval 'set label drawable(YTitle).(LogY ? ", logarithmic" : "") at '.at(Left - 66, Up + Tall / 2).' center rotate by 90 textcolor rgb Ink'
        if (IsRatio) { set arrow from graph 0, first 1 to graph 1, first 1 nohead back linecolor rgb Faint }

        Count = words(Members[p])
        plot for [k = 1:Count] Data skip 1 using (x_of(k)):(y_of(k, "95%")):Low:High with yerrorbars linestyle style(k) linewidth 1.1, \
            for [k = 1:(HasLines ? Count : 0)] Data skip 1 using (x_of(k)):(y_of(k, "")) with lines linestyle style(k), \
            for [k = 1:Count] Data skip 1 using (x_of(k)):(y_of(k, "range") * 0 + column(Low)):(0):(column(High) - column(Low)) \
                with vectors nohead linestyle style(k) linewidth 2 dashtype (2, 3), \
            for [k = 1:Count] Data skip 1 using (x_of(k)):(y_of(k, "")) with points linestyle style(k), \
            Data skip 1 using (x_of(index_of(column(Line)))):(column(Panel) == p ? column(Value) : NaN):(exact_text(Marks)) \
                with labels left offset 0.6, 0.3 textcolor rgb Ink
    }
    unset multiplot
    unset output
}
