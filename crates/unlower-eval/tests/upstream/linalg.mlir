// name: dense_layer
// operators: matmul
// raised: tiled
// also: llvm16 llvm19
func.func @main(%x: tensor<4x6xf32>, %w: tensor<8x6xf32>, %b: tensor<8xf32>) -> tensor<4x8xf32> {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : tensor<4x8xf32>
  %f = tensor.empty() : tensor<6x8xf32>
  %t = linalg.transpose ins(%w : tensor<8x6xf32>) outs(%f : tensor<6x8xf32>) permutation = [1, 0]
  %s = linalg.broadcast ins(%b : tensor<8xf32>) outs(%e : tensor<4x8xf32>) dimensions = [0]
  %m = linalg.matmul ins(%x, %t : tensor<4x6xf32>, tensor<6x8xf32>) outs(%s : tensor<4x8xf32>) -> tensor<4x8xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} outs(%m : tensor<4x8xf32>) {
  ^body(%a: f32):
    %c = arith.cmpf ugt, %a, %zero : f32
    %y = arith.select %c, %a, %zero : f32
    linalg.yield %y : f32
  } -> tensor<4x8xf32>
  return %r : tensor<4x8xf32>
}
// -----
// name: padded_convolution_and_pool
// operators: convolution window
// also: llvm16 llvm19
func.func @main(%x: tensor<1x7x7x2xf32>, %k: tensor<3x3x2x3xf32>) -> tensor<1x4x3xf32> {
  %zero = arith.constant 0.0 : f32
  %least = arith.constant -3.40282347E+38 : f32
  %p = tensor.pad %x low[0, 1, 1, 0] high[0, 2, 1, 0] {
  ^body(%a: index, %b: index, %c: index, %d: index):
    tensor.yield %zero : f32
  } : tensor<1x7x7x2xf32> to tensor<1x10x9x2xf32>
  %e = tensor.empty() : tensor<1x4x4x3xf32>
  %z = linalg.fill ins(%zero : f32) outs(%e : tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  %c = linalg.conv_2d_nhwc_hwcf {strides = dense<2> : tensor<2xi64>} ins(%p, %k : tensor<1x10x9x2xf32>, tensor<3x3x2x3xf32>) outs(%z : tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  %w = tensor.empty() : tensor<2x2xf32>
  %f = tensor.empty() : tensor<1x2x2x3xf32>
  %l = linalg.fill ins(%least : f32) outs(%f : tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  %m = linalg.pooling_nhwc_max {strides = dense<2> : tensor<2xi64>} ins(%c, %w : tensor<1x4x4x3xf32>, tensor<2x2xf32>) outs(%l : tensor<1x2x2x3xf32>) -> tensor<1x2x2x3xf32>
  %r = tensor.collapse_shape %m [[0], [1, 2], [3]] : tensor<1x2x2x3xf32> into tensor<1x4x3xf32>
  return %r : tensor<1x4x3xf32>
}
// -----
// name: maximum_and_its_index
// operators: reduce arg_reduce
// also: llvm19
func.func @main(%x: tensor<3x7xf32>, %best: tensor<3xf32>, %at: tensor<3xi64>) -> (tensor<3xf32>, tensor<3xi64>) {
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%x : tensor<3x7xf32>) outs(%best, %at : tensor<3xf32>, tensor<3xi64>) {
  ^body(%a: f32, %m: f32, %n: i64):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i64
    %g = arith.maximumf %a, %m : f32
    %c = arith.cmpf ogt, %a, %m : f32
    %s = arith.select %c, %k, %n : i64
    linalg.yield %g, %s : f32, i64
  } -> (tensor<3xf32>, tensor<3xi64>)
  return %r#0, %r#1 : tensor<3xf32>, tensor<3xi64>
}
// -----
// name: first_and_last_minimum_among_ties
func.func @main(%x: tensor<5x9xi32>) -> (tensor<5xi32>, tensor<5xi32>, tensor<5xi32>) {
  %start = arith.constant dense<[9, 9, 0, 9, 1]> : tensor<5xi32>
  %r:3 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>], iterator_types = ["parallel", "reduction"]} ins(%x : tensor<5x9xi32>) outs(%start, %start, %start : tensor<5xi32>, tensor<5xi32>, tensor<5xi32>) {
  ^body(%a: i32, %m: i32, %first: i32, %last: i32):
    %j = linalg.index 1 : index
    %k = arith.index_cast %j : index to i32
    %below = arith.cmpi slt, %a, %m : i32
    %reaches = arith.cmpi sle, %a, %m : i32
    %g = arith.select %below, %a, %m : i32
    %s = arith.select %below, %k, %first : i32
    %t = arith.select %reaches, %k, %last : i32
    linalg.yield %g, %s, %t : i32, i32, i32
  } -> (tensor<5xi32>, tensor<5xi32>, tensor<5xi32>)
  return %r#0, %r#1, %r#2 : tensor<5xi32>, tensor<5xi32>, tensor<5xi32>
}
// -----
// name: maximum_that_skips_nan
// operators: reduce
func.func @main(%x: tensor<4x6xf32>, %start: tensor<4xf32>) -> tensor<4xf32> {
  %r = linalg.reduce ins(%x : tensor<4x6xf32>) outs(%start : tensor<4xf32>) dimensions = [1] (%a: f32, %m: f32) {
    %root = math.sqrt %a : f32
    %g = arith.maxnumf %root, %m : f32
    linalg.yield %g : f32
  }
  return %r : tensor<4xf32>
}
// -----
// name: small_terms_on_a_large_start
// operators: reduce
func.func @main() -> tensor<f32> {
  %terms = arith.constant dense<0.00003> : tensor<64xf32>
  %start = arith.constant dense<1024.0> : tensor<f32>
  %r = linalg.reduce { arith.addf } ins(%terms : tensor<64xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %r : tensor<f32>
}
// -----
// name: horner
// operators: opaque
// also: llvm16
func.func @main(%c: tensor<5x3xf32>, %x: tensor<3xf32>, %start: tensor<3xf32>) -> tensor<3xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(k, i) -> (k, i)>, affine_map<(k, i) -> (i)>, affine_map<(k, i) -> (i)>], iterator_types = ["reduction", "parallel"]} ins(%c, %x : tensor<5x3xf32>, tensor<3xf32>) outs(%start : tensor<3xf32>) {
  ^body(%a: f32, %b: f32, %sum: f32):
    %p = arith.mulf %sum, %b : f32
    %s = arith.addf %p, %a : f32
    linalg.yield %s : f32
  } -> tensor<3xf32>
  return %r : tensor<3xf32>
}
// -----
// name: embedding
// operators: gather
// levels: written buffers scf scf_parallel cf
func.func @main(%table: tensor<4x5xf32>, %ids: tensor<2x?xi64>) -> tensor<2x?x5xf32> {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %length = tensor.dim %ids, %one : tensor<2x?xi64>
  %e = tensor.empty(%length) : tensor<2x?x5xf32>
  %r = linalg.generic {indexing_maps = [affine_map<(b, t, d) -> (b, t)>, affine_map<(b, t, d) -> (b, t, d)>], iterator_types = ["parallel", "parallel", "parallel"]} ins(%ids : tensor<2x?xi64>) outs(%e : tensor<2x?x5xf32>) {
  ^body(%id: i64, %out: f32):
    %row = arith.index_cast %id : i64 to index
    %fits = arith.cmpi slt, %row, %four : index
    cf.assert %fits, "out of range"
    %d = linalg.index 2 : index
    %v = tensor.extract %table[%row, %d] : tensor<4x5xf32>
    linalg.yield %v : f32
  } -> tensor<2x?x5xf32>
  return %r : tensor<2x?x5xf32>
}
// -----
// name: odd_maps
func.func @main(%x: tensor<4x4xf32>, %y: tensor<3x2xf32>, %z: tensor<6x4xf32>, %sums: tensor<9xf32>) -> (tensor<6x4xf32>, tensor<9xf32>) {
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, j)>, affine_map<(i, j) -> (i floordiv 2, j mod 2)>, affine_map<(i, j) -> (0, 3 - j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]} ins(%x, %y, %x : tensor<4x4xf32>, tensor<3x2xf32>, tensor<4x4xf32>) outs(%z : tensor<6x4xf32>) {
  ^body(%a: f32, %b: f32, %c: f32, %out: f32):
    %p = math.fma %a, %b, %c : f32
    %s = arith.subf %p, %out : f32
    linalg.yield %s : f32
  } -> tensor<6x4xf32>
  %s = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i + j)>], iterator_types = ["reduction", "reduction"]} ins(%r : tensor<6x4xf32>) outs(%sums : tensor<9xf32>) {
  ^body(%a: f32, %sum: f32):
    %t = arith.addf %a, %sum : f32
    linalg.yield %t : f32
  } -> tensor<9xf32>
  return %r, %s : tensor<6x4xf32>, tensor<9xf32>
}
// -----
// name: slices
// also: llvm19
func.func @main(%x: tensor<4x6x5xf32>, %y: tensor<7x8xf32>, %at: index) -> (tensor<7x8xf32>, tensor<2x3x5xf32>, tensor<7x8xf32>) {
  %a = tensor.extract_slice %x[%at, 1, 0] [1, 3, 3] [1, 2, 2] : tensor<4x6x5xf32> to tensor<3x3xf32>
  %b = tensor.insert_slice %a into %y[0, %at] [3, 3] [3, 2] : tensor<3x3xf32> into tensor<7x8xf32>
  %c = tensor.extract_slice %x[2, 0, 0] [1, 6, 5] [1, 1, 1] : tensor<4x6x5xf32> to tensor<6x5xf32>
  %d = tensor.expand_shape %c [[0, 1], [2]] output_shape [2, 3, 5] : tensor<6x5xf32> into tensor<2x3x5xf32>
  %e = tensor.insert_slice %c into %b[1, %at] [6, 5] [1, 1] : tensor<6x5xf32> into tensor<7x8xf32>
  %v = tensor.extract %x[%at, %at, %at] : tensor<4x6x5xf32>
  %f = tensor.insert %v into %e[%at, %at] : tensor<7x8xf32>
  return %b, %d, %f : tensor<7x8xf32>, tensor<2x3x5xf32>, tensor<7x8xf32>
}
// -----
// name: generated
// levels: written buffers scf cf
func.func @main(%x: tensor<2x3xi32>, %a: i32) -> (tensor<4x4xi32>, tensor<5xi32>, tensor<4x3xi32>, tensor<3xi32>) {
  %p = tensor.pad %x low[1, 0] high[1, 1] {
  ^body(%i: index, %j: index):
    %s = arith.subi %i, %j : index
    %v = arith.index_cast %s : index to i32
    tensor.yield %v : i32
  } : tensor<2x3xi32> to tensor<4x4xi32>
  %one = arith.constant 1 : index
  %three = arith.constant 3 : index
  %g = tensor.generate {
  ^body(%i: index):
    %inside = arith.cmpi ult, %i, %three : index
    %v = scf.if %inside -> i32 {
      %w = tensor.extract %x[%one, %i] : tensor<2x3xi32>
      scf.yield %w : i32
    } else {
      scf.yield %a : i32
    }
    tensor.yield %v : i32
  } : tensor<5xi32>
  %s = tensor.splat %a : tensor<2x3xi32>
  %c = tensor.concat dim(0) %x, %s : (tensor<2x3xi32>, tensor<2x3xi32>) -> tensor<4x3xi32>
  %b = arith.muli %a, %a : i32
  %l = tensor.from_elements %a, %b, %a : tensor<3xi32>
  return %p, %g, %c, %l : tensor<4x4xi32>, tensor<5xi32>, tensor<4x3xi32>, tensor<3xi32>
}
// -----
// name: tiles_of_a_matmul
// levels: written buffers scf cf
func.func @main(%x: tensor<6x4xf32>, %y: tensor<4x5xf32>, %z: tensor<6x5xf32>) -> tensor<6x5xf32> {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %six = arith.constant 6 : index
  %r = scf.for %i = %zero to %six step %four iter_args(%all = %z) -> tensor<6x5xf32> {
    %n = affine.min affine_map<(i) -> (4, 6 - i)>(%i)
    %a = tensor.extract_slice %x[%i, 0] [%n, 4] [1, 1] : tensor<6x4xf32> to tensor<?x4xf32>
    %c = tensor.extract_slice %all[%i, 0] [%n, 5] [1, 1] : tensor<6x5xf32> to tensor<?x5xf32>
    %m = linalg.matmul ins(%a, %y : tensor<?x4xf32>, tensor<4x5xf32>) outs(%c : tensor<?x5xf32>) -> tensor<?x5xf32>
    %next = tensor.insert_slice %m into %all[%i, 0] [%n, 5] [1, 1] : tensor<?x5xf32> into tensor<6x5xf32>
    scf.yield %next : tensor<6x5xf32>
  }
  return %r : tensor<6x5xf32>
}
