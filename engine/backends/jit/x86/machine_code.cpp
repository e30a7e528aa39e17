#include "engine/backends/jit/machine_code.h"

#include <sys/mman.h>

#include <algorithm>
#include <bit>

#include "engine/backends/jit/x86/operations.h"
#include "engine/base/error.h"

namespace ndc::jit {
namespace {

/// It gives 0 unless Operations has flagged a lane.
using Entry = int(const std::byte* const* inputs, std::byte* const* outputs, const Index* loops,
                  Index count);

/// So many vectors are computed side by side, which hides the latency of a long chain of steps.
constexpr int interleaved = 2;

class CodeGenerator {
 public:
  CodeGenerator(x86::Compiler& compiler, const Program& program,
                const std::vector<bool>& is_uniform, int vector_bytes)
      : compiler_(compiler),
        program_(program),
        is_uniform_input_(is_uniform),
        function_(
            compiler.addFunc(asmjit::FuncSignatureT<int, void*, void*, void*, std::int64_t>())),
        vectors_(compiler, vector_bytes, Operations::lane_bytes_for(program)),
        operations_(compiler, vectors_),
        values_(program.steps().size()) {
    function_->frame().setAvxEnabled();
    function_->frame().setAvxCleanup();
    if (vector_bytes == 64) function_->frame().setAvx512Enabled();
    classify_steps();
  }

  Index elements_at_once() const { return Index{interleaved} * vectors_.lanes(); }

  void emit_function() {
    const x86::Gp inputs = argument(0);
    const x86::Gp outputs = argument(1);
    loops_ = argument(2);
    const x86::Gp count = argument(3);
    for (std::size_t input = 0; input < program_.inputs().size(); ++input)
      pointers_.push_back(copy_of(word(inputs, input)));
    std::vector<x86::Gp> destinations;
    destinations.reserve(program_.outputs().size());
    for (std::size_t output = 0; output < program_.outputs().size(); ++output)
      destinations.push_back(copy_of(word(outputs, output)));
    for (const int step : program_.loops()[0])
      if (level_of(step) < 0) emit_step(step);

    const x86::Gp last = copy_of(count);
    compiler_.sub(last, elements_at_once());
    position_ = copy_of(asmjit::Imm(0));
    const x86::Gp advance = first_advance(destinations[0]);
    const asmjit::Label top = compiler_.newLabel();
    const asmjit::Label done = compiler_.newLabel();
    compiler_.bind(top);
    if (program_.inner_loop_count() == 0) prefetch_operands(destinations);
    for (const int step : program_.loops()[0])
      if (level_of(step) == 0) emit_step(step);
    for (std::size_t output = 0; output < destinations.size(); ++output) {
      const int step = program_.outputs()[output];
      const DType dtype = program_.steps()[step].dtype;
      for (int copy = 0; copy < interleaved; ++copy)
        vectors_.store(place_in(destinations[output], dtype, copy), dtype, values_[step][copy]);
    }
    compiler_.add(position_, advance);
    compiler_.mov(advance, elements_at_once());
    compiler_.cmp(position_, last);
    compiler_.jle(top);
    compiler_.cmp(position_, count);
    compiler_.jge(done);
    // The last vectors overlap those before them.
    compiler_.mov(position_, last);
    compiler_.jmp(top);
    compiler_.bind(done);
    compiler_.ret(vectors_.any_bit_of(operations_.flags()));
    compiler_.endFunc();
  }

 private:
  void classify_steps() {
    for (const Step& step : program_.steps()) {
      const auto is_uniform = [&](int operand) { return operand < 0 || is_uniform_[operand]; };
      is_uniform_.push_back(step.opcode == Opcode::input
                                ? is_uniform_input_[step.number]
                                : step.opcode <= Opcode::literal &&
                                      std::ranges::all_of(step.operands, is_uniform));
    }
    is_invariant_.resize(is_uniform_.size());
    last_user_.resize(is_uniform_.size());
    for (int user = 0; user < std::ssize(program_.steps()); ++user) {
      for (const int operand : program_.steps()[user].operands) {
        if (operand < 0) continue;
        last_user_[operand] = user;
        // Variables stay in registers, and literals in memory.
        const Opcode opcode = program_.steps()[operand].opcode;
        if (level_of(operand) != level_of(user) && opcode != Opcode::variable &&
            opcode != Opcode::literal)
          is_invariant_[operand] = true;
      }
    }
    for (std::size_t step = 0; step < is_invariant_.size(); ++step) {
      if (is_invariant_[step]) invariant_count_ += is_uniform_[step] ? 1 : interleaved;
    }
  }

  /// Its loop, or -1 if it comes before them all.
  int level_of(int step) const {
    const int loop = program_.steps()[step].loop;
    return loop == 0 && is_uniform_[step] ? -1 : loop;
  }

  x86::Gp argument(std::size_t number) const {
    const x86::Gp value = compiler_.newInt64();
    function_->setArg(number, value);
    return value;
  }

  x86::Gp copy_of(const asmjit::Operand& value) const {
    const x86::Gp copy = compiler_.newInt64();
    compiler_.emit(Inst::kIdMov, copy, value);
    return copy;
  }

  static x86::Mem word(const x86::Gp& array, std::size_t index) {
    return x86::qword_ptr(array, static_cast<int>(8 * index));
  }

  x86::Mem place_in(const x86::Gp& array, DType dtype, int copy) const {
    const auto size = static_cast<unsigned>(itemsize(dtype));
    return x86::ptr(array, position_, std::countr_zero(size),
                    copy * vectors_.lanes() * static_cast<int>(size));
  }

  /// The second vectors overlap the first, so that all later stores are aligned. That would not
  /// repay the repeating of inner loops.
  x86::Gp first_advance(const x86::Gp& destination) const {
    const x86::Gp advance = copy_of(asmjit::Imm(elements_at_once()));
    if (program_.inner_loop_count() > 0) return advance;
    const auto size =
        static_cast<unsigned>(itemsize(program_.steps()[program_.outputs()[0]].dtype));
    const x86::Gp past = copy_of(destination);
    compiler_.shr(past, std::countr_zero(size));
    compiler_.and_(past, vectors_.lanes() - 1);
    compiler_.sub(advance, past);
    return advance;
  }

  /// The processor's own prefetcher stops at the end of each page, and is slow to follow stores.
  void prefetch_operands(const std::vector<x86::Gp>& destinations) const {
    const auto prefetch = [&](const x86::Gp& array, DType dtype) {
      constexpr int distance = 4096;
      for (Index line = 0; line < elements_at_once() * itemsize(dtype); line += 64)
        compiler_.prefetcht0(place_in(array, dtype, 0).cloneAdjusted(distance + line));
    };
    for (const Step& step : program_.steps()) {
      if (step.opcode == Opcode::input && !is_uniform_input_[step.number] &&
          !program_.inputs()[step.number].trails_another)
        prefetch(pointers_[step.number], step.dtype);
    }
    for (std::size_t output = 0; output < destinations.size(); ++output)
      prefetch(destinations[output], program_.steps()[program_.outputs()[output]].dtype);
  }

  void emit_loop(int loop) {
    const std::size_t first_word = (loop - 1) * (1 + pointers_.size());
    const std::vector<x86::Gp> outer = pointers_;
    std::vector<std::size_t> moving;
    for (std::size_t input = 0; input < pointers_.size(); ++input) {
      if (!contains(program_.inputs()[input].loops, loop)) continue;
      moving.push_back(input);
      pointers_[input] = copy_of(outer[input]);
    }
    const x86::Gp left = copy_of(word(loops_, first_word));
    const asmjit::Label top = compiler_.newLabel();
    compiler_.bind(top);
    for (const int step : program_.loops()[loop]) emit_step(step);
    for (const std::size_t input : moving)
      compiler_.add(pointers_[input], word(loops_, first_word + 1 + input));
    compiler_.sub(left, 1);
    compiler_.jnz(top);
    pointers_ = outer;
  }

  void emit_step(int number) {
    const Step& step = program_.steps()[number];
    if (step.opcode == Opcode::loop) return emit_loop(static_cast<int>(step.number));
    for (int copy = 0; copy < interleaved; ++copy) {
      Vector& value = values_[number][copy];
      value = copy > 0 && is_uniform_[number] ? values_[number][0] : value_of(number, copy);
      if (!is_invariant_[number]) continue;
      // Most registers are kept for what changes, as an operand in memory costs little.
      if (invariant_count_ <= vectors_.register_count() - 10) {
        value = vectors_.in_register(value);
      } else if (value.isReg()) {
        value = vectors_.copy_on_stack(value);
      }
    }
  }

  Vector value_of(int number, int copy) {
    const Step& step = program_.steps()[number];
    std::vector<Value> operands;
    for (const int operand : step.operands) {
      if (operand < 0) break;
      const Step& made = program_.steps()[operand];
      operands.push_back(
          {values_[operand][copy], made.dtype,
           made.opcode == Opcode::input && program_.inputs()[made.number].is_ordinary_constant,
           made.opcode == Opcode::literal && made.number == 0,
           last_user_[operand] == number && !is_uniform_[operand] && !is_invariant_[operand]});
    }
    switch (step.opcode) {
      case Opcode::input:
        return is_uniform_[number]
                   ? vectors_.broadcast(x86::ptr(pointers_[step.number]), step.dtype)
                   : vectors_.load(place_in(pointers_[step.number], step.dtype, copy), step.dtype);
      case Opcode::literal: return vectors_.constant(step.number, vectors_.width_of(step.dtype));
      case Opcode::variable: return vectors_.copy_of(operands[0].vector);
      case Opcode::read: return operands[0].vector;
      case Opcode::assign:
        if (operands[0].vector != operands[1].vector)
          compiler_.emit(Inst::kIdVmovaps, operands[0].vector, operands[1].vector);
        return {};
      default: return operations_.emit(step, operands);
    }
  }

  x86::Compiler& compiler_;
  const Program& program_;
  const std::vector<bool>& is_uniform_input_;
  asmjit::FuncNode* function_;
  Vectors vectors_;
  Operations operations_;

  // For each step.
  std::vector<std::array<Vector, interleaved>> values_;
  std::vector<int> last_user_;
  std::vector<bool> is_uniform_;    ///< The same in all lanes.
  std::vector<bool> is_invariant_;  ///< Used in a loop inside its own.

  int invariant_count_ = 0;
  std::vector<x86::Gp> pointers_;  ///< To each input, in the loop that is being emitted.
  x86::Gp loops_;
  x86::Gp position_;
};

/// asmjit is built without exceptions, so its first error waits here.
struct FirstError final : asmjit::ErrorHandler {
  std::string text;

  void handleError(asmjit::Error /*code*/, const char* message,
                   asmjit::BaseEmitter* /*origin*/) override {
    if (text.empty()) text = message;
  }
};

}  // namespace

std::shared_ptr<const MachineCode> MachineCode::generate(const Program& program,
                                                         const std::vector<bool>& is_uniform,
                                                         InstructionSet set) {
  FirstError error;
  asmjit::CodeHolder code;
  code.init(asmjit::Environment::host());
  code.setErrorHandler(&error);
  x86::Compiler compiler(&code);
  compiler.addDiagnosticOptions(asmjit::DiagnosticOptions::kValidateAssembler);
  CodeGenerator generator(compiler, program, is_uniform, set == InstructionSet::avx512 ? 64 : 32);
  generator.emit_function();
  if (compiler.finalize() != asmjit::kErrorOk || !error.text.empty())
    throw Error("cannot compile a loop: {}", error.text).hint("NDC_JIT=never runs without that");

  // The memory is never writable and executable at once, nor shared with a forked process.
  code.flatten();
  code.resolveUnresolvedLinks();
  const std::size_t size = code.codeSize();
  void* const memory =
      mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
  auto result = std::make_shared<MachineCode>(memory, size, generator.elements_at_once());
  code.relocateToBase(reinterpret_cast<std::uintptr_t>(memory));
  code.copyFlattenedData(memory, size);
  return mprotect(memory, size, PROT_READ | PROT_EXEC) == 0 ? result : nullptr;
}

MachineCode::~MachineCode() { munmap(memory_, size_); }

// Clang's check of calls through pointers reads the bytes before the function.
#ifdef __clang__
[[clang::no_sanitize("function")]]
#endif
bool MachineCode::run(const Arguments& arguments, Index count) const {
  return reinterpret_cast<Entry*>(memory_)(arguments.inputs, arguments.outputs, arguments.loops,
                                           count) == 0;
}

}  // namespace ndc::jit
