#include "api/boundary.h"

#include <cstdio>
#include <new>

namespace tensir::api {

tir_error out_of_memory{"out of memory", "", 0, 0, ""};

namespace {

struct OwnedError : tir_error {
  std::string message_text;
  std::string file_text;
  std::string rule_text;
};

// An error with a place starts "path:line:column: error: ", and the path may hold colons.
void read_place(OwnedError& error) {
  const std::string& text = error.message_text;
  for (std::size_t colon = text.find(':'); colon != std::string::npos; colon = text.find(':', colon + 1)) {
    int line = 0;
    int column = 0;
    int length = 0;
    if (std::sscanf(text.c_str() + colon, ":%9d:%9d: error:%n", &line, &column, &length) != 2 || length == 0)
      continue;
    error.file_text = text.substr(0, colon);
    error.line = line;
    error.column = column;
    return;
  }
}

tir_error* make_error(const char* message, const ir::Error* ours = nullptr) {
  auto error = std::make_unique<OwnedError>();
  error->message_text = message;
  if (ours != nullptr) error->rule_text = ours->rule();
  if (ours != nullptr && ours->has_place()) read_place(*error);
  error->message = error->message_text.c_str();
  error->file = error->file_text.c_str();
  error->rule = error->rule_text.c_str();
  return error.release();
}

}  // namespace

tir_error* current_error() noexcept try {
  try {
    throw;
  } catch (const ir::Error& error) {
    return make_error(error.what(), &error);
  } catch (const std::bad_alloc&) {
    return &out_of_memory;
  } catch (const std::exception& error) {
    return make_error(error.what());
  } catch (...) {
    return make_error("an exception of an unknown type");
  }
} catch (const std::bad_alloc&) {
  return &out_of_memory;
}

}  // namespace tensir::api

const char* tir_version() { return TENSIR_VERSION; }

void tir_error_free(tir_error* error) {
  if (error != &tensir::api::out_of_memory) delete static_cast<tensir::api::OwnedError*>(error);
}
