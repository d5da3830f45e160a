digits := 0 1 2 3 4 5 6 7 8 9
hundred := $(foreach a,$(digits),$(addprefix $(a),$(digits)))
modules := $(foreach a,$(hundred),$(addprefix m$(a),$(hundred)))

define module
$(1)_sources := $$(addprefix src/$(1)/,$$(addsuffix .c,$$(digits)))
$(1)_objects := $$(patsubst src/%.c,obj/%.o,$$($(1)_sources))
lib/$(1).a: $$($(1)_objects) ; ar rcs $$@ $$^
$$($(1)_objects): CFLAGS += -DMODULE=$(1)
endef

count: ; @echo $(words $(sort $(foreach m,$(modules),$($(m)_objects))))
$(foreach m,$(modules),$(eval $(call module,$(m))))
