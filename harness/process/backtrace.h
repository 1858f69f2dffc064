/* Turns the stack that a crashed worker wrote into functions and lines. */
#pragma once

/* Of the last stack in `output`, innermost first: "step (a.c:12) < train_epoch (a.c:40)". Without
 * addr2line or symbols, a frame is its file and offset. NULL if there is no stack. Release with
 * free(). */
char *backtrace_describe(const char *output);
