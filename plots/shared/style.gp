# What every script shares. A script reads NAME.tsv, and writes NAME.svg, NAME.png and NAME.pdf beside it.
#
# Text from a result reaches gnuplot only as data or as an escaped string, and is never evaluated. With
# `noenhanced` it is not taken for markup either.

set encoding utf8
set datafile separator tab

Face = "Arial"
Ink = "#1a1a1a"
Faint = "#555555"
Rule = "#d9d9d9"
# From Okabe and Ito's palette, which survives colour blindness and grey printing.
Blue = "#0072b2"
Orange = "#d55e00"
Green = "#009e73"
Grey = "#a6a6a6"
array Colours[7] = [Blue, Orange, Green, "#cc79a7", "#b8a000", "#56b4e9", Ink]
array Points[7] = [7, 5, 9, 13, 6, 4, 8]

# Sizes are in SVG pixels. The PNG has twice as many each way. Cairo measures fonts in points,
# of 4/3 pixels, so doubling them takes a fontscale of 1.5. In the PDF a pixel is a point.
array Formats[3] = ["svg", "png", "pdf"]
FontSize = 13
font(size) = sprintf("%s,%g", Face, size)
bold(size) = sprintf("%s Bold,%g", Face, size)

# The SVG terminal copies "]]>" and "&#x" into the XML as they are, so a word joiner, which is not
# seen, goes into each.
starts_markup(s) = s eq "]]>" || s eq "&#x"
drawable(s) = !strstrt(s, "]]>") && !strstrt(s, "&#x") ? s : (Safe = "", \
    sum [k = 1:strlen(s)] (Safe = Safe.s[k:k].(starts_markup(s[k:k + 2]) ? "\342\201\240" : ""), 0), Safe)

# A text column, as it is and for a picture. gnuplot reads an empty field as the tab after it.
exact_text(c) = strcol(c) eq "\t" ? "" : strcol(c)
text(c) = drawable(exact_text(c))

larger(a, b) = a > b ? a : b
smaller(a, b) = a < b ? a : b

# The ticks in each decade of a logarithmic axis, given its largest value over its least.
tick_digits(span) = span > 2000 ? "1" : span > 12 ? "1 2 5" : "1 1.5 2 3 4 5 7"
# To be run with `eval`: puts those ticks on axis "x" or "y".
log_ticks(axis, span, unit) = sprintf('set %stics nomirror out scale 0.6, 0 ("1%s" 1); \
    do for [power = -9:12] { do for [digit in "%s"] { \
        set %stics add (sprintf("%%.6g%s", real(digit) * 10.0 ** power) real(digit) * 10.0 ** power) } }', \
    axis, unit, tick_digits(span), axis, unit)
round_step(least) = (unit = 10.0 ** floor(log10(least)), ratio = least / unit, \
    unit * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 3 ? 3 : ratio <= 4 ? 4 : ratio <= 5 ? 5 : 10))
times(x) = sprintf(x >= 100 ? "%.0f×" : x >= 10 ? "%.1f×" : "%.2f×", x)

# gnuplot cannot measure text, so its width is reckoned from Arial's proportions.
em(letter) = strstrt(" .,:;'|!fijlt", letter) ? 0.28 : strstrt("()-r", letter) ? 0.34 \
           : strstrt("%@MWmw", letter) ? 0.9 : strstrt("ABCDEGHKNOPQRSUVXY&", letter) ? 0.72 \
           : strstrt("cksvxyz", letter) ? 0.5 : 0.57
pixels(s, size) = size * (sum [k = 1:strlen(s)] em(s[k:k]))

# To be run with `eval`, with Name, Width, Height and Format (1 to 3) set.
OpenPicture = 'if (Format == 1) { \
    set terminal svg size Width, Height noenhanced font font(FontSize) background "white" \
}; if (Format == 3) { \
    set terminal pdfcairo size Width / 72.0, Height / 72.0 noenhanced font font(FontSize) \
        fontscale 0.75 linewidth 2 pointscale 1.4 background "white" \
}; if (Format == 2) { \
    set terminal pngcairo size 2 * Width, 2 * Height noenhanced font font(FontSize) \
        fontscale 1.5 linewidth 2 pointscale 2 background "white" \
}; set output Name.".".Formats[Format]'

set border linecolor rgb Ink
set tics textcolor rgb Ink
