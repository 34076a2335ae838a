# The model readers, and the sources that they share with rasterd. Those are compiled again, without a sanitizer.
CONVERTER_SHARED := renderer/base/arena renderer/base/memo renderer/base/vec renderer/geometry/triangulate \
	api/base/decimal api/base/decimal_write api/base/text api/json/writer
CONVERTER_LIBRARIES += libisal libutf8proc
CONVERTER_OBJECTS += $(patsubst %.c,$(BUILD)/%.o,$(wildcard converter/model/*.c converter/model/*/*.c)) \
	$(CONVERTER_SHARED:%=$(BUILD)/converter/shared/%.o)

$(BUILD)/converter/shared/%.o: %.c
	@mkdir -p $(@D) && $(call say,compile,"$< (converter)")
	$(CC) $(C_STANDARD) $(COMPILE_FLAGS) $< -o $@

$(BUILD)/converter/shared/%.o: %.cc
	@mkdir -p $(@D) && $(call say,compile,"$< (converter)")
	$(CXX) $(CXX_STANDARD) $(COMPILE_FLAGS) $< -o $@
