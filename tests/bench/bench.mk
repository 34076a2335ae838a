# `make bench` measures the server beside its peers: ONLY="llvmpipe f3d" picks sections, and BENCH_ARGS=--help
# lists the options. docs/performance.md has the method.

.PHONY: bench
bench:
	scripts/install-packages build test
	$(MAKE) $(BUILD)/rasterd $(BUILD)/tests/bench/clock $(REDIS_SERVER) $(WEED)
	$(PROGRAMS) PYTHONPATH=tests/http $(PYTHON) -B tests/bench/bench.py \
		$(if $(ONLY),--only $(ONLY)) $(BENCH_ARGS)

$(BUILD)/tests/bench/clock: $(BUILD)/tests/bench/clock.o
	$(call link)

# `make bench-readers` times the mesh readers beside assimp. BENCH_ARGS="1000000 stl" picks a size and formats.

$(BUILD)/tests/bench/readers: $(BUILD)/tests/bench/readers.o $(BUILD)/support.a $(BUILD)/rasterd.a
	$(CC) $(CODEGEN) $(LDFLAGS) -Wl,--wrap=mesh_add_grouped_normals,--wrap=mesh_finish $^ -lassimp -lcmocka $(LDLIBS) -o $@

.PHONY: bench-readers
bench-readers:
	scripts/install-packages build convert test
	$(MAKE) $(BUILD)/tests/bench/readers
	$(BUILD)/tests/bench/readers $(BENCH_ARGS)

# `make bench-rays` times the BVH beside Embree. BENCH_ARGS="500000" picks the numbers of triangles.

$(BUILD)/tests/bench/rays: $(BUILD)/tests/bench/rays.o $(BUILD)/support.a $(BUILD)/rasterd.a
	$(call link,-lembree3 -lcmocka)

.PHONY: bench-rays
bench-rays:
	scripts/install-packages build test embree
	$(MAKE) $(BUILD)/tests/bench/rays
	$(BUILD)/tests/bench/rays $(or $(BENCH_ARGS),70000 2000000)

# `make bench-turntable` times 36 views in one request beside 36 requests. BENCH_ARGS="chair.glb 1024" picks a
# model and a width.

.PHONY: bench-turntable
bench-turntable: $(BUILD)/rasterd
	RASTERD_BINARY=$< PYTHONPATH=tests/http $(PYTHON) -B tests/bench/turntable.py $(BENCH_ARGS)
