R"tensir(
// The program answers tensir's requests, or, given files, runs the calls that they record and judges the results.
namespace TensirProgram {

// What the interpreter allows in one argument after a call. It judges as interp/judge.cpp does.
struct Expected {
  struct Written {
    int64_t position;
    double bound;
    int64_t is_copy, or_nan, or_infinite;
  };
  std::string bytes;
  std::vector<Written> written;

  explicit Expected(Reader& in) : bytes(in.text()), written(in.list<Written>()) {}

  static double value(const Argument& argument, const char* at) {
    float single;
    double wide;
    int64_t integer = 0;
    if (!argument.is_float) return memcpy(&integer, at, argument.scalar_bytes), double(integer);
    return argument.scalar_bytes == 4 ? (memcpy(&single, at, 4), double(single)) : (memcpy(&wide, at, 8), wide);
  }

  static bool allows(const Argument& argument, const Written& entry, const char* found, const char* wanted) {
    if (entry.bound == INFINITY) return true;
    if (!argument.is_float) {
      uint64_t a = 0, b = 0;
      memcpy(&a, found, argument.scalar_bytes), memcpy(&b, wanted, argument.scalar_bytes);
      const int unused = 64 - 8 * int(argument.scalar_bytes);
      return std::fabs(double(int64_t((a - b) << unused) >> unused)) <= entry.bound;
    }
    const double a = value(argument, found), b = value(argument, wanted);
    if (std::isnan(a)) return std::isnan(b) || entry.or_nan;
    if (std::isinf(a)) return a == b || entry.or_infinite;
    return std::fabs(a - b) <= entry.bound && !(entry.is_copy && std::signbit(a) != std::signbit(b));
  }

  // Throws for the first offence.
  void judge(const Argument& argument, const std::string& found) const {
    auto entry = written.begin();
    for (int64_t position = 0; position * argument.scalar_bytes < int64_t(bytes.size()); ++position) {
      const char *a = &found[position * argument.scalar_bytes], *b = &bytes[position * argument.scalar_bytes];
      const Written* here = entry != written.end() && entry->position == position ? &*entry++ : nullptr;
      if (memcmp(a, b, argument.scalar_bytes) == 0 || (here && allows(argument, *here, a, b))) continue;
      char text[200];
      snprintf(text, sizeof text, ", scalar %lld: got %.17g, wanted %.17g within %.3g", (long long)position,
               value(argument, a), value(argument, b), here ? here->bound : 0);
      throw std::runtime_error("%" + argument.name + text);
    }
  }
};

struct Trial {
  std::string name;
  Call call;
  std::vector<Expected> expected;

  explicit Trial(Reader& in) : name(in.text()), call(in) {
    for (size_t n = 0; n < call.arguments.size(); ++n) expected.emplace_back(in);
  }

  // Of the current variant; empty if it passes.
  std::string offence() const try {
    for (const int placement : {ends_at_guard, starts_at_guard, off_by_one_scalar}) {
      const std::vector<std::string> results = run(call, placement);
      for (size_t n = 0; n < results.size(); ++n) expected[n].judge(call.arguments[n], results[n]);
    }
    return "";
  } catch (const std::exception& error) {
    return "on " + name + ", " + error.what();
  }
};

Reader open_recording(const char* path) {
  FILE* file = fopen(path, "rb");
  if (!file) throw std::runtime_error(std::string("cannot open ") + path + ": " + strerror(errno));
  return {file};
}

// The name of a case comes before its trials, so that a crash shows where it was.
int replay(const char* path) {
  Reader in = open_recording(path);
  std::vector<std::string> mappings(in.integer());
  for (std::string& mapping : mappings) mapping = in.text();
  int cases = 0, failed = 0;
  for (; !in.at_end(); ++cases) {
    printf("%s: ", in.text().c_str());
    fflush(stdout);
    std::string offence;
    for (int64_t trials = in.integer(); trials > 0; --trials) {
      const Trial trial(in);
      for (variant = 0; offence.empty() && variant < int(mappings.size()); ++variant) {
        offence = trial.offence();
        if (!offence.empty()) offence = "FAILED in the mapping " + mappings[variant] + ", " + offence;
      }
    }
    puts(offence.empty() ? "passed" : offence.c_str());
    failed += !offence.empty();
  }
  printf("%s: %d of %d cases passed on %s\n", path, cases - failed, cases, Platform::name().c_str());
  return failed > 0;
}

std::string answer_run(Reader& in, const Call& call) {
  variant = int(in.integer());
  std::string answer;
  for (const std::string& bytes : run(call, int(in.integer()))) answer += bytes;
  return answer;
}

std::string answer_time(Reader& in, const Call& call) {
  variant = int(in.integer());
  const int64_t items = in.integer();
  const double seconds = in.real();
  const PlacedCall placed(call, starts_at_guard, items);
  char text[40];
  snprintf(text, sizeof text, "%a", time_in_turn({[&] { placed.launch(); }}, seconds)[0]);
  return text;
}

// An answer is whether it succeeded, and then its bytes or a message.
int serve() {
  constexpr int socket = 3;
  Reader in{fdopen(socket, "rb")};
  FILE* out = fdopen(dup(socket), "wb");
  if (!in.file || !out) throw std::runtime_error("give the file of recorded calls, or use the script `run`");
  while (!in.at_end()) {
    const bool times = in.integer();
    const Call call(in);
    int64_t head[2] = {true, 0};
    std::string answer;
    try {
      answer = times ? answer_time(in, call) : answer_run(in, call);
    } catch (const std::exception& error) {
      head[0] = false, answer = error.what();
    }
    head[1] = int64_t(answer.size());
    fwrite(head, sizeof head, 1, out), fwrite(answer.data(), 1, answer.size(), out), fflush(out);
  }
  return 0;
}

}  // namespace TensirProgram

int main(int argc, char** argv) try {
  const TensirProgram::Platform platform(argc, argv);
  if (TensirProgram::other_main) return TensirProgram::other_main(argc, argv);
  return argc > 1 ? TensirProgram::replay(argv[1]) : TensirProgram::serve();
} catch (const std::exception& error) {
  fprintf(stderr, "%s: %s\n", argv[0], error.what());
  return 1;
}
)tensir"
