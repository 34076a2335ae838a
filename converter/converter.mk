# The converter is optional. Its sandbox denies the system calls that a sanitizer needs, so it is built without one.
CONVERTER_LIBRARIES := assimp libseccomp stb libtiff-4
CONVERTER := $(if $(shell $(PKG_CONFIG) --exists $(CONVERTER_LIBRARIES) 2>/dev/null && echo yes),$(BUILD)/rasterd-convert)
CONVERTER_OBJECTS := $(patsubst %,$(BUILD)/%.o,$(basename $(wildcard converter/*.c converter/*.cc)))
-include converter/model/model.mk

$(BUILD)/rasterd-convert: CODEGEN :=
$(BUILD)/rasterd-convert: $(CONVERTER_OBJECTS)
	@$(call say,link,$@)
	$(CC) $(LDFLAGS) $^ -Wl,--as-needed $(shell $(PKG_CONFIG) --libs $(CONVERTER_LIBRARIES)) \
		-l:libstdc++.a -Wl,--exclude-libs=libstdc++.a -lm -o $@

# The fuzzer links the code that needs neither the sandbox nor assimp, stb or libtiff.
FUZZED_CONVERTER_OBJECTS := $(filter $(addprefix $(BUILD)/converter/,bmp.o model.o model/%), \
	$(filter-out %/assimp.o,$(CONVERTER_OBJECTS)))

-include $(wildcard $(CONVERTER_OBJECTS:.o=.d))
