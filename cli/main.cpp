#include "cli/command.h"
#include "cli/signals.h"

int main(int argc, char** argv) {
  ndc::handle_signals();
  return ndc::run_command(std::vector<std::string>(argv + 1, argv + argc));
}
