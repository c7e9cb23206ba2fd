// The far end of a Worker.
#pragma once

namespace tensir::runtime {

// A program that starts under this name, with its socket as this descriptor, is a worker.
constexpr const char* worker_name = "tensir-worker";
constexpr int worker_socket = 3;

// Answers requests until the parent is gone.
[[noreturn]] void serve();

}  // namespace tensir::runtime
