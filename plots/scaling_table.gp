# The accuracy that a scaled rate gives back.
Name = "scaling_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
