# Weak scaling over ranks.
Name = "weak_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
Title = "Weak scaling"
load Shared."ranks.gp"
