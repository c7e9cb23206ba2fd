#include "runtime/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include "runtime/child.h"
#include "runtime/stopwatch.h"

namespace tensir::runtime {

void Channel::wait_for(short event) {
  const Stopwatch watch;
  pollfd watched{socket_.get(), event, 0};
  while (poll(&watched, 1, poll_milliseconds) <= 0) {
    if (watch.seconds() > time_limit_ || (cancelled_ && cancelled_())) throw ChannelBroken{true};
  }
}

void Channel::send_bytes(const void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = ::send(socket_.get(), static_cast<const char*>(bytes) + done, size - done,
                                 MSG_NOSIGNAL | MSG_DONTWAIT);
    if (count < 0 && errno != EAGAIN) throw ChannelBroken{};
    if (count < 0) wait_for(POLLOUT);
    if (count > 0) done += count;
  }
}

void Channel::receive_bytes(void* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = recv(socket_.get(), static_cast<char*>(bytes) + done, size - done, MSG_DONTWAIT);
    if (count == 0 || (count < 0 && errno != EAGAIN)) throw ChannelBroken{};
    if (count < 0) wait_for(POLLIN);
    if (count > 0) done += count;
  }
}

void Channel::transfer(bool sending, Parameter& value) {
  transfer_all(sending, value.name, value.kind, value.scalar, value.span, value.layout, value.written);
}

void Channel::transfer(bool sending, ir::ArgumentMemory& value) {
  transfer_all(sending, value.bytes, value.items, value.item_starts);
}

void Channel::transfer(bool sending, ir::Call& value) {
  transfer_all(sending, value.first, value.count, value.arguments);
}

void Channel::transfer(bool sending, Binary& value) {
  std::string library = value.library.string();
  transfer_all(sending, library, value.name, value.threads);
  if (!sending) value.library = library;
}

void Channel::transfer(bool sending, Outcome& value) { transfer_all(sending, value.kind, value.message); }

void Channel::transfer(bool sending, Timing& value) { transfer_all(sending, value.seconds, value.samples); }

}  // namespace tensir::runtime
