# The effect of each option, beside the report's claim.
Name = "ablation_table"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
load Shared."style.gp"
load Shared."table.gp"
