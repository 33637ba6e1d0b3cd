//! The modules under test. Each has one public function, `entry`.

/// `ys[i] += a * xs[i]` over 1000 elements, as a plain scalar loop.
pub const AXPY: &str = r#"
func.func @entry(%a: f32, %xs: memref<1000xf32> {llvm.noalias}, %ys: memref<1000xf32> {llvm.noalias}) -> i32 {
  affine.for %i = 0 to 1000 {
    %x = affine.load %xs[%i] : memref<1000xf32>
    %y = affine.load %ys[%i] : memref<1000xf32>
    %ax = arith.mulf %a, %x : f32
    %sum = arith.addf %ax, %y : f32
    affine.store %sum, %ys[%i] : memref<1000xf32>
  }
  %ok = arith.constant 0 : i32
  return %ok : i32
}"#;

/// `out[i] = i * i + table[i % 2]` and `team[i] = ` the number of threads, in parallel over 64 elements.
pub const PARALLEL: &str = r#"
memref.global constant @table : memref<2xi64> = dense<[100, 200]>
func.func private @omp_get_num_threads() -> i32
func.func private @body(%i: index, %out: memref<64xi64> {llvm.noalias}) attributes {passthrough = ["noinline"]} {
  %two = arith.constant 2 : index
  %table = memref.get_global @table : memref<2xi64>
  %parity = arith.remui %i, %two : index
  %offset = memref.load %table[%parity] : memref<2xi64>
  %n = arith.index_cast %i : index to i64
  %square = arith.muli %n, %n : i64
  %sum = arith.addi %square, %offset : i64
  memref.store %sum, %out[%i] : memref<64xi64>
  return
}
func.func @entry(%out: memref<64xi64>, %team: memref<64xi32>) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %end = arith.constant 64 : index
  scf.parallel (%i) = (%zero) to (%end) step (%one) {
    affine.for %again = 0 to 2 {
      func.call @body(%i, %out) : (index, memref<64xi64>) -> ()
    }
    %threads = func.call @omp_get_num_threads() : () -> i32
    memref.store %threads, %team[%i] : memref<64xi32>
  }
  %ok = arith.constant 0 : i32
  return %ok : i32
}"#;

/// Under a mask of `n` lanes, `out[i] = 2 * xs[i] + xs[15 - i]`. Returns the sum of the `xs[i]`.
pub const MASKED: &str = r#"
func.func @entry(%xs: memref<16xf32>, %out: memref<16xf32>, %n: i64) -> i32 {
  %start = arith.constant 0 : index
  %zeros = arith.constant dense<0.0> : vector<16xf32>
  %poison = ub.poison : vector<16xf32>
  %last = arith.constant 15 : index
  %count = arith.index_cast %n : i64 to index
  %mask = vector.create_mask %count : vector<16xi1>
  %x = vector.maskedload %xs[%start], %mask, %zeros : memref<16xf32>, vector<16xi1>, vector<16xf32> into vector<16xf32>
  %lanes = vector.step : vector<16xindex>
  %lasts = vector.broadcast %last : index to vector<16xindex>
  %mirror = arith.subi %lasts, %lanes : vector<16xindex>
  %y = vector.gather %xs[%start][%mirror], %mask, %poison
      : memref<16xf32>, vector<16xindex>, vector<16xi1>, vector<16xf32> into vector<16xf32>
  %twice = arith.addf %x, %x : vector<16xf32>
  %result = arith.addf %twice, %y : vector<16xf32>
  vector.maskedstore %out[%start], %mask, %result : memref<16xf32>, vector<16xi1>, vector<16xf32>
  %sum = vector.reduction <add>, %x : vector<16xf32> into f32
  %status = arith.fptosi %sum : f32 to i32
  return %status : i32
}"#;

/// Stores one scalar of each type, widened to `f64`, through a raw pointer. Returns `%c`.
pub const SCALARS: &str = r#"
func.func @entry(%a: i8 {llvm.signext}, %b: i16 {llvm.zeroext}, %c: i32, %d: i64, %e: f32, %f: f64,
                 %out: !llvm.ptr) -> i32 {
  %0 = arith.sitofp %a : i8 to f64
  %1 = arith.uitofp %b : i16 to f64
  %2 = arith.sitofp %c : i32 to f64
  %3 = arith.sitofp %d : i64 to f64
  %4 = arith.extf %e : f32 to f64
  %all = vector.from_elements %0, %1, %2, %3, %4, %f : vector<6xf64>
  llvm.store %all, %out {alignment = 8} : vector<6xf64>, !llvm.ptr
  return %c : i32
}"#;

/// `out = [exp(x), erf(x), tanh(x), roundeven(x)]`, by way of a view of heap memory.
pub const LIBM: &str = r#"
func.func @entry(%x: f32, %out: memref<4xf32>) -> i32 {
  %start = arith.constant 0 : index
  %bytes = memref.alloc() {alignment = 64} : memref<16xi8>
  %scratch = memref.view %bytes[%start][] : memref<16xi8> to memref<4xf32>
  %0 = math.exp %x : f32
  %1 = math.erf %x : f32
  %2 = math.tanh %x : f32
  %3 = math.roundeven %x : f32
  %all = vector.from_elements %0, %1, %2, %3 : vector<4xf32>
  vector.store %all, %scratch[%start] : memref<4xf32>, vector<4xf32>
  memref.copy %scratch, %out : memref<4xf32> to memref<4xf32>
  memref.dealloc %bytes : memref<16xi8>
  %ok = arith.constant 0 : i32
  return %ok : i32
}"#;

/// For 16 values: rounds each to `half` as a scalar, and as one vector there and back again. Then doubles
/// the first `n` times in `half` arithmetic, which the code generator must emulate, and returns it.
pub fn rounding(half: &str) -> String {
    r#"
func.func @entry(%xs: memref<16xf32>, %narrow: memref<16xHALF>, %wide: memref<16xf32>, %n: i64) -> i32 {
  affine.for %i = 0 to 16 {
    %x = affine.load %xs[%i] : memref<16xf32>
    %h = arith.truncf %x : f32 to HALF
    affine.store %h, %narrow[%i] : memref<16xHALF>
  }
  %start = arith.constant 0 : index
  %v = vector.load %xs[%start] : memref<16xf32>, vector<16xf32>
  %hs = arith.truncf %v : vector<16xf32> to vector<16xHALF>
  %back = arith.extf %hs : vector<16xHALF> to vector<16xf32>
  vector.store %back, %wide[%start] : memref<16xf32>, vector<16xf32>
  %first = memref.load %narrow[%start] : memref<16xHALF>
  %count = arith.index_cast %n : i64 to index
  %doubled = affine.for %i = 0 to %count iter_args(%h = %first) -> HALF {
    %twice = arith.addf %h, %h : HALF
    affine.yield %twice : HALF
  }
  %status = arith.fptosi %doubled : HALF to i32
  return %status : i32
}"#
    .replace("HALF", half)
}
