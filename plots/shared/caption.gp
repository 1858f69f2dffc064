# Reads what a figure's data starts with: the series, the workload and the machine. Rows is the number
# of lines after that, which `every ::1` selects.

Data = Name.".tsv"
stats Data every ::0::0 using (Series = text(1), Workload = text(2), Machine = text(3), 0) nooutput
stats Data using 0 nooutput
Rows = STATS_records - 1

# A script that draws whiskers may set Note to this, or to words of its own.
Note = ""
UsualNote = "Points are medians. Whiskers are 95% intervals, or the range of too few samples. One sample gives none."
# The value in column c, if the next two columns give it whiskers. Draw those first, since gnuplot blanks
# out their middles.
spread_at(c) = column(c + 2) > column(c + 1) ? column(c) : NaN

# To be run with `eval` once Title, Width and Height are set.
SetCaption = 'set label Title at screen 16.0 / Width, screen 1 - 22.0 / Height left font bold(15) textcolor rgb Ink; \
    set label Workload at screen 16.0 / Width, screen 1 - 42.0 / Height left font font(11) textcolor rgb Faint; \
    set label Machine at screen 16.0 / Width, screen 1 - 57.0 / Height left font font(11) textcolor rgb Faint; \
    set label Note at screen 16.0 / Width, screen 1 - 72.0 / Height left font font(11) textcolor rgb Faint'

# To be run with `eval`: ticks on the x axis at the whole numbers in column c, but for those that would
# touch. The axis is logarithmic, and has that many pixels for each factor of e.
ticks_at(c, pixels_per_e) = sprintf('Places = ""; Reached = -1e9; set xtics nomirror out scale 0.6, 0 ("" 1e-9); \
    stats Data every ::1 using (Places = Places." ".strcol(%d), 0) nooutput; \
    do for [Place in Places] { X = %g * log(real(Place)); \
        if (X - pixels(Place, FontSize) / 2 > Reached + 6) { \
            set xtics add (Place real(Place)); Reached = X + pixels(Place, FontSize) / 2 } }', c, pixels_per_e)

# Likewise, once Title is set: one panel with a key above it.
SetUsualFrame = 'Width = 720; Height = 485; '.SetCaption.'; \
    set margins screen 80.0 / Width, screen 1 - 30.0 / Width, screen 60.0 / Height, screen 1 - 121.0 / Height; \
    set border 3; \
    set grid ytics linetype 1 linecolor rgb Rule linewidth 0.6; \
    set key at screen 0.5, 1 - 89.0 / Height center top horizontal maxrows 1 Left reverse samplen 3 \
        width 1 font ",12" textcolor rgb Ink'

# Likewise, and never with text from a result. The SVG terminal would put its own off the page.
axis_titles(x, y) = sprintf('set label "%s" at graph 0.5, screen 16.0 / Height center textcolor rgb Ink; \
    set label "%s" at screen 18.0 / Width, graph 0.5 center rotate by 90 textcolor rgb Ink', x, y)
