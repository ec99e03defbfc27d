// name: initialise_accumulate_and_finish
// operators: matmul
// levels: written scf affine_parallel cf
func.func @main(%x: tensor<3x5xf32>, %y: tensor<5x4xf32>) -> tensor<3x4xf32> {
  %a = bufferization.to_buffer %x : tensor<3x5xf32> to memref<3x5xf32>
  %b = bufferization.to_buffer %y : tensor<5x4xf32> to memref<5x4xf32>
  %c = memref.alloc() : memref<3x4xf32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      %zero = arith.constant 0.0 : f32
      affine.store %zero, %c[%i, %j] : memref<3x4xf32>
    }
    affine.for %k = 0 to 5 {
      %p = affine.load %a[%i, %k] : memref<3x5xf32>
      affine.for %j = 0 to 4 {
        %q = affine.load %b[%k, %j] : memref<5x4xf32>
        %sum = affine.load %c[%i, %j] : memref<3x4xf32>
        %s = math.fma %p, %q, %sum : f32
        affine.store %s, %c[%i, %j] : memref<3x4xf32>
      }
    }
    affine.for %j = 0 to 4 {
      %v = affine.load %c[%i, %j] : memref<3x4xf32>
      %t = math.tanh %v : f32
      affine.store %t, %c[%i, %j] : memref<3x4xf32>
    }
  }
  %r = bufferization.to_tensor %c restrict : memref<3x4xf32> to tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// -----
// name: convolution_in_carried_values
// operators: convolution
// levels: written scf affine_parallel cf
func.func @main(%x: tensor<2x9xf32>, %y: tensor<3x2x3xf32>) -> tensor<3x4xf32> {
  %a = bufferization.to_buffer %x : tensor<2x9xf32> to memref<2x9xf32>
  %b = bufferization.to_buffer %y : tensor<3x2x3xf32> to memref<3x2x3xf32>
  %c = memref.alloc() : memref<3x4xf32>
  %half = arith.constant 0.5 : f32
  affine.for %f = 0 to 3 {
    affine.for %w = 0 to 4 {
      %total = affine.for %d = 0 to 2 iter_args(%outer = %half) -> f32 {
        %part = affine.for %k = 0 to 3 iter_args(%sum = %outer) -> f32 {
          %p = affine.load %a[%d, %w * 2 + %k] : memref<2x9xf32>
          %q = affine.load %b[%f, %d, 2 - %k] : memref<3x2x3xf32>
          %m = arith.mulf %q, %p : f32
          %s = arith.addf %m, %sum : f32
          affine.yield %s : f32
        }
        affine.yield %part : f32
      }
      affine.store %total, %c[%f, 3 - %w] : memref<3x4xf32>
    }
  }
  %r = bufferization.to_tensor %c restrict : memref<3x4xf32> to tensor<3x4xf32>
  return %r : tensor<3x4xf32>
}
// -----
// name: dependences_between_turns
// levels: written scf cf
func.func @main(%x: tensor<6x6xi8>) -> (tensor<6x6xi8>, tensor<6xi8>) {
  %given = bufferization.to_buffer %x : tensor<6x6xi8> to memref<6x6xi8>
  %m = memref.alloc() : memref<6x6xi8>
  %running = memref.alloc() : memref<6xi8>
  memref.copy %given, %m : memref<6x6xi8> to memref<6x6xi8>
  // Each row needs the one before.
  affine.for %i = 1 to 6 {
    affine.for %j = 0 to 6 {
      %a = affine.load %m[%i - 1, %j] : memref<6x6xi8>
      %b = affine.load %m[%i, %j] : memref<6x6xi8>
      %s = arith.addi %a, %b : i8
      affine.store %s, %m[%i, %j] : memref<6x6xi8>
    }
  }
  // The source is another view of the target.
  %turned = memref.transpose %m (i, j) -> (j, i) : memref<6x6xi8> to memref<6x6xi8, strided<[1, 6]>>
  affine.for %i = 0 to 6 {
    affine.for %j = 0 to 6 {
      %a = affine.load %turned[%i, %j] : memref<6x6xi8, strided<[1, 6]>>
      %b = affine.load %given[%i, %j] : memref<6x6xi8>
      %s = arith.subi %a, %b : i8
      affine.store %s, %m[%i, %j] : memref<6x6xi8>
    }
  }
  // A sum is seen before it is finished.
  affine.for %i = 0 to 6 {
    %a = affine.load %m[0, 0] : memref<6x6xi8>
    %b = affine.load %given[1, %i] : memref<6x6xi8>
    %s = arith.addi %a, %b : i8
    affine.store %s, %m[0, 0] : memref<6x6xi8>
    affine.store %s, %running[%i] : memref<6xi8>
  }
  // A triangle, and a condition.
  affine.for %i = 0 to 6 {
    affine.for %j = affine_map<(i) -> (i)>(%i) to 6 step 2 {
      affine.if affine_set<(i, j) : (i + j - 3 >= 0)>(%i, %j) {
        %a = affine.load %m[%i, %j] : memref<6x6xi8>
        %s = arith.muli %a, %a : i8
        affine.store %s, %m[%i, %j] : memref<6x6xi8>
      }
    }
  }
  // Only the last turn's store stays.
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 6 {
      %a = affine.load %given[%i, %j] : memref<6x6xi8>
      affine.store %a, %m[%j, 4] : memref<6x6xi8>
    }
  }
  %r = bufferization.to_tensor %m restrict : memref<6x6xi8> to tensor<6x6xi8>
  %s = bufferization.to_tensor %running restrict : memref<6xi8> to tensor<6xi8>
  return %r, %s : tensor<6x6xi8>, tensor<6xi8>
}
// -----
// name: histogram_in_a_global
// levels: written cf
memref.global "private" @counts : memref<4xi32> = dense<[10, 20, 30, 40]>
func.func @main(%x: tensor<12xindex>) -> tensor<4xi32> {
  %counts = memref.get_global @counts : memref<4xi32>
  %one = arith.constant 1 : i32
  %first = arith.constant 1 : i32
  %end = arith.constant 12 : i32
  scf.for %i = %first to %end step %one : i32 {
    %at = arith.index_cast %i : i32 to index
    %bin = tensor.extract %x[%at] : tensor<12xindex>
    %old = memref.load %counts[%bin] : memref<4xi32>
    %new = arith.addi %old, %i : i32
    memref.store %new, %counts[%bin] : memref<4xi32>
  }
  %again = memref.get_global @counts : memref<4xi32>
  %r = bufferization.to_tensor %again restrict : memref<4xi32> to tensor<4xi32>
  return %r : tensor<4xi32>
}
// -----
// name: control_flow
// levels: written cf
func.func @main(%x: tensor<4x3xi32>, %which: index) -> (i32, i32, i32, i32, i32) {
  %zero = arith.constant 0 : index
  %step = arith.constant 1 : index
  %three = arith.constant 3 : index
  %four = arith.constant 4 : index
  %one = arith.constant 1 : i32
  %limit = arith.constant 100 : i32
  %sum = scf.parallel (%i, %j) = (%zero, %step) to (%four, %three) step (%step, %step) init (%one) -> i32 {
    %v = tensor.extract %x[%i, %j] : tensor<4x3xi32>
    scf.reduce(%v : i32) {
    ^combine(%a: i32, %b: i32):
      %s = arith.addi %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  %unsigned = scf.parallel (%i, %j) = (%zero, %step) to (%four, %three) step (%step, %step) init (%one) -> i32 {
    %v = tensor.extract %x[%i, %j] : tensor<4x3xi32>
    %w = arith.subi %one, %v : i32
    scf.reduce(%w : i32) {
    ^combine(%a: i32, %b: i32):
      %s = arith.maxui %a, %b : i32
      scf.reduce.return %s : i32
    }
  }
  %grown:2 = scf.while (%a = %sum) : (i32) -> (i32, i32) {
    %twice = arith.addi %a, %a : i32
    %small = arith.cmpi slt, %twice, %limit : i32
    scf.condition(%small) %twice, %a : i32, i32
  } do {
  ^body(%b: i32, %c: i32):
    %next = arith.addi %b, %one : i32
    scf.yield %next : i32
  }
  %fibonacci:2 = scf.for %i = %zero to %four step %step iter_args(%a = %one, %b = %sum) -> (i32, i32) {
    %s = arith.addi %a, %b : i32
    scf.yield %b, %s : i32, i32
  }
  %chosen = scf.index_switch %which -> i32
  case 0 { scf.yield %one : i32 }
  case 2 { scf.yield %limit : i32 }
  case 1 { scf.yield %sum : i32 }
  default { scf.yield %grown#1 : i32 }
  return %sum, %unsigned, %grown#0, %fibonacci#0, %chosen : i32, i32, i32, i32, i32
}
// -----
// name: rows_in_parallel
// levels: written buffers cf
func.func @main(%x: tensor<4x3xf32>, %y: tensor<4x3xf32>) -> tensor<4x3xf32> {
  %r = scf.forall (%i) = (1) to (4) step (2) shared_outs(%all = %y) -> tensor<4x3xf32> {
    %row = tensor.extract_slice %x[%i, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<3xf32>
    %own = tensor.extract_slice %all[%i, 0] [1, 3] [1, 1] : tensor<4x3xf32> to tensor<3xf32>
    %new = linalg.map { arith.mulf } ins(%row, %own : tensor<3xf32>, tensor<3xf32>) outs(%own : tensor<3xf32>)
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %new into %all[%i, 0] [1, 3] [1, 1] : tensor<3xf32> into tensor<4x3xf32>
    }
  }
  return %r : tensor<4x3xf32>
}
// -----
// name: vectors
// levels: written
func.func @main(%a: f32, %b: f32) -> (f32, f32) {
  %k = arith.constant dense<[1.0, -2.0, 0.5, 4.0]> : vector<4xf32>
  %v = vector.broadcast %a : f32 to vector<4xf32>
  %w = vector.from_elements %a, %b, %b, %a : vector<4xf32>
  %f = vector.fma %v, %k, %w : vector<4xf32>
  %s = vector.reduction <add>, %f, %b : vector<4xf32> into f32
  %e = vector.extract %f[2] : f32 from vector<4xf32>
  return %s, %e : f32, f32
}
