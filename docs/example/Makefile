# Makes NAME.so of each NAME.c here, and with nvcc of each NAME.cu. `make verify` checks them all.
# The header is that of the mlpbench on the PATH, or else the one that pkg-config knows.

MLPBENCH ?= mlpbench
NVCC ?= $(shell command -v nvcc)
CFLAGS ?= -O2 -g -Wall
NVCCFLAGS ?= -O2 -g -lineinfo -arch=native

PROGRAM := $(shell program=$$(command -v '$(MLPBENCH)') && readlink -f "$$program")
INCLUDE := $(if $(PROGRAM),-I'$(shell dirname '$(PROGRAM)')/../include',$(shell pkg-config --cflags mlpbench))
PLUGINS := $(patsubst %.c,%.so,$(wildcard *.c)) $(if $(NVCC),$(patsubst %.cu,%.so,$(wildcard *.cu)))

.PHONY: all verify clean
all: $(PLUGINS)

%.so: %.c
	$(CC) $(CFLAGS) $(INCLUDE) -shared -fPIC $< -o $@ -lm

%.so: %.cu
	$(NVCC) $(NVCCFLAGS) $(INCLUDE) -shared -Xcompiler -fPIC $< -o $@

verify: all
	'$(MLPBENCH)' verify $(addprefix ./,$(PLUGINS) $(wildcard *.py))

clean:
	rm -f $(PLUGINS)
