PREFIX ?= /usr/local
BUNDLE_NAME := mlpbench-$(VERSION)-$(shell uname -m)
BUNDLE := $(BUILD)/$(BUNDLE_NAME).tar.gz

# A shell leaves the ~ in PREFIX=~/x alone unless it is bash.
DESTINATION = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

EXAMPLES := $(addprefix docs/example/,Makefile tiny.c tiny-cuda.cu tiny.py)

# What only an installation has, so that `make sweep` does not wait for it.
INSTALLED_ONLY := $(addprefix $(BUILD)/,share/man/man1/mlpbench.1 share/bash-completion/completions/mlpbench \
	lib/pkgconfig/mlpbench.pc share/mlpbench/results/paper.json $(EXAMPLES:docs/example/%=share/mlpbench/examples/%))

$(BUILD)/share/man/man1/mlpbench.1: $(BUILD)/bin/mlpbench
	@mkdir -p $(@D); $< --man >$@

$(BUILD)/share/bash-completion/completions/mlpbench: $(BUILD)/bin/mlpbench
	@mkdir -p $(@D); $< --completion >$@

$(BUILD)/share/mlpbench/examples/%: docs/example/%
	@install -D -m 644 $< $@

# It finds the prefix from its own place, so that an installation can be moved.
$(BUILD)/lib/pkgconfig/mlpbench.pc: Makefile make/install.mk
	@mkdir -p $(@D); printf '%s\n' 'prefix=$${pcfiledir}/../..' 'includedir=$${prefix}/include' \
		'plugindir=$${prefix}/lib/mlpbench' 'examplesdir=$${prefix}/share/mlpbench/examples' '' \
		'Name: mlpbench' 'Description: The plugin interface of mlpbench' 'Version: $(VERSION)' \
		'Cflags: -I$${includedir}' >$@

install_into = \
	for file in $(patsubst $(BUILD)/%,%,$(PROGRAMS) $(PLUGINS) $(STAND_INS)); do \
		install -D -m 755 $(BUILD)/$$file $(1)/$$file || exit; done; \
	for file in $(patsubst $(BUILD)/%,%,$(SHARED_FILES) $(INSTALLED_ONLY)); do \
		install -D -m 644 $(BUILD)/$$file $(1)/$$file || exit; done; \
	for file in README.md CHANGELOG.md CONTRIBUTING.md LICENSE $$(find docs -type f); do \
		install -D -m 644 $$file $(1)/share/doc/mlpbench/$$file || exit; done

.PHONY: install bundle

install: all $(INSTALLED_ONLY) ## Install under PREFIX (/usr/local)
	@$(call install_into,"$(DESTINATION)")
	@echo "Installed $(DESTINATION)/bin/mlpbench"

bundle: all $(INSTALLED_ONLY) ## Make a relocatable archive, with the libraries that an offline GPU node lacks
	@rm -rf $(BUILD)/$(BUNDLE_NAME)
	@$(call install_into,$(BUILD)/$(BUNDLE_NAME))
	@CC="$(CC)" scripts/bundle-libraries.sh $(BUILD)/$(BUNDLE_NAME)
	@tar -C $(BUILD) --owner=0 --group=0 -czf $(BUNDLE) $(BUNDLE_NAME)
	@rm -rf $(BUILD)/$(BUNDLE_NAME)
	@echo "Made $(BUNDLE): unpack it anywhere, and run bin/mlpbench"
