# Draws any table:   gnuplot -c table.gp NAME
# Through a link called NAME.gp, it needs no argument.
Slash = 0
do for [k = 1:strlen(ARG0)] { Slash = ARG0[k:k] eq "/" ? k : Slash }
Name = ARGC > 0 ? ARG1 : ARG0[Slash + 1:strlen(ARG0) - strlen(".gp")]
Shared = ARG0[1:Slash]."shared/"
load Shared."style.gp"
load Shared."table.gp"
