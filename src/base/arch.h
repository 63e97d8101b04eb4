/* The instruction sets whose code we can unwind. */
#pragma once

enum arch { ARCH_OTHER, ARCH_X86_64, ARCH_ARM64 };

#if defined(__x86_64__)
#define ARCH_NATIVE ARCH_X86_64
#define ARCH_NATIVE_NAME "x86_64"
#elif defined(__aarch64__)
#define ARCH_NATIVE ARCH_ARM64
#define ARCH_NATIVE_NAME "aarch64"
#else
#error "sonde runs on x86-64 and arm64"
#endif
