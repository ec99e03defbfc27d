// Structured and unstructured control flow, buffers and vectors: the syntax that has no declarative format.
func.func private @external(f32 {demo.tag}) -> f32
func.func @loops(%n: index, %x: f32, %flag: i1, %m: memref<?x8xf32>, %t: tensor<8xf32>, %k: i32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %sum = scf.for %i = %c0 to %n step %c1 iter_args(%acc = %x) -> (f32) {
    %next = func.call @external(%acc) : (f32) -> f32
    scf.yield %next : f32
  }
  %w = scf.while (%a = %sum) : (f32) -> f32 {
    scf.condition(%flag) %a : f32
  } do {
  ^bb0(%b: f32):
    scf.yield %b : f32
  }
  %s = scf.index_switch %n -> f32
  case 2 { scf.yield %w : f32 }
  default { %neg = arith.negf %x fastmath<fast> : f32
    scf.yield %neg : f32 }
  %p = scf.parallel (%i) = (%c0) to (%n) step (%c1) init (%x) -> f32 {
    scf.reduce(%s : f32) {
    ^bb0(%l: f32, %r: f32):
      scf.reduce.return %l : f32
    }
  }
  %f = scf.forall (%i) in (8) shared_outs(%o = %t) -> (tensor<8xf32>) {
    %e = tensor.extract_slice %o[%i] [1] [1] : tensor<8xf32> to tensor<1xf32>
    scf.forall.in_parallel { tensor.parallel_insert_slice %e into %o[%i] [1] [1] : tensor<1xf32> into tensor<8xf32> }
  }
  affine.for %i = 0 to min affine_map<()[s0] -> (s0, 8)>()[%n] step 2 {
    affine.if affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 mod 4 == 0)>(%i)[%n] {
      %v = affine.load %m[%i floordiv 2 - symbol(%n) * 3, %i] : memref<?x8xf32>
      affine.store %v, %m[%i, %i] : memref<?x8xf32>
      affine.store %v, %m[%i, %n] : memref<?x8xf32>
    }
  }
  %q = affine.parallel (%i, %j) = (0, 1) to (4, symbol(%n)) reduce ("mulf") -> f32 { affine.yield %x : f32 }
  %view = memref.subview %m[%n, 0] [1, 4] [1, 2] : memref<?x8xf32> to memref<1x4xf32, strided<[8, 2], offset: ?>>
  %read = vector.transfer_read %m[%c0, %c0], %x : memref<?x8xf32>, vector<4xf32>
  %outer = vector.outerproduct %read, %read : vector<4xf32>, vector<4xf32>
  %mask = vector.create_mask %n : vector<4xi1>
  %most = vector.mask %mask { vector.reduction <maximumf>, %read : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %mapped = linalg.map { math.exp } ins(%t : tensor<8xf32>) outs(%f : tensor<8xf32>)
  %wide = index.castu %k : i32 to index
  cf.switch %k : i32, [default: ^late, 1: ^exit(%p : f32), -2: ^exit(%q : f32)]
^exit(%result: f32):
  return %result : f32
^use:
  cf.cond_br %flag, ^exit(%defined_later : f32), ^use
^late:
  %defined_later = arith.addf %x, %most : f32
  cf.br ^use
}
