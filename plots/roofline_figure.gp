# Each variant's rate of useful arithmetic against what a step does with a byte, under the roofs of
# its device. The points are named in a column at the right.
Name = "roofline_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "Roofline"
Note = "Zero pixels do not count. A roof slopes with the cache's bandwidth, and its dashed line with the memory's."

stats Data every ::1 using 2 name "Place" nooutput
stats Data every ::1 using 3 name "Rate" nooutput
array Names[Rows]
array Places[Rows]
array Rates[Rows]
array Devices[2] = ["One CPU core", "The GPU"]
array Peaks[2] = [0, 0]
array Caches[2] = [0, 0]
array Memories[2] = [0, 0]
Count = 0
stats Data every ::1 using (Count = Count + 1, Names[Count] = text(1), Places[Count] = $2, Rates[Count] = $3, \
    Device = int($4) + 1, Peaks[Device] = larger(Peaks[Device], $5), Caches[Device] = $6, Memories[Device] = $7) nooutput

Longest = 0
do for [k = 1:Count] { Longest = larger(Longest, pixels(Names[k], 11)) }
Gap = 14.0
Inner = 480.0
Tall = larger(360.0, Gap * Count + 40)
Width = ceil(80 + Inner + 40 + Longest)
Height = ceil(121 + Tall + 60)
eval SetCaption
set margins screen 80.0 / Width, screen (80 + Inner) / Width, screen 60.0 / Height, screen 1 - 121.0 / Height
set border 3
set key at screen (80 + Inner / 2) / Width, 1 - 89.0 / Height center top horizontal maxrows 1 Left reverse samplen 3 \
    width 1 font ",12" textcolor rgb Ink

Left = smaller(Place_min / 2, 0.2)
Right = larger(Place_max * 2, 3 * larger(Peaks[1] / larger(Memories[1], 1), Peaks[2] / larger(Memories[2], 1)))
Bottom = Rate_min / 3
Top = 2 * larger(Rate_max, larger(Peaks[1], Peaks[2]))
set logscale xy
set xrange [Left:Right]
set yrange [Bottom:Top]
set samples 400
eval log_ticks("x", 10 * Right / Left, "")
eval log_ticks("y", Top / Bottom, "")
eval axis_titles("Operations for each byte of pixels and weights (logarithmic)", "GFLOP/s (logarithmic)")

# From the top down, a name gives way to the one above, and leaves room for those below.
Y = Tall + Gap
do for [k = Count:1:-1] {
    Y = larger(smaller(Tall * log(Rates[k] / Bottom) / log(Top / Bottom), Y - Gap), Gap * (k - 1))
    set arrow from Places[k], Rates[k] to graph 1, first Rates[k] nohead back linecolor rgb Rule
    set arrow from graph 1, first Rates[k] to graph 1 + 22 / Inner, Y / Tall nohead back linecolor rgb Grey
    set label "".Names[k] at graph 1 + 26 / Inner, Y / Tall left font font(11) textcolor rgb Ink
}

First = Peaks[1] > 0 ? 1 : 2
Last = Peaks[2] > 0 ? 2 : 1
do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot for [k = First:Last] smaller(Peaks[k], Caches[k] * x) title Devices[k] linecolor rgb Colours[3 - k] linewidth 1.5, \
        for [k = First:Last] Memories[k] * x < Peaks[k] ? Memories[k] * x : NaN notitle \
            linecolor rgb Colours[3 - k] dashtype 2, \
        for [k = First:Last] Data every ::1 using 2:($4 + 1 == k ? $3 : NaN) with points notitle \
            linecolor rgb Colours[3 - k] pointtype Points[3 - k] pointsize 0.7
    unset output
}
