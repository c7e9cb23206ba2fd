// The socket between a Worker and its process. Both ends are the same program, so values go as their bytes.
#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <string>
#include <type_traits>
#include <vector>

#include "runtime/descriptor.h"
#include "runtime/kernel.h"
#include "runtime/outcome.h"
#include "runtime/signature.h"

namespace tensir::runtime {

enum class Request : std::uint8_t { run, set_batch, time };

// Thrown by any transfer.
struct ChannelBroken {
  bool timed_out = false;  // or else the other end is gone
};

class Channel {
 public:
  explicit Channel(Descriptor socket, std::function<bool()> cancelled = {})
      : socket_(std::move(socket)), cancelled_(std::move(cancelled)) {}

  // The longest that the other end may be silent.
  void set_time_limit(double seconds) { time_limit_ = seconds; }

  void send_bytes(const void* bytes, std::size_t size);
  void receive_bytes(void* bytes, std::size_t size);

  template <class... Values>
  void send(const Values&... values) {
    // One transfer() serves both directions, and does not change what it sends.
    (transfer(true, const_cast<Values&>(values)), ...);
  }
  template <class... Values>
  void receive(Values&... values) {
    (transfer(false, values), ...);
  }

 private:
  void wait_for(short event);

  template <class... Fields>
  void transfer_all(bool sending, Fields&... fields) {
    (transfer(sending, fields), ...);
  }
  void transfer_bytes(bool sending, void* bytes, std::size_t size) {
    sending ? send_bytes(bytes, size) : receive_bytes(bytes, size);
  }

  template <class Value>
  void transfer(bool sending, Value& value) {
    if constexpr (std::is_trivially_copyable_v<Value>) {
      transfer_bytes(sending, &value, sizeof value);
    } else {
      std::size_t size = value.size();
      transfer(sending, size);
      if (!sending) value.resize(size);
      if constexpr (std::is_trivially_copyable_v<typename Value::value_type>) {
        transfer_bytes(sending, value.data(), size * sizeof(typename Value::value_type));
      } else {
        for (auto& element : value) transfer(sending, element);
      }
    }
  }
  void transfer(bool sending, Parameter& value);
  void transfer(bool sending, ir::ArgumentMemory& value);
  void transfer(bool sending, ir::Call& value);
  void transfer(bool sending, Binary& value);
  void transfer(bool sending, Outcome& value);
  void transfer(bool sending, Timing& value);

  Descriptor socket_;
  std::function<bool()> cancelled_;
  double time_limit_ = std::numeric_limits<double>::infinity();
};

}  // namespace tensir::runtime
