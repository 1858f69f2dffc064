# Time and accuracy by precision.
Name = "precision_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
