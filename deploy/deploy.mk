# Installing and packaging. Included by the Makefile.

DEB_FOLDER ?= $(BUILD)

.PHONY: install uninstall deb

install: all
	install -D -m 755 $(BUILD)/stackyard "$(DESTDIR)$(PREFIX)/bin/stackyard"
	install -D -m 644 deploy/stackyard.1 "$(DESTDIR)$(PREFIX)/share/man/man1/stackyard.1"

uninstall:
	rm -f "$(DESTDIR)$(PREFIX)/bin/stackyard" "$(DESTDIR)$(PREFIX)/share/man/man1/stackyard.1"

deb: all
	@VERSION='$(VERSION)' LIBRARIES='$(LIBRARIES)' \
		deploy/debian/build.sh "$(DEB_FOLDER)" $(BUILD)/stackyard $(OBJECTS)
