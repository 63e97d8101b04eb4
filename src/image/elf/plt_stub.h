/* Recognizes the instructions of one PLT stub, whichever linker wrote it. */
#pragma once

#include "base/arch.h"
#include "base/cursor.h"

struct plt_stub {
	uint64_t size; /* with its padding */
	/* The lazy half of a split stub has no slot: it passes its index in .rela.plt instead. */
	bool is_lazy_half;
	uint32_t index;
	uint64_t slot; /* the address of the GOT entry that it jumps through */
};

/* Stubs start at multiples of this from the start of their section. */
static inline size_t plt_stub_alignment(enum arch arch)
{
	return arch == ARCH_ARM64 ? 4 : 8;
}

/* False unless `code`, which is loaded at `address`, starts with a stub. */
bool plt_stub_decode(enum arch arch, struct cursor code, uint64_t address, struct plt_stub *stub);
