#loc = loc(unknown)
#loc1 = loc("write.py":25:0)
#map = affine_map<(d0) -> (d0)>
module {
  func.func @main(%arg0: tensor<4xf32> loc(unknown)) -> tensor<4xf32> {
    %cst = arith.constant 0.000000e+00 : f32 loc(#loc)
    %0 = tensor.empty() : tensor<4xi64> loc(#loc1)
    %1 = linalg.generic {indexing_maps = [#map], iterator_types = ["parallel"]} outs(%0 : tensor<4xi64>) {
    ^bb0(%out: i64 loc("write.py":25:0)):
      %8 = linalg.index 0 : index loc(#loc1)
      %9 = arith.index_cast %8 : index to i64 loc(#loc1)
      linalg.yield %9 : i64 loc(#loc1)
    } -> tensor<4xi64> loc(#loc1)
    %2:2 = tm_tensor.sort dimension(0) outs(%arg0, %1 : tensor<4xf32>, tensor<4xi64>) {
    ^bb0(%arg1: f32 loc("write.py":25:0), %arg2: f32 loc("write.py":25:0), %arg3: i64 loc("write.py":25:0), %arg4: i64 loc("write.py":25:0)):
      %8 = arith.cmpf ole, %arg1, %arg2 : f32 loc(#loc1)
      tm_tensor.yield %8 : i1 loc(#loc1)
    } -> tensor<4xf32>, tensor<4xi64> loc(#loc1)
    %3 = tensor.empty() : tensor<4xf32> loc(#loc1)
    %4 = linalg.fill ins(%cst : f32) outs(%3 : tensor<4xf32>) -> tensor<4xf32> loc(#loc1)
    %5 = tensor.empty() : tensor<f32> loc(#loc1)
    %6 = linalg.fill ins(%cst : f32) outs(%5 : tensor<f32>) -> tensor<f32> loc(#loc1)
    %7:2 = tm_tensor.scan dimension(0) inclusive(true) ins(%2#0 : tensor<4xf32>) outs(%4, %6 : tensor<4xf32>, tensor<f32>) {
    ^bb0(%arg1: f32 loc("write.py":25:0), %arg2: f32 loc("write.py":25:0)):
      %8 = arith.addf %arg1, %arg2 : f32 loc(#loc1)
      tm_tensor.yield %8 : f32 loc(#loc1)
    } -> tensor<4xf32>, tensor<f32> loc(#loc1)
    return %7#0 : tensor<4xf32> loc(#loc)
  } loc(#loc)
} loc(#loc)
