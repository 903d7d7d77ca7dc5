#include "emitters/ir/builder.h"

#include <algorithm>
#include <filesystem>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "emitters/ir/mlir_state.h"
#include "hlo/ir/module.h"
#include "llvm/BinaryFormat/Dwarf.h"
#include "llvm/IR/Module.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"

namespace hlokit {
namespace {

namespace llvm_ops = mlir::LLVM;
using enum ElementType;

constexpr unsigned kGlobalMemory = 1;
constexpr unsigned kSharedMemory = 3;
constexpr int kVectorAlignment = 16;
constexpr auto kRelaxed = llvm_ops::AtomicOrdering::monotonic;
constexpr llvm::StringLiteral kDeviceScope = "device";

llvm::SmallVector<mlir::Value> UnwrapAll(std::span<const Value> values) {
  llvm::SmallVector<mlir::Value> unwrapped;
  for (const Value value : values) unwrapped.push_back(Unwrap(value));
  return unwrapped;
}

// What memory holds for one element: a complex number's components, and never less than a byte.
ElementType StoredType(ElementType type) {
  return type == kPred || BitWidth(type) < 8 ? kU8 : ComponentType(type);
}

llvm_ops::LLVMFuncOp Declare(Builder::Mlir& m, std::string_view name, mlir::Type result,
                             llvm::ArrayRef<mlir::Type> parameters) {
  const mlir::OpBuilder::InsertionGuard guard(m.ops);
  m.ops.setInsertionPointToEnd(m.module->getBody());
  m.function_names.emplace(name);
  return m.Create<llvm_ops::LLVMFuncOp>(llvm::StringRef(name),
                                        llvm_ops::LLVMFunctionType::get(result, parameters));
}

// LLVM keeps the locations in a function only if the function has a scope.
void AddDebugScope(Builder::Mlir& m, mlir::FileLineColLoc place) {
  const mlir::StringAttr name = m.function.getNameAttr();
  // ptxas cannot read a quote in a file's name.
  std::error_code no_working_directory;
  const std::filesystem::path path = std::filesystem::current_path(no_working_directory) /
                                     absl::StrReplaceAll(place.getFilename().str(), {{"\"", "'"}});
  const auto file =
      llvm_ops::DIFileAttr::get(&m.context, path.filename().string(), path.parent_path().string());
  const auto new_id = [&] { return mlir::DistinctAttr::create(m.ops.getUnitAttr()); };
  const auto unit = llvm_ops::DICompileUnitAttr::get(
      new_id(), llvm::dwarf::DW_LANG_C, file, m.ops.getStringAttr("hlokit"), /*isOptimized=*/true,
      llvm_ops::DIEmissionKind::DebugDirectivesOnly);
  const auto scope = llvm_ops::DISubprogramAttr::get(
      &m.context, new_id(), unit, file, name, name, file, place.getLine(), place.getLine(),
      llvm_ops::DISubprogramFlags::Definition | llvm_ops::DISubprogramFlags::Optimized,
      llvm_ops::DISubroutineTypeAttr::get(&m.context, {}), {}, {});
  m.function->setLoc(m.ops.getFusedLoc({m.location}, scope));
}

// Starts the body of a new function, and returns its parameters.
Values Define(Builder& builder, std::string_view name, mlir::Type result,
              std::span<const ElementType> types) {
  Builder::Mlir& m = builder.mlir();
  llvm::SmallVector<mlir::Type> parameters;
  for (const ElementType type : types) parameters.push_back(m.TypeOf(type));
  m.function = Declare(m, name, result, parameters);
  if (const auto place = m.location->findInstanceOf<mlir::FileLineColLoc>())
    AddDebugScope(m, place);
  m.function.setNoUnwind(true);
  m.constants.clear();
  m.shared_arrays = m.ended_blocks = 0;
  mlir::Block* entry = m.function.addEntryBlock(m.ops);
  m.ops.setInsertionPointToStart(entry);
  Values values;
  for (size_t i = 0; i < types.size(); ++i) {
    values.push_back(Wrap(builder, entry->getArgument(i), types[i]));
  }
  return values;
}

// Blocks join their function when they are entered, so that they stand in program order.
void Enter(Builder::Mlir& m, mlir::Block* block) {
  m.function.getBody().push_back(block);
  m.ops.setInsertionPointToStart(block);
}

Values AddArguments(Builder& builder, mlir::Block& block, const Values& models) {
  Values arguments;
  for (const Value model : models) {
    const mlir::Value argument =
        block.addArgument(Unwrap(model).getType(), builder.mlir().location);
    arguments.push_back(Wrap(builder, argument, model.type()));
  }
  return arguments;
}

llvm_ops::AtomicBinOp AtomicOpFor(AtomicOp op, ElementType type) {
  using Native = llvm_ops::AtomicBinOp;
  switch (op) {
    case AtomicOp::kExchange:
      return Native::xchg;
    case AtomicOp::kAdd:
      return IsFloat(type) ? Native::fadd : Native::add;
    case AtomicOp::kMin:
      return IsSignedInteger(type) ? Native::min : Native::umin;
    case AtomicOp::kMax:
      return IsSignedInteger(type) ? Native::max : Native::umax;
    case AtomicOp::kAnd:
      return Native::_and;
    case AtomicOp::kOr:
      return Native::_or;
    case AtomicOp::kXor:
      break;
  }
  return Native::_xor;
}

}  // namespace

Builder::Mlir::Mlir() {
  context.loadDialect<llvm_ops::LLVMDialect, mlir::NVVM::NVVMDialect>();
  mlir::DialectRegistry translations;
  mlir::registerBuiltinDialectTranslation(translations);
  mlir::registerLLVMDialectTranslation(translations);
  mlir::registerNVVMDialectTranslation(translations);
  context.appendDialectRegistry(translations);
  module = mlir::ModuleOp::create(location);
}

mlir::Type Builder::Mlir::TypeOf(ElementType type) {
  switch (type) {
    case kPred:
      return ops.getI1Type();
    case kF16:
      return ops.getF16Type();
    case kBF16:
      return ops.getBF16Type();
    case kF32:
      return ops.getF32Type();
    case kF64:
      return ops.getF64Type();
    case kC64:
    case kC128:
      return mlir::VectorType::get(2, TypeOf(ComponentType(type)));
    case kOpaque:
      return llvm_ops::LLVMPointerType::get(&context, kGlobalMemory);
    default:
      return ops.getIntegerType(BitWidth(type));
  }
}

Builder::Builder(int sm, bool line_info)
    : sm_(sm), line_info_(line_info), mlir_(std::make_unique<Mlir>()) {}
Builder::~Builder() = default;

void Builder::SetLocation(const Instruction* instruction) {
  if (!line_info_) return;
  location_ = instruction;
  Mlir& m = *mlir_;
  m.location = m.ops.getUnknownLoc();
  if (instruction == nullptr) return;
  const auto [line, column] = instruction->location();
  m.location = mlir::NameLoc::get(
      m.ops.getStringAttr(instruction->name()),
      mlir::FileLineColLoc::get(&m.context, instruction->parent()->parent()->file(), line, column));
}

void Builder::AddKernel(std::string_view name, int pointers, int threads_per_block,
                        absl::FunctionRef<void(std::span<const Value>)> body) {
  Mlir& m = *mlir_;
  const Values parameters =
      Define(*this, name, llvm_ops::LLVMVoidType::get(&m.context), std::vector(pointers, kOpaque));
  m.function->setAttr(mlir::NVVM::NVVMDialect::getKernelFuncAttrName(), m.ops.getUnitAttr());
  m.function->setAttr(mlir::NVVM::NVVMDialect::getReqntidAttrName(),
                      m.ops.getDenseI32ArrayAttr({threads_per_block, 1, 1}));
  const mlir::DictionaryAttr promises = m.ops.getDictionaryAttr({
      m.ops.getNamedAttr(llvm_ops::LLVMDialect::getNoAliasAttrName(), m.ops.getUnitAttr()),
      m.ops.getNamedAttr(llvm_ops::LLVMDialect::getAlignAttrName(),
                         m.ops.getI64IntegerAttr(kVectorAlignment)),
  });
  m.function.setAllArgAttrs(llvm::SmallVector<mlir::DictionaryAttr>(pointers, promises));
  body(parameters);
  m.Create<llvm_ops::ReturnOp>(mlir::ValueRange());
}

void Builder::AddFunction(std::string_view name, std::span<const ElementType> parameters,
                          ElementType result, bool inlined,
                          absl::FunctionRef<Value(std::span<const Value>)> body) {
  Mlir& m = *mlir_;
  const Values values = Define(*this, name, m.TypeOf(result), parameters);
  m.function.setLinkage(llvm_ops::Linkage::Internal);
  m.function.setAlwaysInline(inlined);
  m.function.setNoInline(!inlined);
  m.Create<llvm_ops::ReturnOp>(Unwrap(body(values)));
}

Value Builder::Call(std::string_view name, ElementType result, std::span<const Value> arguments) {
  Mlir& m = *mlir_;
  const llvm::SmallVector<mlir::Value> operands = UnwrapAll(arguments);
  if (!m.function_names.contains(name)) {
    Declare(m, name, m.TypeOf(result), llvm::to_vector(mlir::ValueRange(operands).getTypes()));
  }
  return Wrap(
      *this,
      m.Create<llvm_ops::CallOp>(m.TypeOf(result), llvm::StringRef(name), operands).getResult(),
      result);
}

Value Builder::Intrinsic(std::string_view name, ElementType result,
                         std::initializer_list<Value> arguments) {
  Mlir& m = *mlir_;
  auto call = m.Create<llvm_ops::CallIntrinsicOp>(m.TypeOf(result), m.ops.getStringAttr(name),
                                                  UnwrapAll(arguments));
  return Wrap(*this, call.getResult(0), result);
}

Value Builder::Bits(ElementType type, uint64_t bits) {
  Mlir& m = *mlir_;
  mlir::Value& constant = m.constants[{type, bits}];
  if (!constant) {
    const mlir::OpBuilder::InsertionGuard guard(m.ops);
    m.ops.setInsertionPointToStart(&m.function.getBody().front());
    const mlir::Type mlir_type = m.TypeOf(type);
    const llvm::APInt pattern = llvm::APInt(64, bits).trunc(mlir_type.getIntOrFloatBitWidth());
    mlir::TypedAttr attribute;
    if (auto real = mlir::dyn_cast<mlir::FloatType>(mlir_type)) {
      attribute = m.ops.getFloatAttr(real, llvm::APFloat(real.getFloatSemantics(), pattern));
    } else {
      attribute = m.ops.getIntegerAttr(mlir_type, pattern);
    }
    constant = m.Create<llvm_ops::ConstantOp>(mlir_type, attribute);
  }
  return Wrap(*this, constant, type);
}

Value Builder::Zero(ElementType type) {
  const Value zero = Bits(ComponentType(type), 0);
  return IsComplex(type) ? MakeComplex(zero, zero) : zero;
}

void Builder::If(Value condition, absl::FunctionRef<void()> then) {
  Mlir& m = *mlir_;
  auto* inside = new mlir::Block();
  auto* after = new mlir::Block();
  m.Create<llvm_ops::CondBrOp>(Unwrap(condition), inside, after);
  Enter(m, inside);
  then();
  m.Create<llvm_ops::BrOp>(after);
  Enter(m, after);
}

Values Builder::IfElse(Value condition, absl::FunctionRef<Values()> then,
                       absl::FunctionRef<Values()> otherwise) {
  Mlir& m = *mlir_;
  auto* first = new mlir::Block();
  auto* second = new mlir::Block();
  auto* after = new mlir::Block();
  m.Create<llvm_ops::CondBrOp>(Unwrap(condition), first, second);
  Enter(m, first);
  const Values results = then();
  m.Create<llvm_ops::BrOp>(UnwrapAll(results), after);
  Enter(m, second);
  m.Create<llvm_ops::BrOp>(UnwrapAll(otherwise()), after);
  Enter(m, after);
  return AddArguments(*this, *after, results);
}

Values Builder::DoWhile(const Values& state, absl::FunctionRef<Value(Values&)> body) {
  Mlir& m = *mlir_;
  auto* top = new mlir::Block();
  auto* after = new mlir::Block();
  m.Create<llvm_ops::BrOp>(UnwrapAll(state), top);
  Enter(m, top);
  Values current = AddArguments(*this, *top, state);
  const Value again = body(current);
  m.Create<llvm_ops::CondBrOp>(Unwrap(again), top, UnwrapAll(current), after, mlir::ValueRange());
  Enter(m, after);
  return current;
}

// Grids have one row. Each test is for another row, so that none makes the next redundant.
void Builder::EndBlock() {
  constexpr int kMaxRow = 65534;
  Mlir& m = *mlir_;
  const Value row = Wrap(*this, m.Create<mlir::NVVM::BlockIdYOp>(m.TypeOf(kU32)), kU32);
  If(Equal(row, m.ended_blocks++ % kMaxRow + 1), [&] { m.Create<llvm_ops::Trap>(); });
}

Value Builder::SharedArray(ElementType type, int64_t size) {
  Mlir& m = *mlir_;
  llvm_ops::GlobalOp global;
  {
    const mlir::OpBuilder::InsertionGuard guard(m.ops);
    m.ops.setInsertionPointToStart(m.module->getBody());
    // Named after its kernel, so that the PTX of several modules can be joined.
    const std::string name = absl::StrCat(m.function.getName().str(), "_shared", m.shared_arrays++);
    global = m.Create<llvm_ops::GlobalOp>(
        llvm_ops::LLVMArrayType::get(m.ops.getI8Type(), size * ByteWidth(type)),
        /*isConstant=*/false, llvm_ops::Linkage::Internal, name, mlir::Attribute(),
        kVectorAlignment, kSharedMemory);
  }
  return Wrap(*this, m.Create<llvm_ops::AddressOfOp>(global), kOpaque);
}

Value Builder::Advance(Value pointer, Value count, int64_t bytes) {
  Mlir& m = *mlir_;
  const mlir::Type unit = llvm_ops::LLVMArrayType::get(m.ops.getI8Type(), bytes);
  return Wrap(*this,
              m.Create<llvm_ops::GEPOp>(Unwrap(pointer).getType(), unit, Unwrap(pointer),
                                        mlir::ValueRange(Unwrap(count))),
              kOpaque);
}

Values Builder::Load(Value pointer, ElementType type, int lanes, bool constant) {
  Mlir& m = *mlir_;
  const ElementType stored = StoredType(type);
  const int count = IsComplex(type) ? 2 * lanes : lanes;
  // LLVM 21 forgets the sign of a lane of a vector of bytes, so bytes are loaded as whole words.
  const int per_word = ByteWidth(stored) == 1 ? std::min(count, 4) : 1;
  const ElementType word = per_word == 1 ? stored : UnsignedType(8 * per_word);
  const int words = count / per_word;
  const mlir::Type whole =
      words == 1 ? m.TypeOf(word) : mlir::VectorType::get(words, m.TypeOf(word));
  const mlir::Value loaded =
      m.Create<llvm_ops::LoadOp>(whole, Unwrap(pointer), lanes * ByteWidth(type),
                                 /*isVolatile=*/false, /*isNonTemporal=*/false, constant);
  const auto word_at = [&](int i) {
    if (words == 1) return Wrap(*this, loaded, word);
    return Wrap(*this, m.Create<llvm_ops::ExtractElementOp>(loaded, Unwrap(Bits(kS32, i))), word);
  };
  const auto part = [&](int i) {
    if (per_word == 1) return word_at(i);
    return Bitcast(Cast(word_at(i / per_word) >> (8 * (i % per_word)), kU8), stored);
  };
  Values elements;
  for (int lane = 0; lane < lanes; ++lane) {
    if (IsComplex(type)) {
      const Value real = part(2 * lane);
      elements.push_back(MakeComplex(real, part(2 * lane + 1)));
    } else {
      elements.push_back(Bitcast(
          BitWidth(type) < 8 ? Cast(part(lane), UnsignedType(BitWidth(type))) : part(lane), type));
    }
  }
  return elements;
}

void Builder::Store(Value pointer, std::span<const Value> lanes) {
  Mlir& m = *mlir_;
  const ElementType type = lanes[0].type();
  Values parts;
  for (const Value element : lanes) {
    if (IsComplex(type)) {
      parts.insert(parts.end(), {RealPart(element), ImaginaryPart(element)});
    } else {
      parts.push_back(StoredType(type) == type
                          ? element
                          : Cast(IsFloat(type) ? AsUnsigned(element) : element, kU8));
    }
  }
  mlir::Value whole = Unwrap(parts[0]);
  if (parts.size() > 1) {
    whole = m.Create<llvm_ops::PoisonOp>(mlir::VectorType::get(std::ssize(parts), whole.getType()));
    for (size_t i = 0; i < parts.size(); ++i) {
      whole = m.Create<llvm_ops::InsertElementOp>(whole, Unwrap(parts[i]), Unwrap(Bits(kS32, i)));
    }
  }
  m.Create<llvm_ops::StoreOp>(whole, Unwrap(pointer), lanes.size() * ByteWidth(type));
}

Value Builder::AtomicLoad(Value pointer, ElementType type) {
  Mlir& m = *mlir_;
  auto load = m.Create<llvm_ops::LoadOp>(m.TypeOf(type), Unwrap(pointer), ByteWidth(type));
  load.setOrdering(kRelaxed);
  load.setSyncscope(kDeviceScope);
  return Wrap(*this, load, type);
}

void Builder::Atomic(AtomicOp op, Value pointer, Value operand) {
  mlir_->Create<llvm_ops::AtomicRMWOp>(AtomicOpFor(op, operand.type()), Unwrap(pointer),
                                       Unwrap(operand), kRelaxed, kDeviceScope,
                                       ByteWidth(operand.type()));
}

Value Builder::CompareAndSwap(Value pointer, Value expected, Value desired) {
  Mlir& m = *mlir_;
  const mlir::Value outcome = m.Create<llvm_ops::AtomicCmpXchgOp>(
      Unwrap(pointer), Unwrap(expected), Unwrap(desired), kRelaxed, kRelaxed, kDeviceScope,
      ByteWidth(desired.type()));
  return Wrap(*this, m.Create<llvm_ops::ExtractValueOp>(outcome, llvm::ArrayRef<int64_t>{0}),
              desired.type());
}

Value Builder::ThreadId(ElementType type) {
  return Cast(Wrap(*this, mlir_->Create<mlir::NVVM::ThreadIdXOp>(mlir_->TypeOf(kU32)), kU32), type);
}

Value Builder::BlockId(ElementType type) {
  return Cast(Wrap(*this, mlir_->Create<mlir::NVVM::BlockIdXOp>(mlir_->TypeOf(kU32)), kU32), type);
}

void Builder::Barrier() { mlir_->Create<mlir::NVVM::Barrier0Op>(); }

Value Builder::ShuffleXor(Value word, int mask) {
  const mlir::Value all_lanes = Unwrap(Bits(kU32, UINT32_MAX));
  const mlir::Value last_lane = Unwrap(Bits(kU32, 31));
  return Wrap(*this,
              mlir_->Create<mlir::NVVM::ShflOp>(mlir_->TypeOf(kU32), all_lanes, Unwrap(word),
                                                Unwrap(Bits(kU32, mask)), last_lane,
                                                mlir::NVVM::ShflKind::bfly, mlir::UnitAttr()),
              kU32);
}

Value Builder::WidenFp8(Value narrow) {
  Mlir& m = *mlir_;
  const char* name =
      narrow.type() == kF8E5M2 ? "llvm.nvvm.e5m2x2.to.f16x2.rn" : "llvm.nvvm.e4m3x2.to.f16x2.rn";
  const mlir::Value pair = Unwrap(Cast(AsUnsigned(narrow), kU16));
  auto call = m.Create<llvm_ops::CallIntrinsicOp>(mlir::VectorType::get(2, m.TypeOf(kF16)),
                                                  m.ops.getStringAttr(name), pair);
  return Wrap(*this, m.Create<llvm_ops::ExtractElementOp>(call.getResult(0), Unwrap(Bits(kS32, 0))),
              kF16);
}

absl::Status Builder::Verify() const {
  std::string messages;
  const mlir::ScopedDiagnosticHandler handler(&mlir_->context, [&](mlir::Diagnostic& diagnostic) {
    absl::StrAppend(&messages, "\n", diagnostic.str());
  });
  if (mlir::succeeded(mlir::verify(*mlir_->module))) return absl::OkStatus();
  return absl::InternalError(absl::StrCat("emitted invalid MLIR:", messages));
}

std::string Builder::Print() const {
  std::string text;
  llvm::raw_string_ostream stream(text);
  mlir_->module->print(stream, mlir::OpPrintingFlags().enableDebugInfo(line_info_));
  return text + "\n";
}

std::unique_ptr<llvm::Module> Builder::Translate(llvm::LLVMContext& context) const {
  return mlir::translateModuleToLLVMIR(*mlir_->module, context, "hlokit",
                                       /*disableVerification=*/true);
}

}  // namespace hlokit
