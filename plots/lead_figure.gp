# One variant's lead over the fastest peer: a tile for each hidden size and batch size, which is blue
# where it leads and orange where it trails.
Name = "lead_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

# To be run with `eval`: sets `list` to the distinct whole numbers of column c, in order.
distinct(list, c) = sprintf('%s = ""; Last = 0; while (1) { \
    stats Data every ::1 using ($%d > Last ? $%d : 1e18) nooutput; \
    if (STATS_min == 1e18) { break }; Last = STATS_min; %s = %s.sprintf(" %%.0f", Last) }', list, c, c, list, list)
eval distinct("Hiddens", 1)
eval distinct("Batches", 2)
place(list, c) = sum [k = 1:words(list)] (real(word(list, k)) <= column(c))
Across = 'place(Batches, 2)'
Up = 'place(Hiddens, 1)'

Title = Series.": lead over the fastest peer"
stats Data every ::1 using 4 nooutput
Note = "A lead is a ratio of median train times. Under it ".(STATS_max > 0 ? "are its 95% interval, if known, and" : "is")." the peer."
Width = larger(720, 100 + 90 * words(Batches))
Height = 150 + 66 * words(Hiddens)
eval SetCaption
set margins screen 80.0 / Width, screen 1 - 20.0 / Width, screen 60.0 / Height, screen 1 - 90.0 / Height
unset border
unset key
unset colorbox
set xrange [0.5:words(Batches) + 0.5]
set yrange [0.5:words(Hiddens) + 0.5]
set xtics nomirror scale 0 ("" 0)
set ytics nomirror scale 0 ("" 0)
set for [k = 1:words(Batches)] xtics add (word(Batches, k) k)
set for [k = 1:words(Hiddens)] ytics add (word(Hiddens, k) k)
eval axis_titles("Batch size", "Hidden units")

# The scale is the same in every map, and pale enough for black text.
set cbrange [-4:4]
set palette defined (-4 "#e8935a", 0 "#f4f4f4", 4 "#4ba3d6")

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot Data every ::1 using (@Across):(@Up):(0.485):(0.475):(log($3) / log(2)) with boxxyerror \
            fillstyle solid noborder linecolor palette, \
        Data every ::1 using (@Across):(@Up + 0.22):(times($3)) with labels font bold(15) textcolor rgb Ink, \
        Data every ::1 using (@Across):($4 > 0 ? @Up - 0.05 : NaN):(sprintf("%.3g to %.3g", $4, $5)) with labels \
            font font(11) textcolor rgb Ink, \
        Data every ::1 using (@Across):(@Up - 0.28):(text(6)) with labels font font(11) textcolor rgb Ink
    unset output
}
