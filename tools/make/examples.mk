# What some of docs/examples need beyond the rules in test.mk.

HOT_RELOAD := $(BUILD)/docs/examples/hot_reload
RELOADED_GAMES := $(HOT_RELOAD)-1.so $(HOT_RELOAD)-2.so

# The game calls the host's copy of the library, so the host links and exports all of it.
$(HOT_RELOAD): $(LIBRARY_OBJECTS) $(RELOADED_GAMES)
LIBS_docs/examples/hot_reload = -rdynamic -ldl
RELOADED_FLAGS_macos := -undefined dynamic_lookup

$(RELOADED_GAMES): $(HOT_RELOAD)-%.so: docs/examples/reloaded/game.c docs/examples/reloaded/game.h \
    $(wildcard include/tickwheel/*.h) $(SETTINGS)
	$(call say,LINK,$@)
	@mkdir -p $(@D)
	$(Q)$(CC) $(ALL_CFLAGS) $(LDFLAGS) -DGAME_VERSION=$* -fPIC -shared \
	    $(RELOADED_FLAGS_$(TARGET_KIND)) $< -o $@
