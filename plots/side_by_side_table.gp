# The train time of each cell that ran on several machines.
Name = "side_by_side_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
