# The speed-up of each variant over V1: as published, measured the report's way, and on the same work.
Name = "speedup_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
