#loc = loc(unknown)
#loc1 = loc("write.py":25:0)
#map = affine_map<(d0) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<4xf32>) -> tensor<4xf32>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<4xf32> loc(unknown)):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32 loc(#loc)
    %1 = "tensor.empty"() : () -> tensor<4xi64> loc(#loc1)
    %2 = "linalg.generic"(%1) <{indexing_maps = [#map], iterator_types = [#linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg11: i64 loc("write.py":25:0)):
      %11 = "linalg.index"() <{dim = 0 : i64}> : () -> index loc(#loc1)
      %12 = "arith.index_cast"(%11) : (index) -> i64 loc(#loc1)
      "linalg.yield"(%12) : (i64) -> () loc(#loc1)
    }) : (tensor<4xi64>) -> tensor<4xi64> loc(#loc1)
    %3:2 = "tm_tensor.sort"(%arg0, %2) <{dimension = 0 : i64, operandSegmentSizes = array<i32: 0, 2>}> ({
    ^bb0(%arg7: f32 loc("write.py":25:0), %arg8: f32 loc("write.py":25:0), %arg9: i64 loc("write.py":25:0), %arg10: i64 loc("write.py":25:0)):
      %10 = "arith.cmpf"(%arg7, %arg8) <{fastmath = #arith.fastmath<none>, predicate = 5 : i64}> : (f32, f32) -> i1 loc(#loc1)
      "tm_tensor.yield"(%10) : (i1) -> () loc(#loc1)
    }) : (tensor<4xf32>, tensor<4xi64>) -> (tensor<4xf32>, tensor<4xi64>) loc(#loc1)
    %4 = "tensor.empty"() : () -> tensor<4xf32> loc(#loc1)
    %5 = "linalg.fill"(%0, %4) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg5: f32 loc(unknown), %arg6: f32 loc(unknown)):
      "linalg.yield"(%arg5) : (f32) -> () loc(#loc)
    }) : (f32, tensor<4xf32>) -> tensor<4xf32> loc(#loc1)
    %6 = "tensor.empty"() : () -> tensor<f32> loc(#loc1)
    %7 = "linalg.fill"(%0, %6) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg3: f32 loc(unknown), %arg4: f32 loc(unknown)):
      "linalg.yield"(%arg3) : (f32) -> () loc(#loc)
    }) : (f32, tensor<f32>) -> tensor<f32> loc(#loc1)
    %8:2 = "tm_tensor.scan"(%3#0, %5, %7) <{dimension = 0 : i64, inclusive = true, operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg1: f32 loc("write.py":25:0), %arg2: f32 loc("write.py":25:0)):
      %9 = "arith.addf"(%arg1, %arg2) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32 loc(#loc1)
      "tm_tensor.yield"(%9) : (f32) -> () loc(#loc1)
    }) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>) -> (tensor<4xf32>, tensor<f32>) loc(#loc1)
    "func.return"(%8#0) : (tensor<4xf32>) -> () loc(#loc)
  }) : () -> () loc(#loc)
}) : () -> () loc(#loc)
