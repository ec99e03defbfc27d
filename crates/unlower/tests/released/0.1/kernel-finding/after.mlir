module {
  func.func @main() -> memref<55xi32> {
    %c3_i8 = arith.constant 3 : i8
    %c3 = arith.constant 3 : index
    %c0 = arith.constant 0 : index
    %c163 = arith.constant 163 : index
    %alloc = memref.alloc() : memref<55xi32>
    scf.for %arg0 = %c0 to %c163 step %c3 {
      %0 = arith.index_castui %arg0 : index to i8
      %1 = arith.divsi %0, %c3_i8 : i8
      %2 = arith.index_castui %1 : i8 to index
      %3 = arith.index_cast %2 : index to i32
      memref.store %3, %alloc[%2] : memref<55xi32>
    }
    return %alloc : memref<55xi32>
  }
}
