func.func @main() -> (memref<55xi32>) {
  %S = memref.alloc() : memref<55xi32>
  %v2 = arith.constant 163 : index
  %v3 = arith.constant 0 : index
  %v4 = arith.constant 3 : index
  scf.for %v1 = %v3 to %v2 step %v4 {
    %v5 = arith.divsi %v1, %v4 : index
    %v6 = arith.index_cast %v5 : index to i32
    memref.store %v6, %S[%v5] : memref<55xi32>
  }
  return %S : memref<55xi32>
}
