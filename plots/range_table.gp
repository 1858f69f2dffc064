# The ranges of each profiled cell.
Name = "range_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
