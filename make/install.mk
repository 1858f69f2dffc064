PREFIX ?= /usr/local
BUNDLE_NAME := mlpbench-$(VERSION)-$(shell uname -m)
BUNDLE := $(BUILD)/$(BUNDLE_NAME).tar.gz

# A shell leaves the ~ in PREFIX=~/x alone unless it is bash.
DESTINATION = $(DESTDIR)$(if $(filter ~%,$(firstword $(PREFIX))),$(HOME)$(PREFIX:~%=%),$(PREFIX))

install_into = \
	for file in $(patsubst $(BUILD)/%,%,$(PROGRAMS) $(PLUGINS) $(STAND_INS)); do \
		install -D -m 755 $(BUILD)/$$file $(1)/$$file || exit; done; \
	for file in $(patsubst $(BUILD)/%,%,$(SHARED_FILES)); do \
		install -D -m 644 $(BUILD)/$$file $(1)/$$file || exit; done; \
	for file in README.md CHANGELOG.md CONTRIBUTING.md LICENSE $$(find docs -type f); do \
		install -D -m 644 $$file $(1)/share/doc/mlpbench/$$file || exit; done

.PHONY: install bundle

install: all ## Install under PREFIX (/usr/local)
	@$(call install_into,"$(DESTINATION)")
	@echo "Installed $(DESTINATION)/bin/mlpbench"

bundle: all ## Make a relocatable archive, with the libraries that an offline GPU node lacks
	@rm -rf $(BUILD)/$(BUNDLE_NAME)
	@$(call install_into,$(BUILD)/$(BUNDLE_NAME))
	@CC="$(CC)" scripts/bundle-libraries.sh $(BUILD)/$(BUNDLE_NAME)
	@tar -C $(BUILD) --owner=0 --group=0 -czf $(BUNDLE) $(BUNDLE_NAME)
	@rm -rf $(BUILD)/$(BUNDLE_NAME)
	@echo "Made $(BUNDLE): unpack it anywhere, and run bin/mlpbench"
