# Strong scaling over ranks.
Name = "strong_figure"
Shared = ARG0[1:strlen(ARG0) - strlen(Name.".gp")]."shared/"
Title = "Strong scaling"
load Shared."ranks.gp"
