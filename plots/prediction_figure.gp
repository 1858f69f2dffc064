# Predicted against measured train time, for held-out cells.
Name = "prediction_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."caption.gp"

Title = "Predicted against measured"
eval SetUsualFrame
set margins screen 80.0 / Width, screen 1 - 30.0 / Width, screen 60.0 / Height, screen 1 - 80.0 / Height
set key at graph 0.02, 0.99 left top vertical maxrows 9

stats Data every ::1 using 1 name "Model" nooutput
stats Data every ::1 using 3 name "Measured" nooutput
stats Data every ::1 using 4 name "Predicted" nooutput
array Keys[int(Model_max)]
stats Data every ::1 using (Keys[int($1)] = text(2), 0) nooutput

Least = smaller(Measured_min, Predicted_min) / 1.3
Most = larger(Measured_max, Predicted_max) * 1.3
set logscale xy
set xrange [Least:Most]
set yrange [Least:Most]
eval log_ticks("x", Most / Least, "")
eval log_ticks("y", Most / Least, "")
eval axis_titles("Measured train time (s)", "Predicted train time (s)")

do for [Format = 1:|Formats|] {
    eval OpenPicture
    plot x title "No error" linecolor rgb Grey dashtype 2, \
        for [k = 1:|Keys|] Data every ::1 using 3:($1 == k ? $4 : NaN) with points title Keys[k] \
            linecolor rgb Colours[k] pointtype Points[k] pointsize 0.5
    unset output
}
