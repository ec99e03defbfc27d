module {
  func.func @main() -> memref<55xi32> {
    %alloc = memref.alloc() : memref<55xi32>
    %c163 = arith.constant 163 : index
    %c0 = arith.constant 0 : index
    %c3 = arith.constant 3 : index
    scf.for %arg0 = %c0 to %c163 step %c3 {
      %0 = arith.divsi %arg0, %c3 : index
      %1 = arith.index_cast %0 : index to i32
      memref.store %1, %alloc[%0] : memref<55xi32>
    }
    return %alloc : memref<55xi32>
  }
}
