# Reads what a figure's data starts with: the series, the workload and the machine. Rows is the number
# of lines after that, which `every ::1` selects.

Data = Name.".tsv"
stats Data every ::0::0 using (Series = text(1), Workload = text(2), Machine = text(3), 0) nooutput
stats Data using 0 nooutput
Rows = STATS_records - 1
Workload = Rows ? Workload : "No cell has a time that was checked."

# To be run with `eval` once Title, Width and Height are set.
SetCaption = 'set label Title at screen 16.0 / Width, screen 1 - 22.0 / Height left font bold(15) textcolor rgb Ink; \
    set label Workload at screen 16.0 / Width, screen 1 - 42.0 / Height left font font(11) textcolor rgb Faint; \
    set label Machine at screen 16.0 / Width, screen 1 - 57.0 / Height left font font(11) textcolor rgb Faint'
