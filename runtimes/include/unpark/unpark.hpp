#pragma once

// Everything but unpark/asio.hpp, which is slow to compile.

#include "unpark/blocking.hpp"
#include "unpark/buffered_reader.hpp"
#include "unpark/callback.hpp"
#include "unpark/channel.hpp"
#include "unpark/combinators.hpp"
#include "unpark/fiber.hpp"
#include "unpark/file.hpp"
#include "unpark/notify.hpp"
#include "unpark/oneshot.hpp"
#include "unpark/parker.hpp"
#include "unpark/runtime.hpp"
#include "unpark/semaphore.hpp"
#include "unpark/signals.hpp"
#include "unpark/spawn.hpp"
#include "unpark/stream.hpp"
#include "unpark/task_group.hpp"
#include "unpark/time.hpp"
#include "unpark/timeout.hpp"
#include "unpark/trace.hpp"
#include "unpark/udp.hpp"
