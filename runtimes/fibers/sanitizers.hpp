#pragma once

// ASan and TSan must be told of each change of stack. These are macros because TSan keeps a call stack for
// each fiber, which a function that returns after the switch would unbalance.

#ifndef __has_feature
#define __has_feature(name) 0  // NOLINT(readability-identifier-naming)
#endif

#if defined(__SANITIZE_ADDRESS__) || __has_feature(address_sanitizer)
#define UNPARK_ASAN(call) call
#include <sanitizer/asan_interface.h>
#else
#define UNPARK_ASAN(call)
#endif

#if defined(__SANITIZE_THREAD__) || __has_feature(thread_sanitizer)
#define UNPARK_TSAN(call) call
#include <sanitizer/tsan_interface.h>
#else
#define UNPARK_TSAN(call)
#endif
